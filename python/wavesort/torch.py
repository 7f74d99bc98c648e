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
from torch.compiler import is_compiling
from torch.overrides import has_torch_function_unary
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from wavesort import _core
from wavesort._for_torch import PyTorch, is_eager
from wavesort._frameworks import CoreFunction

__all__ = ["argsort", "kthvalue", "sort", "topk"]

Pair = tuple[Tensor, Tensor]

_library = torch.library.Library("wavesort", "DEF")  # type: ignore[no-untyped-call]


class _Kernels(PyTorch):
    """The adapter for the operators' kernels. The dispatcher has already dealt with gradients and negated views."""

    def export(self, array: Tensor) -> object:
        return to_dlpack(array)


_KERNELS = _Kernels()


def _run(function: CoreFunction, x: Tensor, dim: int, *others: object) -> tuple[Tensor, ...]:
    outputs = _KERNELS.run(function, (x, None, None, None), dim, *others, 64)
    return outputs if x.is_contiguous() else tuple(map(Tensor.contiguous, outputs))


def _needs_dispatcher(x: Tensor) -> bool:
    return is_compiling() or x.requires_grad or has_torch_function_unary(x) or not is_eager(x)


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
        if x.ndim == 0:  # PyTorch sorts a scalar as one item
            results = call(x.unsqueeze(0), dim, *others)
            return (results[0].squeeze(0), results[1].squeeze(0)) if has_values else results.squeeze(0)
        x.size(dim)  # raises PyTorch's own error for a bad dimension
        function = registered if _needs_dispatcher(x) else kernel
        if not has_values or (forward_ad._current_level < 0 and not torch._C._are_functorch_transforms_active()):
            return function(x, dim, *others)
        # A custom operator's gradient works neither in forward mode nor under torch.func.
        indices = function(x.detach(), dim, *others)[1]
        return x.gather(dim, indices), indices

    return call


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


def _copy_to(out: Pair, results: Pair) -> Pair:
    values, indices = results
    if (out[0].dtype, out[1].dtype) != (values.dtype, indices.dtype):
        raise TypeError(f"out must have the dtypes {values.dtype} and {indices.dtype}")
    return out[0].resize_(values.shape).copy_(values), out[1].resize_(indices.shape).copy_(indices)


def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, *, out: Pair | None = None
) -> torch.return_types.sort:
    """As `torch.sort`."""
    results = _sort(input, dim, descending)
    return torch.return_types.sort(results if out is None else _copy_to(out, results))


def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """As `torch.argsort`."""
    indices: Tensor = _argsort(input, dim, descending)
    return indices


def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True, *, out: Pair | None = None
) -> torch.return_types.topk:
    """As `torch.topk`. Among equal values, the earlier is taken."""
    results = _topk(input, dim, k, largest, sorted)
    return torch.return_types.topk(results if out is None else _copy_to(out, results))


def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False, *, out: Pair | None = None
) -> torch.return_types.kthvalue:
    """As `torch.kthvalue`, so `k` counts from 1. The index is the one that a stable sort gives."""
    results = _kthvalue(input, dim, k)
    if not keepdim:
        results = results[0].squeeze(dim), results[1].squeeze(dim)
    return torch.return_types.kthvalue(results if out is None else _copy_to(out, results))
