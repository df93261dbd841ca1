"""An array as rows along some of its axes."""

import math
from typing import NamedTuple

import numpy as np

from .._engine.requests import Placement
from .._engine.view import View
from .._shapes import Shape


class Axes(NamedTuple):
    """The axes that a call reduces or orders. With none, it takes a new last one, of length one."""

    shape: Shape  # as the user gave it
    axes: Shape
    flattened: bool

    @classmethod
    def of(cls, function: str, shape: Shape, axis: int | Shape | None) -> "Axes":
        ndim, count = len(shape), max(len(shape), 1)
        given = range(ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
        for item in given:
            if not -count <= item < count:
                raise np.exceptions.AxisError(item, ndim, function)
        axes = tuple(sorted({item % count for item in given}))
        if len(axes) < len(given):
            raise ValueError(f"{function}: axis must not repeat an axis, but is {axis!r}")
        return cls(shape, axes if axes and ndim else (ndim,), axis is None)

    @property
    def adds_axis(self) -> bool:
        return self.axes[0] == len(self.shape)

    @property
    def length(self) -> int:
        return 1 if self.adds_axis else math.prod([self.shape[a] for a in self.axes])

    def reduced_shape(self, keepdims: bool) -> Shape:
        if keepdims:
            return tuple([1 if a in self.axes else size for a, size in enumerate(self.shape)])
        return tuple([size for a, size in enumerate(self.shape) if a not in self.axes])

    def ordered_shape(self, count: int) -> Shape:
        """The user's shape of `count` results to a row, along one axis or flattened."""
        if self.flattened or (not self.shape and count != 1):
            return (count,)
        return tuple([count if a in self.axes else size for a, size in enumerate(self.shape)])


class Rows(NamedTuple):
    """The results of these rows have the rank of `x`, and lie along the last of `axes`."""

    x: View
    axes: Shape

    @classmethod
    def of(cls, function: str, x: View, axis: int | Shape | None) -> "Rows":
        found = Axes.of(function, x.shape, axis)
        return cls(x.with_last_axis() if found.adds_axis else x, found.axes)

    @property
    def length(self) -> int:
        return math.prod([self.x.shape[a] for a in self.axes])

    def shape(self, count: int) -> Shape:
        """That of `count` results to a row."""
        sizes = [1 if a in self.axes else size for a, size in enumerate(self.x.shape)]
        sizes[self.axes[-1]] = count
        return tuple(sizes)

    def shaped(self, result: View, count: int) -> View:
        """A dense result of any shape, with `count` to a row."""
        return result.reshaped(self.shape(count))

    def placing(self, result: View) -> Placement:
        return Placement(self.axes, result.strides, result.strides[self.axes[-1]])

    def on(self, x: View) -> "Rows":
        """The same axes of an array that differs only along them."""
        return Rows(x, self.axes)
