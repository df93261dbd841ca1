"""Checks of arguments. Each error names the function, the argument and the value."""

import math
import operator
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _dtypes, _places
from ._dtypes import INT32, INT64, DType
from ._view import Shape, View


def integer(function: str, name: str, value: Any) -> int:
    if type(value) is int:
        return value
    number = _places.to_host(function, name, value) if hasattr(value, "shape") else value
    try:
        if not isinstance(number, bool):
            return operator.index(number)
    except TypeError:
        pass
    raise TypeError(f"{function}: {name} must be an integer, but is {value!r}")


def flag(function: str, name: str, value: Any) -> bool:
    if value is True or value is False:
        return value
    if value is None or isinstance(value, int | np.bool_ | np.integer):
        return bool(value)
    raise ValueError(f"{function}: {name} must be True or False, but is {value!r}")


def choice(function: str, name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        listed = ", ".join(repr(option) for option in allowed)
        raise ValueError(f"{function}: {name} must be one of {listed}, but is {value!r}")
    return value


def nan_first(function: str, nan_position: Any) -> bool:
    return choice(function, "nan_position", nan_position, ("last", "first")) == "first"


def index_dtype(function: str, value: Any, length: int) -> DType:
    if value is None:
        return INT64
    try:
        dtype = _dtypes.lookup(value if type(value).__module__ == "torch" else np.dtype(value))
    except (TypeError, ValueError, SyntaxError):
        dtype = None
    if dtype is not INT32 and dtype is not INT64:
        raise ValueError(f"{function}: index_dtype must be int32 or int64, but is {value!r}")
    if dtype is INT32 and length > 2**31:
        raise ValueError(f"{function}: index_dtype int32 cannot index an axis of length {length}")
    return dtype


def probabilities(function: str, q: Any, scale: int) -> NDArray[np.float64]:
    """`q`, from 0 to `scale`, as float64 from 0 to 1."""
    given = _places.to_host(function, "q", q)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{function}: q must be real numbers, but is {q!r}")
    with np.errstate(invalid="ignore"):  # a signalling NaN gets the error below, not a warning
        values = given.astype(np.float64)
    outside = ~((values >= 0) & (values <= scale))
    if outside.any():
        raise ValueError(f"{function}: q must be from 0 to {scale}, but has {values[outside][0]}")
    return np.asarray(np.abs(values) / scale)


def nodata_bits(function: str, nodata: Any, dtype: DType) -> int | None:
    if nodata is None:
        return None
    value = nodata
    if hasattr(nodata, "shape"):
        array = _places.to_host(function, "nodata", nodata)
        value = array.item() if array.size == 1 else None
    if not isinstance(value, int | float):
        raise TypeError(f"{function}: nodata must be a real number, but is {nodata!r}")
    bits = _dtypes.to_bits(value, dtype)
    if bits is None:
        raise ValueError(f"{function}: nodata must fit in {dtype.name}, but is {nodata!r}")
    return None if value != value else bits


class Axes(NamedTuple):
    """An array as rows. `x` has gained an axis of length one if there was none to reduce."""

    x: View
    axes: Shape
    length: int
    shape: Shape  # as the user gave it
    flattened: bool

    def reduced_shape(self, keepdims: bool) -> Shape:
        if keepdims:
            return tuple(1 if a in self.axes else size for a, size in enumerate(self.shape))
        return tuple([size for a, size in enumerate(self.shape) if a not in self.axes])

    def ordered_shape(self, count: int) -> Shape:
        """The user's shape of `count` results to a row."""
        if self.flattened or (not self.shape and count != 1):
            return (count,)
        return self.row_shape(count)[: len(self.shape)]

    def row_shape(self, count: int) -> Shape:
        """The shape that `Call.launch` wants of `count` results to a row."""
        shape = list(self.x.shape)
        for axis in self.axes:
            shape[axis] = 1
        shape[self.axes[-1]] = count
        return tuple(shape)

    def on(self, x: View) -> "Axes":
        """The same axes of an array that differs only along them."""
        return self._replace(x=x, length=math.prod(x.shape[a] for a in self.axes))


def axes_of(function: str, x: View, axis: Any, several: bool = False) -> Axes:
    ndim = len(x.shape)
    if axis is None:
        axes = x.axes
    elif several and isinstance(axis, tuple | list):
        axes = tuple(sorted(_axis(function, item, ndim) for item in axis))
        if len(set(axes)) < len(axes):
            raise ValueError(f"{function}: axis must not repeat an axis, but is {axis!r}")
    else:
        axes = (_axis(function, axis, ndim),)
    if not axes or not ndim:
        return Axes(x.with_last_axis(), (ndim,), 1, x.shape, axis is None)
    return Axes(x, axes, math.prod([x.shape[a] for a in axes]), x.shape, axis is None)


def _axis(function: str, value: Any, ndim: int) -> int:
    axis, count = integer(function, "axis", value), max(ndim, 1)
    if not -count <= axis < count:
        raise np.exceptions.AxisError(axis, ndim, function)
    return axis % count
