"""A strided window on one of a Program's buffers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .._dtypes import DType
from .._shapes import Shape, dense_strides


class View(NamedTuple):
    buffer: int  # its number in the Program
    shape: Shape
    strides: Shape  # in elements
    dtype: DType
    offset: int = 0  # in bytes, from the buffer's first element to the view's

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def axes(self) -> Shape:
        return tuple(range(len(self.shape)))

    def is_dense(self) -> bool:
        """Whether it is C-contiguous."""
        return self.size == 0 or all(
            size == 1 or stride == dense
            for size, stride, dense in zip(
                self.shape, self.strides, dense_strides(self.shape), strict=True
            )
        )

    def reshaped(self, shape: Shape) -> "View":
        """For a dense view."""
        return View(self.buffer, shape, dense_strides(shape), self.dtype, self.offset)

    def permuted(self, order: Sequence[int]) -> "View":
        shape, strides = tuple(self.shape[a] for a in order), tuple(self.strides[a] for a in order)
        return self._replace(shape=shape, strides=strides)

    def sliced(self, axis: int, start: int, count: int) -> "View":
        return self._replace(
            shape=(*self.shape[:axis], count, *self.shape[axis + 1 :]),
            offset=self.offset + start * self.strides[axis] * self.dtype.size,
        )

    def broadcast(self, shape: Shape) -> "View":
        """To a shape of the same rank."""
        sizes = zip(self.shape, shape, self.strides, strict=True)
        strides = tuple([stride if own == size else 0 for own, size, stride in sizes])
        return self._replace(shape=shape, strides=strides)

    def with_last_axis(self) -> "View":
        return self._replace(shape=(*self.shape, 1), strides=(*self.strides, 1))
