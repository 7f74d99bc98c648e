"""Stable GPU sorts, top-k and top-p for PyTorch, CuPy and JAX arrays.

Every function returns the input's own kind of array, on its device. It runs on the framework's current stream, takes
its memory from the framework's allocator, and does not wait for the device. NaN is the greatest value, and among equal
values the earlier comes first.

A function works on *groups*, which by default are the lines along `axis`. Two arguments change that:

- `lengths` has an integer for each row of the last axis. Only that many items of the row belong to its group.
- `offsets` divides an array of one dimension into segments: group i is `x[offsets[i]:offsets[i + 1]]`.

Indices are positions within a group. They are int64 unless `index_dtype` is int32.
"""

import warnings

from wavesort import _core
from wavesort._functions import (
    Nucleus,
    Selection,
    argsort,
    select_nth,
    sort,
    sort_pairs,
    synchronize,
    top_k,
    top_p,
)

__all__ = [
    "Nucleus",
    "Selection",
    "argsort",
    "platform",
    "select_nth",
    "sort",
    "sort_pairs",
    "synchronize",
    "top_k",
    "top_p",
]
__version__ = _core.version

platform: str = _core.platform
"""What this copy was built for: "amd", "nvidia" or "emulator"."""

if platform == "emulator":
    warnings.warn(
        "this wavesort was built for the CPU emulator, which is only for tests and is far slower than NumPy. "
        "For a GPU, install it again with WAVESORT_PLATFORM set to amd or nvidia",
        stacklevel=2,
    )
