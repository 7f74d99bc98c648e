"""PyTorch's `sort`, `argsort`, `topk` and `kthvalue`, with its signatures.

They are custom operators, so they work under autograd and `torch.compile`. They are always stable, and a NaN is the
greatest value whatever its sign. Their outputs are contiguous.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from wavesort import _core
from wavesort._for_torch import FRAMEWORK

__all__ = ["argsort", "kthvalue", "sort", "topk"]

Pair = tuple[Tensor, Tensor]

# torch.library.custom_op would be shorter, but does more work in Python at each call.
_library = torch.library.Library("wavesort", "DEF")  # type: ignore[no-untyped-call]
for _schema in (
    "sort(Tensor input, int dim, bool descending) -> (Tensor, Tensor)",
    "argsort(Tensor input, int dim, bool descending) -> Tensor",
    "topk(Tensor input, int dim, SymInt k, bool largest, bool sorted) -> (Tensor, Tensor)",
    "kthvalue(Tensor input, int dim, SymInt k) -> (Tensor, Tensor)",
):
    _library.define(_schema, tags=(torch.Tag.pt2_compliant_tag,))  # type: ignore[no-untyped-call]


def _run(function: Callable[..., list[Any]], x: Tensor, *arguments: object) -> list[Tensor]:
    source = x.detach() if x.requires_grad else x
    return [output.contiguous() for output in FRAMEWORK.call(function, (source, None, None, None), *arguments, 64)]


@torch.library.impl("wavesort::sort", "default", lib=_library)
def _sort(x: Tensor, dim: int, descending: bool) -> Pair:
    values, indices = _run(_core.sort, x, dim, descending, True)
    return values, indices


@torch.library.impl("wavesort::argsort", "default", lib=_library)
def _argsort(x: Tensor, dim: int, descending: bool) -> Tensor:
    return _run(_core.sort, x, dim, descending, False)[0]


@torch.library.impl("wavesort::topk", "default", lib=_library)
def _topk(x: Tensor, dim: int, k: int, largest: bool, is_sorted: bool) -> Pair:
    values, indices = _run(_core.top_k, x, dim, k, largest, is_sorted)
    return values, indices


@torch.library.impl("wavesort::kthvalue", "default", lib=_library)
def _kthvalue(x: Tensor, dim: int, k: int) -> Pair:
    if not 1 <= k <= x.size(dim):
        raise ValueError(f"k is {k}, but counts from 1 in a dimension of {x.size(dim)} items")
    values, indices = _run(_core.select_nth, x, dim, k - 1, False)
    return values.unsqueeze_(dim), indices.unsqueeze_(dim)


def _fake_outputs(x: Tensor, dim: int, width: int) -> Pair:
    shape = list(x.shape)
    shape[dim] = width
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


for _name, _fake in {
    "sort": lambda x, dim, _: _fake_outputs(x, dim, x.size(dim)),
    "argsort": lambda x, dim, _: _fake_outputs(x, dim, x.size(dim))[1],
    "topk": lambda x, dim, k, *_: _fake_outputs(x, dim, k),
    "kthvalue": lambda x, dim, _: _fake_outputs(x, dim, 1),
}.items():
    torch.library.register_fake(f"wavesort::{_name}", _fake, lib=_library)


def _save_indices(ctx: Any, inputs: tuple[Any, ...], output: Pair) -> None:  # noqa: ANN401
    ctx.shape, ctx.dim, ctx.others = inputs[0].shape, inputs[1], len(inputs) - 1
    ctx.save_for_backward(output[1])


def _scatter_gradient(ctx: Any, gradient: Tensor, _: object) -> tuple[Tensor | None, ...]:  # noqa: ANN401
    return gradient.new_zeros(ctx.shape).scatter(ctx.dim, ctx.saved_tensors[0], gradient), *[None] * ctx.others


for _name in ("sort", "topk", "kthvalue"):
    torch.library.register_autograd(f"wavesort::{_name}", _scatter_gradient, setup_context=_save_indices, lib=_library)
_library.impl("argsort", torch.library.fallthrough_kernel, "Autograd")  # type: ignore[no-untyped-call]


def _with_a_dimension(x: Tensor, dim: int) -> Tensor:
    """PyTorch sorts a scalar as one item."""
    result = x.unsqueeze(0) if x.ndim == 0 else x
    result.size(dim)  # raises PyTorch's own error for a bad dimension
    return result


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
    results = torch.ops.wavesort.sort.default(_with_a_dimension(input, dim), dim, descending)
    return torch.return_types.sort(_finish(results, 0 if input.ndim == 0 else None, out))


def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """As `torch.argsort`."""
    indices: Tensor = torch.ops.wavesort.argsort.default(_with_a_dimension(input, dim), dim, descending)
    return indices.squeeze(0) if input.ndim == 0 else indices


def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True, *, out: Pair | None = None
) -> torch.return_types.topk:
    """As `torch.topk`. Among equal values, the earlier is taken."""
    results = torch.ops.wavesort.topk.default(_with_a_dimension(input, dim), dim, k, largest, sorted)
    return torch.return_types.topk(_finish(results, 0 if input.ndim == 0 else None, out))


def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False, *, out: Pair | None = None
) -> torch.return_types.kthvalue:
    """As `torch.kthvalue`, so `k` counts from 1. The index is the one that a stable sort gives."""
    results = torch.ops.wavesort.kthvalue.default(_with_a_dimension(input, dim), dim, k)
    return torch.return_types.kthvalue(_finish(results, None if keepdim and input.ndim != 0 else dim, out))
