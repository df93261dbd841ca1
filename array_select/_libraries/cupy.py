"""CuPy arrays."""

import functools
from collections.abc import Callable
from typing import Any

import cupy
from numpy.typing import NDArray

from .._devices.base import Stream
from .._devices.cuda import PoolSharingDevice
from .._dtypes import UINT8, DType, numpy_dtype
from .._results import Array
from .._shapes import Shape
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


class CupyPlace(Place):
    def __init__(self, ordinal: int) -> None:
        self.library = CUPY
        stream = Stream(ordinal, lambda: cupy.cuda.get_current_stream(ordinal).ptr)
        self.device = PoolSharingDevice(stream)
        self._ordinal = ordinal

    @property
    def handle(self) -> Any:
        return cupy.cuda.Device(self._ordinal)

    def check_input(self, function: str, name: str, value: Any) -> None:
        if not isinstance(value, cupy.ndarray):
            raise misplaced(function, name, value, "a CuPy array")
        check_ordinal(function, name, value.device.id, self._ordinal)

    def allocator(self, shape: Shape, dtype: DType) -> Allocator:
        return functools.partial(self._empty, numpy_dtype(dtype), shape)

    def workspace_allocator(self) -> Callable[[int], Array]:
        return functools.partial(self._empty, numpy_dtype(UINT8))

    def _empty(self, dtype: Any, shape: Shape | int) -> Array:
        if cupy.cuda.runtime.getDevice() == self._ordinal:
            return cupy.ndarray(shape, dtype)
        with self.handle:
            return cupy.ndarray(shape, dtype)


class Cupy(Library):
    plain_type = cupy.ndarray
    has_byte_strides = True

    def adopt(self, function: str, name: str, value: Any) -> Array:
        return value

    def signature(self, array: Array) -> Signature:
        misalignment = array.data.ptr % array.itemsize
        return array.shape, array.strides, array.device.id, array.dtype, misalignment

    def describe(self, function: str, name: str, array: Array) -> Description:
        dtype = checked_dtype(function, name, array.dtype)
        if any(offset % dtype.size for offset in (array.data.ptr, *array.strides)):
            raise ValueError(
                f"{function}: {name} must be aligned, but has byte strides {array.strides}"
            )
        strides = tuple([stride // dtype.size for stride in array.strides])
        return Description.in_place(array.shape, strides, dtype)

    def place(self, function: str, array: Array) -> Place:
        if cupy.cuda.runtime.is_hip:
            raise on_rocm(function, "x.get()")
        return CupyPlace(array.device.id)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def to_numpy(self, function: str, name: str, array: Array) -> NDArray[Any]:
        with array.device:  # `get` takes the current device's stream
            values: NDArray[Any] = array.get()
        return values


CUPY = Cupy()


def library_for(kind: type) -> Library:
    return CUPY
