"""torch tensors, on the CPU and on CUDA."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import torch
from numpy.typing import NDArray

from .._dtypes import BY_NAME, DType
from .._results import Array
from .._view import Shape, View, dense_strides
from .base import Place, checked_dtype, misplaced
from .cuda import CudaPlace
from .host import HostPlace

_TORCH_DTYPES = {dtype: getattr(torch, name) for name, dtype in BY_NAME.items()}


def check_tensor(function: str, name: str, tensor: Array) -> None:
    if not (tensor.is_cuda or tensor.is_cpu):
        raise TypeError(
            f"{function}: {name} is on the device {tensor.device}, which is not supported; "
            f"pass {name}.cpu()"
        )
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError(f"{function}: {name} is a sparse or nested tensor; pass a dense one")


def as_storage(tensor: Array) -> NDArray[Any]:
    tensor = tensor.detach()
    array: NDArray[Any] = (
        tensor.view(torch.uint16) if tensor.dtype is torch.bfloat16 else tensor
    ).numpy(force=True)
    return array


class _Tensors(Place):
    torch_device: torch.device

    def tensor_view(self, function: str, name: str, given: Array) -> View:
        check_tensor(function, name, given)
        dtype = checked_dtype(function, name, given.dtype)
        pending = given.is_conj() or given.is_neg()  # a sign that is not yet in memory
        tensor = given.resolve_conj().resolve_neg() if pending else given
        view = View(tensor.data_ptr(), tuple(tensor.shape), tensor.stride(), dtype, tensor)
        if view.size and not view.address:
            raise TypeError(
                f"{function}: {name} is a {type(given).__name__} without memory of its own"
            )
        if pending:
            view.original = given
        return view

    def allocator(self, shape: Shape, dtype: DType) -> Callable[[], Array]:
        # torch.empty takes half as long again to parse its arguments.
        options = {"dtype": _TORCH_DTYPES[dtype], "device": self.torch_device}
        strides = dense_strides(tuple([size or 1 for size in shape]))
        return functools.partial(torch.empty_strided, shape, strides, **options)

    address = staticmethod(torch.Tensor.data_ptr)

    def empty(self, shape: Shape, dtype: DType) -> View:
        try:
            return super().empty(shape, dtype)
        except RuntimeError as error:
            if self.torch_device.type == "cpu" or isinstance(error, torch.OutOfMemoryError):
                raise MemoryError from error
            raise

    def download(self, view: View) -> NDArray[Any]:
        return as_storage(view.owner)

    def wrap(self, array: Array, scalar: bool) -> Array:
        return array

    def check_out(self, function: str, name: str, out: Array) -> None:
        if not isinstance(out, torch.Tensor):
            raise misplaced(function, name, out, "a torch tensor")
        self.refuse_gradient(function, name, out)

    def written(self, out: Array, view: View) -> None:
        if view.original is not None:
            out.copy_(view.owner)
        torch.autograd.graph.increment_version(out)  # as any in-place operation does

    def refuse_gradient(self, function: str, name: str, array: Array) -> None:
        if array.requires_grad and torch.is_grad_enabled():
            raise TypeError(
                f"{function}: {name} requires grad, which the result would lose; pass "
                f"{name}.detach(), and to keep the gradient, gather from {name} with the indices"
            )


class TorchCpuPlace(_Tensors, HostPlace):
    torch_device = torch.device("cpu")

    def view(self, function: str, name: str, array: Array) -> View:
        if isinstance(array, torch.Tensor) and array.is_cpu:
            return self.tensor_view(function, name, array)
        return HostPlace.view(self, function, name, array)

    def allocator(self, shape: Shape, dtype: DType) -> Callable[[], Array]:
        plain = super().allocator(shape, dtype)

        def allocate() -> Array:
            tensor = plain()
            self.native.advise_huge_pages(tensor.data_ptr(), tensor.nbytes)
            return tensor

        return allocate


class TorchCudaPlace(_Tensors, CudaPlace):
    def __init__(self, device: torch.device) -> None:
        super().__init__(device.index)
        self.torch_device = device

    @property
    def device(self) -> Any:
        return self.torch_device

    def stream(self) -> int:
        # What torch.cuda.current_stream wraps. The wrapper takes as long as a kernel launch.
        return int(torch._C._cuda_getCurrentRawStream(self.ordinal))

    def view(self, function: str, name: str, array: Array) -> View:
        if not (isinstance(array, torch.Tensor) and array.is_cuda):
            raise misplaced(function, name, array, f"a torch tensor on {self.torch_device}")
        self.check_ordinal(function, name, array.get_device())
        return self.tensor_view(function, name, array)


_cuda_place = functools.cache(TorchCudaPlace)


def place_of(function: str, name: str, tensor: Array) -> Place:
    if tensor.is_cuda:
        return _cuda_place(tensor.device)
    check_tensor(function, name, tensor)
    return TorchCpuPlace()


def signature(tensor: Array) -> Hashable:
    if tensor.layout is not torch.strided or tensor.is_nested:
        return None  # no call succeeds
    return (
        tensor.device, tensor.shape, tensor.stride(), tensor.dtype,
        tensor.is_neg(), tensor.requires_grad and torch.is_grad_enabled(),
    )  # fmt: skip
