"""CuPy arrays."""

from collections.abc import Callable, Hashable
from typing import Any

import cupy
from numpy.typing import NDArray

from .._dtypes import DType, numpy_dtype
from .._results import Array
from .._view import Shape, View
from .base import Place, checked_dtype, misplaced
from .cuda import CudaPlace


class CupyPlace(CudaPlace):
    def __init__(self, array: Array) -> None:
        super().__init__(array.device.id)

    @property
    def device(self) -> Any:
        return cupy.cuda.Device(self.ordinal)

    def stream(self) -> int:
        return int(cupy.cuda.get_current_stream(self.ordinal).ptr)

    def view(self, function: str, name: str, array: Array) -> View:
        if not isinstance(array, cupy.ndarray):
            raise misplaced(function, name, array, "a CuPy array")
        self.check_ordinal(function, name, array.device.id)
        dtype = checked_dtype(function, name, array.dtype)
        if any(offset % dtype.size for offset in (array.data.ptr, *array.strides)):
            raise ValueError(
                f"{function}: {name} must be aligned, but has byte strides {array.strides}"
            )
        strides = tuple([stride // dtype.size for stride in array.strides])
        return View(array.data.ptr, array.shape, strides, dtype, array)

    def allocator(self, shape: Shape, dtype: DType) -> Callable[[], Array]:
        def allocate() -> Array:
            with self.device:
                return cupy.empty(shape, numpy_dtype(dtype))

        return allocate

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def download(self, view: View) -> NDArray[Any]:
        array: NDArray[Any] = view.owner.get().view(view.dtype.storage)
        return array


def place_of(function: str, name: str, array: Array) -> Place:
    return CupyPlace(array)


def signature(array: Array) -> Hashable:
    return array.device.id, array.shape, array.strides, array.dtype, array.data.ptr % array.itemsize
