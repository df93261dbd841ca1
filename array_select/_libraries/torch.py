"""torch tensors, on the CPU and on CUDA."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import NDArray
from torch._C._dynamo import guards

from .._devices.base import Stream
from .._devices.cuda import CudaDevice
from .._dtypes import BFLOAT16, BY_NAME, DType, numbers
from .._results import Array
from .._shapes import Shape, dense_strides
from . import torch_guards
from .base import (
    Allocator,
    Description,
    Library,
    Place,
    Signature,
    check_ordinal,
    checked_dtype,
    misplaced,
    on_rocm,
)
from .host import HostPlace
from .readers import Form, TypeReader

TORCH_DTYPES = {dtype: getattr(torch, name) for name, dtype in BY_NAME.items()}


def _layout(shape: Shape, dtype: DType) -> tuple[Shape, Shape, torch.dtype]:
    """The arguments of the allocators that torch.compile's code uses.

    torch.empty takes over twice as long, which a small call would feel.
    """
    return shape, dense_strides(tuple([size or 1 for size in shape])), TORCH_DTYPES[dtype]


class TorchCpuPlace(HostPlace):
    memory_errors = (MemoryError, RuntimeError)

    def check_out(self, function: str, name: str, value: Any) -> None:
        if not isinstance(value, torch.Tensor):
            raise misplaced(function, name, value, "a torch tensor")
        self.check_input(function, name, value)

    def allocator(self, shape: Shape, dtype: DType) -> Allocator:
        plain = functools.partial(guards._empty_strided_cpu, *_layout(shape, dtype))
        if math.prod(shape) * dtype.size < self.device.planner.huge_page_bytes:
            return plain

        def allocate() -> Array:
            tensor = plain()
            self.device.planner.advise_huge_pages(tensor.data_ptr(), tensor.nbytes)
            return tensor

        return allocate

    def scratch_allocator(self, shape: Shape, dtype: DType) -> Allocator:
        """NumPy allocates in a fifth of the time, but has no bfloat16 of its own."""
        return self.allocator(shape, dtype) if dtype is BFLOAT16 else (shape, dtype.storage)


class TorchCudaPlace(Place):
    device: CudaDevice
    memory_errors = (MemoryError, torch.OutOfMemoryError)

    def __init__(self, torch_device: torch.device) -> None:
        # What torch.cuda.current_stream wraps. The wrapper takes as long as a kernel launch.
        stream = functools.partial(torch._C._cuda_getCurrentRawStream, torch_device.index)
        self.library = TORCH
        self.device = CudaDevice(Stream(torch_device.index, stream))
        self._torch_device = torch_device
        # This allocator takes the current device, and checking that adds a third to its time.
        is_only_device = torch.cuda.device_count() == 1
        self._empty = guards._empty_strided_cuda if is_only_device else self._empty_on_own_device

    @property
    def handle(self) -> Any:
        return self._torch_device

    def check_input(self, function: str, name: str, value: Any) -> None:
        if not (isinstance(value, torch.Tensor) and value.is_cuda):
            raise misplaced(function, name, value, f"a torch tensor on {self._torch_device}")
        check_ordinal(function, name, value.get_device(), self._torch_device.index)

    def allocator(self, shape: Shape, dtype: DType) -> Allocator:
        return functools.partial(self._empty, *_layout(shape, dtype))

    def workspace_allocator(self) -> Callable[[int], Array]:
        return lambda size: self._empty((size,), (1,), torch.uint8)

    def _empty_on_own_device(self, shape: Shape, strides: Shape, dtype: torch.dtype) -> Array:
        if torch._C._cuda_getDevice() == self.device.stream.ordinal:
            return guards._empty_strided_cuda(shape, strides, dtype)
        with torch.cuda.device(self._torch_device):
            return guards._empty_strided_cuda(shape, strides, dtype)


class Torch(Library):
    counts_writes = True

    def check_kind(self, function: str, name: str, value: Any) -> None:
        if not (value.is_cuda or value.is_cpu):
            raise TypeError(
                f"{function}: {name} is on the device {value.device}, which is not supported; "
                f"pass {name}.cpu()"
            )
        if value.layout is not torch.strided or value.is_nested:
            raise TypeError(f"{function}: {name} is a sparse or nested tensor; pass a dense one")

    def adopt(self, function: str, name: str, value: Any) -> Array:
        self.check_kind(function, name, value)
        torch_guards.check_eager(function, name)
        return value

    def signature(self, array: Array) -> Signature:
        shape, strides = array.shape, array.stride()
        return (
            shape, strides, array.get_device(), array.dtype, array.is_conj(), array.is_neg(),
            torch_guards.has_memory(array, shape, strides), torch_guards.tracks_gradient(array),
        )  # fmt: skip

    def describe(self, function: str, name: str, array: Array) -> Description:
        dtype, shape = checked_dtype(function, name, array.dtype), tuple(array.shape)
        torch_guards.check_memory(function, name, array)
        pending = array.is_conj() or array.is_neg()  # a sign that is not yet in memory
        return Description.in_place(shape, array.stride(), dtype)._replace(
            strides=dense_strides(shape) if pending else array.stride(),
            needs_copy=pending,
            tracks_gradient=torch_guards.tracks_gradient(array),
        )

    def place(self, function: str, array: Array) -> Place:
        if array.is_cuda and torch.version.hip:  # torch calls AMD's devices "cuda" too
            raise on_rocm(function, "x.cpu()")
        return TorchCudaPlace(array.device) if array.is_cuda else TorchCpuPlace(self)

    address = staticmethod(torch.Tensor.data_ptr)

    def reader(self, kind: type) -> TypeReader:
        described = super().reader(kind)
        table = getattr(kind, "__dlpack_c_exchange_api__", None)
        if type(table).__name__ != "PyCapsule":  # before torch 2.10
            return described
        return described._replace(
            form=Form.DLPACK,
            table=table,
            is_plain_call=torch_guards.is_plain_call,
            inspect=torch_guards.inspect,
        )

    def to_numpy(self, function: str, name: str, array: Array) -> NDArray[Any]:
        torch_guards.check_memory(function, name, array)
        torch_guards.check_no_gradient(function, name, array)
        dtype, tensor = checked_dtype(function, name, array.dtype), array.detach()
        stored = tensor.view(torch.uint16) if dtype is BFLOAT16 else tensor
        # A storage that NumPy has shared can never be resized again.
        return numbers(stored.to("cpu", copy=True).numpy(force=True), dtype)

    def copy(self, array: Array) -> Array:
        return array.detach().resolve_conj().resolve_neg().contiguous()

    def written(self, out: Array, target: Array) -> None:
        if target is not out:
            out.copy_(target)
        torch.autograd.graph.increment_version(out)  # as any in-place operation does


TORCH = Torch()


def library_for(kind: type) -> Library:
    return TORCH
