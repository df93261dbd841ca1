"""NumPy arrays, and whatever else `np.asarray` takes. Calls return when the result is ready."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._devices.host import HostDevice
from .._dtypes import DType, numpy_dtype
from .._results import Array
from .._view import Shape, View
from . import kinds
from .base import Place, checked_dtype, misplaced


def as_numpy(function: str, name: str, value: Any) -> NDArray[Any]:
    if type(value) is np.ndarray:
        return value
    if kinds.is_masked(value):
        raise TypeError(
            f"{function}: {name} is a masked array, which only medians, quantiles and percentiles "
            f"take, as x; pass {name}.filled(value) or {name}.compressed()"
        )
    if kinds.is_dask(value):
        raise TypeError(
            f"{function}: {name} is a dask array, which has no lazy form here; "
            f"pass {name}.compute()"
        )
    if kinds.is_lazy(value):
        raise TypeError(
            f"{function}: {name} is a {type(value).__name__} that wraps a lazy array, and would be "
            f"loaded whole; pass its dask array, such as {name}.data, or use {name}.reduce"
        )
    if kinds.is_cupy(value) or kinds.is_usm(value) or (kinds.is_torch(value) and not value.is_cpu):
        raise misplaced(function, name, value, "on the host, as the first array is")
    try:
        return np.asarray(value)
    except (ValueError, OverflowError, RuntimeError) as error:
        raise TypeError(f"{function}: {name} is no array: {error}") from error


class HostPlace(Place):
    def __init__(self) -> None:
        self.host = HostDevice()
        self.run_on(self.host)

    @property
    def device(self) -> Any:
        return self.host.handle

    def view(self, function: str, name: str, array: Array) -> View:
        given = array = as_numpy(function, name, array)
        dtype = checked_dtype(function, name, array.dtype)
        size = dtype.size
        if not (array.dtype.isnative and array.flags.aligned) or (
            dtype.kind == "c" and any(stride % size for stride in array.strides)
        ):
            array = array.astype(numpy_dtype(dtype))
        strides = tuple([stride // size for stride in array.strides])
        view = View(
            self.native.address_of(array), array.shape, strides, dtype, array, given.flags.writeable
        )
        if array is not given:
            view.original = given
        return view

    def allocator(self, shape: Shape, dtype: DType) -> Callable[[], Array]:
        return functools.partial(np.empty, shape, numpy_dtype(dtype))

    def address(self, array: Array) -> int:
        return int(self.native.address_of(array))

    def download(self, view: View) -> NDArray[Any]:
        array: NDArray[Any] = view.owner.view(view.dtype.storage)
        return array

    def wrap(self, array: Array, scalar: bool) -> Array:
        return array[()] if scalar and not array.ndim else array

    def check_out(self, function: str, name: str, out: Array) -> None:
        if not isinstance(out, np.ndarray):
            raise misplaced(function, name, out, "a NumPy array")

    def written(self, out: Array, view: View) -> None:
        if view.original is not None:
            np.copyto(view.original, view.owner)


def place_of(function: str, name: str, array: Array) -> Place:
    return HostPlace()


def signature(array: NDArray[Any]) -> Hashable:
    return array.shape, array.strides, array.dtype, array.flags.aligned
