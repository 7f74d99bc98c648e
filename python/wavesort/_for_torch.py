"""PyTorch's tensors. wavesort/torch.py builds the operators with gradients on this."""

from collections.abc import Sequence

import torch
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from wavesort._frameworks import AnyArray, CoreFunction, Framework


class PyTorch(Framework):
    array_type = torch.Tensor

    def call(self, function: CoreFunction, arrays: Sequence[AnyArray], *arguments: object) -> list[AnyArray]:
        x = arrays[0]
        if not x.is_cuda or x.get_device() == torch.cuda.current_device():
            return function(self, arrays, *arguments)
        with torch.cuda.device(x.device):
            return function(self, arrays, *arguments)

    def export(self, array: torch.Tensor) -> object:
        if array.requires_grad and torch.is_grad_enabled():
            raise TypeError("its gradient would be lost. Use wavesort.torch, or detach it")
        if array.is_neg():
            raise TypeError("its memory holds the negated values. Call resolve_neg on it")
        return to_dlpack(array)

    def empty(self, like: torch.Tensor, shape: list[int], dtype: str | None) -> tuple[torch.Tensor, int]:
        # PyTorch parses a named size sooner than a positional one.
        array = like.new_empty(size=shape, dtype=None if dtype is None else getattr(torch, dtype))
        return array, array.data_ptr()

    def stream(self, device: int) -> int:
        # torch.cuda.current_stream makes a Stream object at each call. PyTorch's own compiled code calls this.
        return torch._C._cuda_getCurrentRawStream(device)

    def copy(self, array: torch.Tensor) -> torch.Tensor:
        return array.clone(memory_format=torch.contiguous_format)

    def permute(self, array: torch.Tensor, order: list[int]) -> torch.Tensor:
        return array.permute(order)

    def to_float32(self, array: torch.Tensor) -> torch.Tensor:
        return array.float()


FRAMEWORK = PyTorch()
