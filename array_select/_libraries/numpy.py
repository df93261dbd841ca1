"""NumPy arrays, and whatever else `np.asarray` takes."""

import functools
import numbers
import operator
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._devices import runtime
from .._dtypes import DType, numpy_dtype
from .._results import Array
from .._shapes import Shape
from .base import Allocator, Description, Library, Place, Signature, checked_dtype, misplaced
from .contents import NUMBER_THE_LABELS
from .host import HostPlace
from .readers import Form, TypeReader
from .wrappers import contents_of

AS_SCALAR = operator.itemgetter(())


class NumpyPlace(HostPlace):
    def check_out(self, function: str, name: str, value: Any) -> None:
        if not isinstance(value, np.ndarray):
            raise misplaced(function, name, value, "a NumPy array")

    def allocator(self, shape: Shape, dtype: DType) -> Allocator:
        return shape, numpy_dtype(dtype)

    def wrapper(self, is_scalar: bool) -> Callable[[Array], Any] | None:
        return AS_SCALAR if is_scalar else None


class Numpy(Library):
    plain_type = np.ndarray
    has_byte_strides = True

    def adopt(self, function: str, name: str, value: Any) -> NDArray[Any]:
        return contents_of(function, name, value).plain()

    def signature(self, array: NDArray[Any]) -> Signature:
        flags = array.flags
        return array.shape, array.strides, array.dtype, flags.aligned, flags.writeable

    def describe(self, function: str, name: str, array: NDArray[Any]) -> Description:
        if array.dtype.kind in "OSUT":
            raise _holds_no_numbers(function, name, array)
        dtype = checked_dtype(function, name, array.dtype)
        # A complex array counts as aligned if its parts are.
        split = dtype.kind == "c" and any(stride % dtype.size for stride in array.strides)
        needs_copy = split or not (array.dtype.isnative and array.flags.aligned)
        read = _clean_like(array) if needs_copy else array
        strides = tuple([stride // dtype.size for stride in read.strides])
        return Description(
            array.shape, strides, array.strides, dtype, array.flags.writeable, needs_copy
        )

    def place(self, function: str, array: Array) -> Place:
        return NumpyPlace(self)

    @functools.cached_property
    def address(self) -> Callable[[Array], int]:  # type: ignore[override]
        """The native function itself. NumPy's own ways take longer than a small sort."""
        address_of: Callable[[Array], int] = runtime.replay().address_of
        return address_of

    def reader(self, kind: type) -> TypeReader:
        if kind is np.ndarray:
            return TypeReader(Form.NUMPY)
        # A time's bytes lack its unit.
        is_scalar = kind in np.ScalarType and np.dtype(kind).kind in "biufc" and kind is not complex
        return TypeReader(Form.SCALAR if is_scalar else Form.UNKNOWN)

    def to_numpy(self, function: str, name: str, array: NDArray[Any]) -> NDArray[Any]:
        return array

    def copy(self, array: NDArray[Any]) -> NDArray[Any]:
        copy = _clean_like(array)
        np.copyto(copy, array)
        return copy

    def written(self, out: NDArray[Any], target: NDArray[Any]) -> None:
        if target is not out:
            np.copyto(out, target)


def _holds_no_numbers(function: str, name: str, array: NDArray[Any]) -> TypeError:
    """NumPy's dtype object does not say what the user passed, so this shows an element."""
    element = next((item for item in array.flat if item is not None), None)
    if name == "labels":
        way_out = NUMBER_THE_LABELS
    elif isinstance(element, numbers.Number):
        way_out = f"convert it, as with np.asarray({name}, float), if that keeps enough digits"
    else:
        way_out = "convert it to bools, numbers, datetime64 or timedelta64"
    example = f"; it holds {type(element).__name__} objects, such as {reprlib.repr(element)}"
    return TypeError(
        f"{function}: {name} has dtype {array.dtype}, which is not supported"
        f"{example if array.size else ''}; {way_out}"
    )


def _clean_like(array: NDArray[Any]) -> NDArray[Any]:
    """Aligned, in the machine's byte order, and with its axes in the same order in memory."""
    return np.empty_like(array, array.dtype.newbyteorder("="))


NUMPY = Numpy()


def library_for(kind: type) -> Library:
    return NUMPY
