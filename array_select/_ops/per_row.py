"""Arguments that have one value for each row."""

from .._engine.view import View
from .._shapes import Shape, Shaped
from .rows import Axes, Rows

INTEGERS, NUMBERS = ("iu", "integers"), ("iuf", "real numbers")


def at_rank_of_x(shape: Shape, axes: Axes) -> Shape:
    """Its shape with the dimensions of `x`. Unless it has them all, it lacks the row's own."""
    rank = len(axes.shape)
    if len(shape) >= rank:
        return shape
    sizes = iter((1,) * (len(axes.reduced_shape(False)) - len(shape)) + tuple(shape))
    return tuple([1 if axis in axes.axes else next(sizes) for axis in range(rank)])


def check(function: str, name: str, given: Shaped, axes: Axes, wanted: tuple[str, str]) -> None:
    kinds, described = wanted
    if given.dtype.kind not in kinds:
        raise TypeError(
            f"{function}: {name} must hold {described}, but has dtype {given.dtype.name}"
        )
    rows = axes.reduced_shape(keepdims=len(given.shape) == len(axes.shape))
    pairs = zip(given.shape[::-1], rows[::-1], strict=False)
    if len(given.shape) > len(rows) or any(own != size and own != 1 for own, size in pairs):
        raise ValueError(
            f"{function}: {name} must have one value for each row, and so broadcast to "
            f"{axes.reduced_shape(False)}, but has shape {given.shape}"
        )


def spread(given: View, rows: Rows) -> View:
    """With the shape of the rows, along which it stays the same."""
    shape, strides = rows.x.shape, [0] * len(rows.x.shape)
    axes = [a for a in rows.x.axes if len(given.shape) == len(shape) or a not in rows.axes]
    for axis, size, stride in zip(axes[::-1], given.shape[::-1], given.strides[::-1], strict=False):
        strides[axis] = 0 if size == 1 else stride
    return given._replace(shape=shape, strides=tuple(strides))
