"""The extension module. Each function returns a tuple of its outputs."""

from typing import TypeAlias

from wavesort._frameworks import Adapter, Arrays

# x, then the function's second array, then lengths and offsets. One that is absent is None.
_Arguments: TypeAlias = Arrays

platform: str
version: str

def sort(
    adapter: Adapter, arrays: _Arguments, axis: int, descending: bool, wants_keys: bool, index_bits: int, /
) -> Arrays: ...
def top_k(
    adapter: Adapter, arrays: _Arguments, axis: int, k: int | None, largest: bool, is_sorted: bool, index_bits: int, /
) -> Arrays: ...
def select_nth(
    adapter: Adapter, arrays: _Arguments, axis: int, rank: int, descending: bool, index_bits: int, /
) -> Arrays: ...
def top_p(adapter: Adapter, arrays: _Arguments, axis: int, p: float, index_bits: int, /) -> Arrays: ...
def address_of(capsule: object, /) -> int: ...
def is_capturing(stream: int, /) -> bool: ...
def synchronize() -> None: ...
