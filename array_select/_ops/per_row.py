"""Arguments that have one value for each row."""

import math
from typing import Any, NamedTuple

from .._engine.view import View
from .._libraries import kinds, to_host
from .._results import Array
from .._shapes import Shape, Shaped
from .rows import Axes, Rows


class _Wanted(NamedTuple):
    dtype_kinds: str
    described: str
    least: float
    greatest: float
    rule: str


_WANTED = {
    "k": _Wanted("iu", "integers", -1, math.inf, "must be positive, or 0 or -1 for no limit"),
    "p": _Wanted("iuf", "real numbers", 0, 1, "must be from 0 to 1"),
    "lengths": _Wanted("iu", "integers", 0, math.inf, "must not be negative"),
}


def axes_of(shape: Shape, axes: Axes) -> Shape:
    """The axis of `x` for each dimension. One with fewer dimensions lacks the row's own."""
    rank = len(axes.shape)
    along = [a for a in range(rank) if len(shape) >= rank or a not in axes.axes]
    return tuple(along[max(len(along) - len(shape), 0) :])


def at_rank_of_x(shape: Shape, axes: Axes) -> Shape:
    """Its shape with the dimensions of `x`."""
    sizes = dict(zip(axes_of(shape, axes), shape, strict=True))
    return tuple([sizes.get(axis, 1) for axis in range(len(axes.shape))])


def check(function: str, name: str, given: Shaped, axes: Axes) -> None:
    wanted = _WANTED[name]
    if given.dtype.kind not in wanted.dtype_kinds:
        raise TypeError(
            f"{function}: {name} must hold {wanted.described}, but has dtype {given.dtype.name}"
        )
    rows = axes.reduced_shape(keepdims=len(given.shape) == len(axes.shape))
    pairs = zip(given.shape[::-1], rows[::-1], strict=False)
    if len(given.shape) > len(rows) or any(own != size and own != 1 for own, size in pairs):
        raise ValueError(
            f"{function}: {name} must have one value for each row, and so broadcast to "
            f"{axes.reduced_shape(False)}, but has shape {given.shape}"
        )


def check_value(function: str, name: str, value: Any, verb: str = "is") -> None:
    wanted = _WANTED[name]
    if not wanted.least <= value <= wanted.greatest:
        raise ValueError(f"{function}: {name} {wanted.rule}, but {verb} {value}")


def check_values(function: str, name: str, array: Array) -> None:
    """Of an array on the host. On a device the kernels clamp them, since a check would wait."""
    values = to_host(function, name, array.detach() if kinds.is_torch(type(array)) else array)
    for end in (values.min(), values.max()) if values.size else ():  # both are NaN if any value is
        check_value(function, name, end, "has")


def spread(given: View, rows: Rows) -> View:
    """With the shape of the rows, along which it stays the same."""
    shape, strides = rows.x.shape, [0] * len(rows.x.shape)
    axes = axes_of(given.shape, Axes(shape, rows.axes, flattened=False))
    for axis, size, stride in zip(axes, given.shape, given.strides, strict=True):
        strides[axis] = 0 if size == 1 else stride
    return given._replace(shape=shape, strides=tuple(strides))
