"""PyTorch's `sort`, `argsort`, `topk` and `kthvalue`, with its signatures.

They are custom operators, so they work under autograd and `torch.compile`. They are always stable, and a NaN is the
greatest value whatever its sign. Their outputs are contiguous.
"""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from wavesort import _core
from wavesort._for_torch import FRAMEWORK, is_eager
from wavesort._frameworks import CoreFunction

__all__ = ["argsort", "kthvalue", "sort", "topk"]

Pair = tuple[Tensor, Tensor]

_library = torch.library.Library("wavesort", "DEF")  # type: ignore[no-untyped-call]


def _needs_dispatcher(x: Tensor) -> bool:
    return (
        torch.compiler.is_compiling()
        or x.requires_grad
        or torch.overrides.has_torch_function_unary(x)
        or not is_eager(x)
    )


def _save_indices(ctx: Any, inputs: tuple[Any, ...], output: Pair) -> None:  # noqa: ANN401
    ctx.shape, ctx.dim, ctx.others = inputs[0].shape, inputs[1], len(inputs) - 1
    ctx.save_for_backward(output[1])


def _scatter_gradient(ctx: Any, gradient: Tensor, _: object) -> tuple[Tensor | None, ...]:  # noqa: ANN401
    return gradient.new_zeros(ctx.shape).scatter(ctx.dim, ctx.saved_tensors[0], gradient), *[None] * ctx.others


def _define(schema: str, width: Callable[..., int], kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Registers an operator of (input, dim, ...), whose outputs have `width(input, dim, ...)` entries along `dim`.

    Returns a function that calls it. That skips the dispatcher where it can, which saves about half of a small call's
    time on the host.
    """
    name, has_values = schema.partition("(")[0], schema.endswith(")")

    def fake(x: Tensor, dim: int, *others: object) -> Tensor | Pair:
        shape = list(x.shape)
        shape[dim] = width(x, dim, *others)
        indices = x.new_empty(shape, dtype=torch.int64)
        return (x.new_empty(shape), indices) if has_values else indices

    _library.define(schema, tags=(torch.Tag.pt2_compliant_tag,))  # type: ignore[no-untyped-call]
    _library.impl(name, kernel, "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
    torch.library.register_fake(f"wavesort::{name}", fake, lib=_library)
    if has_values:
        torch.library.register_autograd(
            f"wavesort::{name}", _scatter_gradient, setup_context=_save_indices, lib=_library
        )
    else:
        _library.impl(name, torch.library.fallthrough_kernel, "Autograd")  # type: ignore[no-untyped-call]
    registered = getattr(torch.ops.wavesort, name).default

    def call(x: Tensor, dim: int, *others: object) -> Any:  # noqa: ANN401
        x = x.unsqueeze(0) if x.ndim == 0 else x  # PyTorch sorts a scalar as one item
        x.size(dim)  # raises PyTorch's own error for a bad dimension
        function = registered if _needs_dispatcher(x) else kernel
        if not has_values or (forward_ad._current_level < 0 and not torch._C._are_functorch_transforms_active()):
            return function(x, dim, *others)
        # A custom operator's gradient works neither in forward mode nor under torch.func.
        indices = function(x.detach(), dim, *others)[1]
        return x.gather(dim, indices), indices

    return call


def _run(function: CoreFunction, x: Tensor, dim: int, *others: object) -> tuple[Tensor, ...]:
    outputs = FRAMEWORK.run(function, (FRAMEWORK.without_gradient(x), None, None, None), dim, *others, 64)
    return tuple(map(Tensor.contiguous, outputs))


def _run_kthvalue(x: Tensor, dim: int, k: int) -> Pair:
    if not 1 <= k <= x.size(dim):
        raise ValueError(f"k is {k}, but counts from 1 in a dimension of {x.size(dim)} items")
    values, indices = _run(_core.select_nth, x, dim, operator.index(k) - 1, False)
    return values.unsqueeze_(dim), indices.unsqueeze_(dim)


_sort = _define(
    "sort(Tensor input, int dim, bool descending) -> (Tensor, Tensor)",
    lambda x, dim, _: x.size(dim),
    lambda x, dim, descending: _run(_core.sort, x, dim, bool(descending), True),
)
_argsort = _define(
    "argsort(Tensor input, int dim, bool descending) -> Tensor",
    lambda x, dim, _: x.size(dim),
    lambda x, dim, descending: _run(_core.sort, x, dim, bool(descending), False)[0],
)
_topk = _define(
    "topk(Tensor input, int dim, SymInt k, bool largest, bool sorted) -> (Tensor, Tensor)",
    lambda x, dim, k, *_: k,
    lambda x, dim, k, largest, is_sorted: _run(_core.top_k, x, dim, operator.index(k), bool(largest), bool(is_sorted)),
)
_kthvalue = _define("kthvalue(Tensor input, int dim, SymInt k) -> (Tensor, Tensor)", lambda *_: 1, _run_kthvalue)


def _finish(results: Pair, drops: int | None, out: Pair | None) -> Pair:
    values, indices = results if drops is None else (results[0].squeeze(drops), results[1].squeeze(drops))
    if out is None:
        return values, indices
    if (out[0].dtype, out[1].dtype) != (values.dtype, indices.dtype):
        raise TypeError(f"out must have the dtypes {values.dtype} and {indices.dtype}")
    return out[0].resize_(values.shape).copy_(values), out[1].resize_(indices.shape).copy_(indices)


def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, *, out: Pair | None = None
) -> torch.return_types.sort:
    """As `torch.sort`."""
    results = _sort(input, dim, descending)
    return torch.return_types.sort(_finish(results, 0 if input.ndim == 0 else None, out))


def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """As `torch.argsort`."""
    indices: Tensor = _argsort(input, dim, descending)
    return indices.squeeze(0) if input.ndim == 0 else indices


def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True, *, out: Pair | None = None
) -> torch.return_types.topk:
    """As `torch.topk`. Among equal values, the earlier is taken."""
    results = _topk(input, dim, k, largest, sorted)
    return torch.return_types.topk(_finish(results, 0 if input.ndim == 0 else None, out))


def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False, *, out: Pair | None = None
) -> torch.return_types.kthvalue:
    """As `torch.kthvalue`, so `k` counts from 1. The index is the one that a stable sort gives."""
    results = _kthvalue(input, dim, k)
    return torch.return_types.kthvalue(_finish(results, None if keepdim and input.ndim != 0 else dim, out))
