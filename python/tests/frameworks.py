"""Moves NumPy's arrays to each framework and back. A bfloat16 array is a float32 array here, with a flag."""

import importlib
import os

import numpy as np
import wavesort

ON_GPU = wavesort.platform != "emulator"
TORCH_DEVICE = "cuda" if ON_GPU else "cpu"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]


class NumPy:
    name = "numpy"
    has_bfloat16 = False
    has_views = True

    def __init__(self):
        self.module = importlib.import_module(self.name)

    def array(self, host, bfloat16=False):
        return self.module.array(host)

    def host(self, array):
        assert isinstance(array, self.module.ndarray)
        return array

    def permute(self, array, order):
        return array.transpose(order)

    def broadcast(self, array, shape):
        return self.module.broadcast_to(array, shape)


class CuPy(NumPy):
    name = "cupy"

    def host(self, array):
        return super().host(array).get()


class PyTorch(NumPy):
    name = "torch"
    has_bfloat16 = True

    def array(self, host, bfloat16=False):
        tensor = self.module.from_numpy(np.array(host)).to(TORCH_DEVICE)
        return tensor.bfloat16() if bfloat16 else tensor

    def host(self, array):
        assert array.device.type == TORCH_DEVICE
        return (array.float() if array.dtype == self.module.bfloat16 else array).cpu().numpy()

    def permute(self, array, order):
        return array.permute(order)


class Jax(NumPy):
    name = "jax"
    has_bfloat16 = True
    has_views = False

    def __init__(self):
        super().__init__()
        self.module.config.update("jax_enable_x64", True)

    def array(self, host, bfloat16=False):
        return self.module.numpy.array(host, dtype="bfloat16" if bfloat16 else None)

    def host(self, array):
        assert isinstance(array, self.module.Array)
        return np.asarray(array.astype("float32") if array.dtype == "bfloat16" else array)

    def broadcast(self, array, shape):
        return self.module.numpy.broadcast_to(array, shape)


FRAMEWORKS = [CuPy if ON_GPU else NumPy, PyTorch, Jax]
