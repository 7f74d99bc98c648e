"""CuPy's arrays."""

from collections.abc import Sequence

import cupy  # type: ignore[import-not-found]

from wavesort._frameworks import AnyArray, CoreFunction, Framework


class CuPy(Framework):
    array_type = cupy.ndarray

    def call(self, function: CoreFunction, arrays: Sequence[AnyArray], *arguments: object) -> list[AnyArray]:
        with arrays[0].device:
            return function(self, arrays, *arguments)

    def export(self, array: AnyArray) -> object:
        # The kernels run on CuPy's own stream, so no order between streams is needed. -1 says so on CUDA and on ROCm.
        return array.__dlpack__(stream=-1)

    def empty(self, like: AnyArray, shape: list[int], dtype: str | None) -> tuple[AnyArray, int]:
        array = cupy.empty(shape, dtype or like.dtype)
        return array, array.data.ptr

    def stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)


FRAMEWORK = CuPy()
