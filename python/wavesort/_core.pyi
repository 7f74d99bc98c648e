"""The extension module. Each function returns a list of its outputs."""

from typing import Any, TypeAlias

from wavesort._frameworks import Adapter

# x, then the function's second array, then lengths and offsets. One that is absent is None.
_Arrays: TypeAlias = tuple[Any, ...]

platform: str
version: str

def sort(
    adapter: Adapter, arrays: _Arrays, axis: int, descending: bool, wants_keys: bool, index_bits: int, /
) -> list[Any]: ...
def top_k(
    adapter: Adapter, arrays: _Arrays, axis: int, k: int | None, largest: bool, is_sorted: bool, index_bits: int, /
) -> list[Any]: ...
def select_nth(
    adapter: Adapter, arrays: _Arrays, axis: int, rank: int, descending: bool, index_bits: int, /
) -> list[Any]: ...
def top_p(adapter: Adapter, arrays: _Arrays, axis: int, p: float, index_bits: int, /) -> list[Any]: ...
def address_of(capsule: object, /) -> int: ...
def is_capturing(stream: int, /) -> bool: ...
def synchronize() -> None: ...
