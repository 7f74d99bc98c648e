"""CuPy's arrays."""

import weakref
from collections.abc import Sequence

import cupy  # type: ignore[import-not-found]

from wavesort import _core
from wavesort._frameworks import AnyArray, Arrays, CoreFunction, Framework, Shape


class CuPy(Framework):
    array_type = cupy.ndarray

    def call(self, function: CoreFunction, arrays: Sequence[AnyArray], *arguments: object) -> Arrays:
        device = arrays[0].device
        with device:
            stream = self.stream(device.id)
            if stream != 0 and _core.is_capturing(stream):
                return Capturing().call(function, arrays, *arguments)
            return function(self, arrays, *arguments)

    def export(self, array: AnyArray) -> object:
        # The kernels run on CuPy's own stream, so no order between streams is needed. -1 says so on CUDA and on ROCm.
        return array.__dlpack__(stream=-1)

    def empty(self, like: AnyArray, shape: Shape, strides: Shape, dtype: str | None) -> tuple[AnyArray, int]:
        array = cupy.empty(shape, dtype or like.dtype)
        return array, array.data.ptr

    def stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)


class Capturing(CuPy):
    """Keeps scratch and copies for as long as an output, or CuPy's pool would reuse memory that a graph points to."""

    def __init__(self) -> None:
        self.made: list[AnyArray] = []

    def call(self, function: CoreFunction, arrays: Sequence[AnyArray], *arguments: object) -> Arrays:
        outputs = function(self, arrays, *arguments)
        owners = [output if output.base is None else output.base for output in outputs]
        # A MemoryPointer keeps the memory without keeping its array, so the outputs can still be collected.
        memory = [array.data for array in (*self.made, *arrays[1:]) if array is not None]
        for owner in owners:
            weakref.finalize(owner, len, memory)
        return outputs

    def empty(self, like: AnyArray, shape: Shape, strides: Shape, dtype: str | None) -> tuple[AnyArray, int]:
        array, address = super().empty(like, shape, strides, dtype)
        self.made.append(array)
        return array, address

    def copy(self, array: AnyArray) -> AnyArray:
        self.made.append(super().copy(array))
        return self.made[-1]


FRAMEWORK = CuPy()
