"""PyTorch's tensors. wavesort/torch.py builds the operators with gradients on this."""

import functools
import operator
from collections.abc import Sequence

import torch
from torch._C._dynamo import guards
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from wavesort import _core
from wavesort._frameworks import AnyArray, Arrays, CoreFunction, Framework, Shape

# The dispatch keys of a dense tensor in eager mode. Any other key means that something, such as a tracer, a transform
# or a subclass, needs to see each operator.
_EAGER_KEYS = functools.reduce(
    operator.or_,
    (
        torch._C.DispatchKeySet(getattr(torch.DispatchKey, name))
        for device in ("CPU", "CUDA")
        for name in (device, f"Autograd{device}", f"Autocast{device}", "BackendSelect", "ADInplaceOrView")
    ),
).raw_repr()

# Outputs, indices and scratch are allocated by the names of their dtypes.
_DTYPES = {name: value for name, value in vars(torch).items() if isinstance(value, torch.dtype)}

# The allocator of PyTorch's own compiled code, for the current device. It takes half as long as torch.empty.
_allocate = getattr(guards, "_empty_strided_cpu" if _core.platform == "emulator" else "_empty_strided_cuda")


def is_eager(x: torch.Tensor) -> bool:
    keys = torch._C._dispatch_keys(x).raw_repr() | torch._C._dispatch_tls_local_include_set().raw_repr()
    return not keys & ~_EAGER_KEYS


def has_tangent(array: AnyArray) -> bool:
    return torch.is_tensor(array) and forward_ad.unpack_dual(array).tangent is not None  # type: ignore[no-untyped-call]


class PyTorch(Framework):
    array_type = torch.Tensor

    def call(self, function: CoreFunction, arrays: Sequence[AnyArray], *arguments: object) -> Arrays:
        if torch.compiler.is_compiling():
            uncompiled: CoreFunction = torch.compiler.disable(self.call)  # type: ignore[no-untyped-call]
            return uncompiled(function, arrays, *arguments)
        # A tracer would record only the allocations.
        if not is_eager(arrays[0]):
            raise TypeError("x is not a dense tensor on the CPU or a GPU, or PyTorch is tracing it. Use wavesort.torch")
        if forward_ad._current_level >= 0 and any(map(has_tangent, arrays)):
            raise TypeError("a tensor's tangent would be lost. Use wavesort.torch, or detach it")
        return self.run(function, arrays, *arguments)

    def run(self, function: CoreFunction, arrays: Sequence[AnyArray], *arguments: object) -> Arrays:
        """As `call`, for an operator's kernel, which tracers have already seen."""
        x = arrays[0]
        # torch.cuda.current_device would first check that CUDA has been initialised.
        if not x.is_cuda or x.get_device() == torch._C._cuda_getDevice():
            return function(self, arrays, *arguments)
        with torch.cuda.device(x.device):
            return function(self, arrays, *arguments)

    def export(self, array: torch.Tensor) -> object:
        if array.requires_grad and torch.is_grad_enabled():
            raise TypeError("its gradient would be lost. Use wavesort.torch, or detach it")
        if array.is_neg():
            raise TypeError("its memory holds the negated values. Call resolve_neg on it")
        return to_dlpack(array)

    def empty(self, like: torch.Tensor, shape: Shape, strides: Shape, dtype: str | None) -> tuple[torch.Tensor, int]:
        array = _allocate(shape, strides, like.dtype if dtype is None else _DTYPES[dtype])
        return array, array.data_ptr()

    def stream(self, device: int) -> int:
        # torch.cuda.current_stream makes a Stream object at each call. PyTorch's own compiled code calls this.
        return torch._C._cuda_getCurrentRawStream(device)

    def copy(self, array: torch.Tensor) -> torch.Tensor:
        return array.clone(memory_format=torch.contiguous_format)

    def permute(self, array: torch.Tensor, order: list[int]) -> torch.Tensor:
        return array.permute(order)

    def is_device_array(self, value: AnyArray, x: torch.Tensor) -> bool:
        return isinstance(value, torch.Tensor) and value.device == x.device

    def without_gradient(self, array: torch.Tensor) -> torch.Tensor:
        return array.detach() if array.requires_grad else array

    def to_float32(self, array: torch.Tensor) -> torch.Tensor:
        return array.float()


FRAMEWORK = PyTorch()
