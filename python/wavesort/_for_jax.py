"""JAX's arrays.

JAX lends its stream and its memory only to a callback inside a compiled computation. So a call runs twice: first on
placeholders while JAX traces, which checks the arguments and lists the arrays to allocate, and then in the callback.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.buffer_callback import Buffer, ExecutionContext, buffer_callback

from wavesort import _core
from wavesort._frameworks import Adapter, AnyArray, Arrays, CoreFunction, Framework, Shape


class Tracing(Adapter):
    array_type = jax.Array

    def __init__(self) -> None:
        self.allocations: list[Any] = []

    def export(self, array: AnyArray) -> object:
        return array.shape, str(array.dtype)

    def empty(self, like: AnyArray, shape: Shape, strides: Shape, dtype: str | None) -> tuple[AnyArray, int]:
        self.allocations.append(jax.ShapeDtypeStruct(shape, dtype or like.dtype))  # type: ignore[no-untyped-call]
        return self.allocations[-1], 0


class InCallback(Adapter):
    array_type = Buffer

    def __init__(self, context: ExecutionContext, allocations: Iterable[Buffer]) -> None:
        self.context = context
        self.allocations = iter(allocations)

    def export(self, array: AnyArray) -> object:
        return array.__dlpack__()

    def empty(self, like: AnyArray, shape: Shape, strides: Shape, dtype: str | None) -> tuple[AnyArray, int]:
        buffer = next(self.allocations)
        return buffer, _core.address_of(self.export(buffer))

    def stream(self, device: int) -> int:
        return int(self.context.stream)


@functools.partial(jax.jit, static_argnums=(0, 1), keep_unused=True)  # an unused x still chooses the device
def compiled(function: CoreFunction, arguments: tuple[object, ...], arrays: Sequence[AnyArray]) -> Arrays:
    tracing = Tracing()
    outputs = function(tracing, arrays, *arguments)
    if outputs[0].size == 0:
        return tuple(jnp.empty(output.shape, output.dtype) for output in outputs)

    def callback(context: ExecutionContext, allocations: list[Buffer], buffers: tuple[Buffer | None, ...]) -> None:
        function(InCallback(context, allocations), buffers, *arguments)

    # The last allocation may be the scratch.
    results = buffer_callback(callback, tracing.allocations, vmap_method="sequential")(arrays)
    return tuple(results[: len(outputs)])


class Jax(Framework):
    array_type = jax.Array

    def call(self, function: CoreFunction, arrays: Sequence[AnyArray], *arguments: object) -> Arrays:
        x = arrays[0]
        if not isinstance(x, jax.core.Tracer):
            on_cpu = all(device.platform == "cpu" for device in x.devices())
            if on_cpu != (_core.platform == "emulator"):
                raise TypeError(f"x is on {x.device}, but this wavesort was built for the platform {_core.platform}")
        if not all(array is None or isinstance(array, jax.Array) for array in arrays):
            raise TypeError("every array must be the same kind of array as x")
        outputs: Arrays = compiled(function, arguments, arrays)
        return outputs

    def without_gradient(self, array: AnyArray) -> AnyArray:
        return jax.lax.stop_gradient(array)

    def max_index_bits(self) -> int:
        return int(jax.dtypes.canonicalize_dtype(jnp.int64).itemsize) * 8

    def flush(self) -> None:
        jax.block_until_ready(jax.live_arrays())  # type: ignore[no-untyped-call]


FRAMEWORK = Jax()
