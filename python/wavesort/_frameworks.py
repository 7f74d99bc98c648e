"""What a call needs from the framework that owns its arrays. The package never imports one that is not in use."""

import importlib
import sys
from collections.abc import Callable, Sequence
from typing import Any

# The arrays of a framework that need not be installed have no type that could be named here.
AnyArray = Any
Arrays = tuple[AnyArray, ...]
CoreFunction = Callable[..., Arrays]
Shape = tuple[int, ...]


class Adapter:
    """The operations that the extension module calls. The defaults suit NumPy's interface, which CuPy shares."""

    array_type: Any

    def export(self, array: AnyArray) -> object:
        """Returns a DLPack capsule, without any wait. For an array that has no memory yet, returns (shape, dtype)."""
        raise NotImplementedError

    def empty(self, like: AnyArray, shape: Shape, strides: Shape, dtype: str | None) -> tuple[AnyArray, int]:
        """Returns a new array on the device of `like`, and its address. The default dtype is `like`'s.

        `strides` are those of a row-major array, in items.
        """
        raise NotImplementedError

    def stream(self, device: int) -> int:
        """Returns the handle of the current stream."""
        raise NotImplementedError

    def copy(self, array: AnyArray) -> AnyArray:
        """Returns a row-major copy."""
        return array.copy(order="C")

    def permute(self, array: AnyArray, order: list[int]) -> AnyArray:
        return array.transpose(order)


class Framework(Adapter):
    """An adapter, with what the public functions need."""

    def call(self, function: CoreFunction, arrays: Sequence[AnyArray], *arguments: object) -> Arrays:
        """Runs a function of the extension module, with the device of `arrays[0]` as the current one."""
        return function(self, arrays, *arguments)

    def to_float32(self, array: AnyArray) -> AnyArray:
        return array.astype("float32", copy=False)

    def is_device_array(self, value: AnyArray, x: AnyArray) -> bool:
        """Whether `value` is an array on the same device as `x`, and so not a number on the host."""
        return isinstance(value, self.array_type)

    def without_gradient(self, array: AnyArray) -> AnyArray:
        return array

    def max_index_bits(self) -> int:
        return 64

    def flush(self) -> None:
        """Returns once all earlier calls have been put on their streams."""


# Each framework's module, the name of its array type, and the module here whose FRAMEWORK serves it.
_KNOWN = (
    ("torch", "Tensor", "wavesort._for_torch"),
    ("cupy", "ndarray", "wavesort._for_cupy"),
    ("jax", "Array", "wavesort._for_jax"),
    ("numpy", "ndarray", "wavesort._for_numpy"),
)
_by_type: dict[type, Framework] = {}


def framework_of(x: object) -> Framework:
    found = _by_type.get(type(x))
    if found is not None:
        return found
    for name, array_type, ours in _KNOWN:
        if isinstance(x, getattr(sys.modules.get(name), array_type, ())):
            framework: Framework = importlib.import_module(ours).FRAMEWORK
            return _by_type.setdefault(type(x), framework)
    raise TypeError(
        f"x must be an array of PyTorch, CuPy or JAX (or of NumPy, on the emulator), not {type(x).__name__}"
    )


def frameworks_in_use() -> set[Framework]:
    return set(_by_type.copy().values())
