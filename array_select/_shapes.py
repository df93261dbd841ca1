"""Shapes and strides, apart from any memory."""

from typing import NamedTuple

from ._dtypes import DType

Shape = tuple[int, ...]


class Shaped(NamedTuple):
    """All of an array that decides the shapes and dtypes of results."""

    shape: Shape
    dtype: DType


def dense_strides(shape: Shape) -> Shape:
    """Those of C order, in elements."""
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(step)
        step *= size
    return tuple(strides[::-1])
