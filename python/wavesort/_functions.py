"""The public functions. They only put their arguments in order; the extension module checks the arrays."""

import math
from operator import index
from typing import Any, Generic, NamedTuple, SupportsFloat, SupportsIndex, TypeVar

from wavesort import _core
from wavesort._frameworks import AnyArray, Framework, framework_of, frameworks_in_use

Array = TypeVar("Array")


class Selection(NamedTuple, Generic[Array]):
    """The selected items, and their positions in their groups."""

    values: Array
    indices: Array


class Nucleus(NamedTuple, Generic[Array]):
    """For each group: the last weight that is kept, its position, and the number of weights that are kept."""

    cuts: Array
    indices: Array
    counts: Array


def _index_bits(framework: Framework, index_dtype: object) -> int:
    if index_dtype is None:
        return framework.max_index_bits()
    name = str(getattr(index_dtype, "__name__", index_dtype)).rpartition(".")[2]
    if name not in {"int32", "int64"}:
        raise TypeError(f"index_dtype must be int32 or int64, not {index_dtype}")
    bits = int(name.removeprefix("int"))
    if bits > framework.max_index_bits():
        raise TypeError("int64 indices need JAX's jax_enable_x64")
    return bits


def _has_dimensions(value: object) -> bool:
    return getattr(value, "ndim", 0) != 0


def _for_each_group(value: AnyArray, x: AnyArray, axis: int, offsets: AnyArray) -> AnyArray:
    """Repeats an array of no dimensions, since reading it on the host would wait for the device."""
    if _has_dimensions(value):
        return value
    if _has_dimensions(offsets):
        return value.reshape(1).repeat(max(len(offsets) - 1, 0))
    return value.reshape(1).repeat(math.prod(n for d, n in enumerate(x.shape) if d not in {axis, axis + x.ndim}))


def sort(
    x: Array,
    /,
    *,
    axis: int = -1,
    descending: bool = False,
    stable: bool = True,
    lengths: Array | None = None,
    offsets: Array | None = None,
) -> Array:
    """Returns a copy of `x` with each group sorted. Items that belong to no group stay where they are.

    The sort is stable whatever `stable` is.
    """
    (values,) = framework_of(x).call(_core.sort, (x, None, lengths, offsets), index(axis), bool(descending), True, 0)
    return values  # type: ignore[no-any-return]


def argsort(
    x: Array,
    /,
    *,
    axis: int = -1,
    descending: bool = False,
    stable: bool = True,
    index_dtype: object = None,
    lengths: Array | None = None,
    offsets: Array | None = None,
) -> Array:
    """Returns the indices that sort each group. An item that belongs to no group gets -1.

    The sort is stable whatever `stable` is.
    """
    framework = framework_of(x)
    bits = _index_bits(framework, index_dtype)
    arrays = (framework.without_gradient(x), None, lengths, offsets)
    (indices,) = framework.call(_core.sort, arrays, index(axis), bool(descending), False, bits)
    return indices  # type: ignore[no-any-return]


def sort_pairs(
    x: Array,
    y: Array,
    /,
    *,
    axis: int = -1,
    descending: bool = False,
    stable: bool = True,
    lengths: Array | None = None,
    offsets: Array | None = None,
) -> tuple[Array, Array]:
    """Sorts `x` as `sort` does, and moves the items of `y`, which has the same shape, with it. Returns both."""
    if y is None:
        raise TypeError("y must be an array, not None")
    keys, values = framework_of(x).call(_core.sort, (x, y, lengths, offsets), index(axis), bool(descending), True, 0)
    return keys, values


def top_k(
    x: Array,
    k: SupportsIndex | Array,
    /,
    *,
    axis: int = -1,
    largest: bool = True,
    sorted: bool = True,
    max_k: SupportsIndex | None = None,
    index_dtype: object = None,
    lengths: Array | None = None,
    offsets: Array | None = None,
) -> Selection[Array]:
    """Returns the `k` largest items of each group, or the smallest. Unless `sorted` is false, the best comes first.

    `k` may be an array with an integer for each group, which is clamped to [0, `max_k`]. The outputs then have `max_k`
    entries along the axis. That is the length of the axis by default, but a small `max_k` is much faster.

    With `offsets`, the outputs have a row for each segment. An entry that has no item has the index -1 and the value 0.
    """
    framework = framework_of(x)
    width: Any = k
    ks = None
    if _has_dimensions(k) or (max_k is not None and framework.is_device_array(k, x)):
        if max_k is None and offsets is not None:
            raise ValueError("with offsets, an array of k needs max_k")
        ks, width = _for_each_group(k, x, axis, offsets), max_k
    elif max_k is not None:
        raise ValueError("max_k is only for a k that is an array")
    elif k is None:
        raise TypeError("k must be an integer or an array, not None")
    if width is not None and not isinstance(width, int):
        # The outputs' shape depends on it, so this is the one read that waits for the device.
        width = index(width.item() if framework.is_device_array(width, x) else width)
    bits = _index_bits(framework, index_dtype)
    arrays = (x, ks, lengths, offsets)
    return Selection(*framework.call(_core.top_k, arrays, index(axis), width, bool(largest), bool(sorted), bits))


def select_nth(
    x: Array,
    rank: SupportsIndex,
    /,
    *,
    axis: int = -1,
    descending: bool = False,
    index_dtype: object = None,
    lengths: Array | None = None,
    offsets: Array | None = None,
) -> Selection[Array]:
    """Returns the item of each group that `sort` would put at position `rank`, which counts from zero.

    The outputs lack the axis. A group that is too short gets the index -1 and the value 0.
    """
    framework = framework_of(x)
    bits = _index_bits(framework, index_dtype)
    arrays = (x, None, lengths, offsets)
    return Selection(*framework.call(_core.select_nth, arrays, index(axis), index(rank), bool(descending), bits))


def top_p(
    x: Array,
    p: SupportsFloat | Array,
    /,
    *,
    axis: int = -1,
    index_dtype: object = None,
    lengths: Array | None = None,
    offsets: Array | None = None,
) -> Nucleus[Array]:
    """Finds the fewest of each group's largest weights whose sum reaches `p` times the group's total.

    Item i is among them if `x[i] > cut or (x[i] == cut and i <= index)`. Negative weights and NaNs count as zero.
    `p` is a number from 0 to 1, or an array with one for each group. The outputs lack the axis. An empty group gets the
    cut 0, the index -1 and the count 0.
    """
    framework = framework_of(x)
    given: Any = p
    if framework.is_device_array(p, x):
        ps, fraction = _for_each_group(framework.to_float32(p), x, axis, offsets), 0.0
    elif _has_dimensions(p):
        ps, fraction = p, 0.0  # which is then refused, with the reason
    else:
        ps, fraction = None, float(given)
    bits = _index_bits(framework, index_dtype)
    return Nucleus(*framework.call(_core.top_p, (x, ps, lengths, offsets), index(axis), fraction, bits))


def synchronize() -> None:
    """Waits for every device that wavesort has used. Raises ValueError if one found bad `offsets`."""
    for framework in frameworks_in_use():
        framework.flush()
    _core.synchronize()
