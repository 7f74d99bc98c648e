"""NumPy's arrays, which only the emulator takes."""

import numpy as np

from wavesort._frameworks import AnyArray, Framework, Shape


class NumPy(Framework):
    array_type = np.ndarray

    def export(self, array: AnyArray) -> object:
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError("a masked array would lose its mask")
        return array.__dlpack__(max_version=(1, 0))  # earlier versions cannot describe a read-only array

    def empty(self, like: AnyArray, shape: Shape, strides: Shape, dtype: str | None) -> tuple[AnyArray, int]:
        array = np.empty(shape, dtype or like.dtype)
        return array, array.ctypes.data


FRAMEWORK = NumPy()
