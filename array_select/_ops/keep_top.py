"""keep_top."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from .._dtypes import DType, to_bits
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import Ordering, Request
from .._engine.view import View
from .._results import Array
from .._shapes import Shape, Shaped
from . import arguments, per_row, steps
from .constants import Constant
from .rows import Axes, Rows

IN_PLACE_DIMENSIONS = 5  # a row's, and as many as src_cpp/core/layout.hpp allows beside it
_NUMBERS = (type(None), float, int)


def _is_array(value: Any) -> bool:
    """One on the host that has no dimensions counts as a number, so that it suits every device."""
    if type(value) in _NUMBERS:
        return False
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim > 0
    return arguments.is_array(value) or isinstance(value, list | tuple)


def _count(function: str, k: Any) -> int:
    count = arguments.count(function, "k", k)
    per_row.check_value(function, "k", count)
    return count


def _share(function: str, p: Any) -> float:
    share = p if type(p) in (float, Fraction) else arguments.element(function, "p", p)
    if isinstance(share, Constant):
        raise ValueError(f"{function}: p must be from 0 to 1, but is {p!r}")
    per_row.check_value(function, "p", share)
    return float(share)


@dataclass
class KeepTop(Operation):
    axis: int | None
    count: int | None  # k and p, where they are numbers
    share: float | None
    per_row: tuple[str, ...]  # those of them that are arrays, which follow `x` as inputs
    fill: float
    fill_sign: float

    @classmethod
    def check(
        cls, function: str, x: Any, k: Any, p: Any, axis: Any, fill: Any
    ) -> tuple[Self, tuple[Any, ...]]:
        arrays = {name: value for name, value in (("k", k), ("p", p)) if _is_array(value)}
        number = arguments.element(function, "fill", fill)
        if isinstance(number, Constant):
            raise TypeError(f"{function}: fill must be a real number, but is {fill!r}")
        operation = cls(
            function,
            arguments.axis(function, axis),
            None if k is None or "k" in arrays else _count(function, k),
            None if p is None or "p" in arrays else _share(function, p),
            tuple(arrays),
            number,
            arguments.sign_of_zero(number),
        )
        return operation, (x, *arrays.values())

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x", *self.per_row)

    @property
    def gives_scalars(self) -> bool:
        return False

    @property
    def works_in_place(self) -> bool:
        return True

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Shape:
        return per_row.axes_of(shape, Axes.of(self.function, x_shape, self.axis))

    def check_values(self, others: Sequence[Array]) -> None:
        for name, array in zip(self.per_row, others, strict=True):
            per_row.check_values(self.function, name, array)

    def _fill_bits(self, dtype: DType) -> int:
        bits = to_bits(self.fill, dtype)
        if bits is None:
            raise ValueError(
                f"{self.function}: fill must fit in {dtype.name}, but is {self.fill!r}"
            )
        return bits

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x = inputs[0]
        if x.dtype.kind != "f":
            raise TypeError(f"{self.function}: x must hold floats, but has dtype {x.dtype.name}")
        self._fill_bits(x.dtype)
        axes = Axes.of(self.function, x.shape, self.axis)
        for name, given in zip(self.per_row, inputs[1:], strict=True):
            per_row.check(self.function, name, given, axes)
        return [Result("values", x.shape, x.dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        (values,) = results
        if not values.size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        if len(rows.axes) > 1 or not 0 < len(values.shape) <= IN_PLACE_DIMENSIONS:
            values = rows.shaped(builder.writing_to("values", values), rows.length)
        if self._is_a_top_k(builder, rows):
            self._lower_top_k(builder, rows, values)
            return
        arrays = {
            name: per_row.spread(view, rows)
            for name, view in zip(self.per_row, inputs[1:], strict=True)
        }
        count = None if self.count is None else min(self.count, 2**62)
        request = Request(
            "keep_top",
            rows.x,
            values=values,
            counts=arrays.get("k"),
            shares=arrays.get("p"),
            count=count,
            share=self.share,
            fill=self._fill_bits(values.dtype),
        )
        builder.launch(request, rows.placing(values))

    def _is_a_top_k(self, builder: Builder, rows: Rows) -> bool:
        """Whether few elements stay, and it is known how many. Then one read finds them."""
        if self.count is None or self.share is not None or self.per_row:
            return False
        return (
            rows.length >= builder.tuning("keep_by_top_k_length")
            and 0 < self.count <= builder.tuning("keep_by_top_k_count")
            and self.count * builder.tuning("keep_by_top_k_ratio") <= rows.length
            and rows.x.strides[rows.axes[-1]] == 1
        )

    def _lower_top_k(self, builder: Builder, rows: Rows, values: View) -> None:
        assert self.count is not None
        kept = builder.temporary("kept", rows.shape(self.count), values.dtype)
        indices = builder.temporary("their indices", kept.shape, steps.narrow_indices(rows))
        by_index = self.count > builder.tuning("tournament_count")  # whichever takes no more work
        steps.top_k(builder, rows, kept, indices, by_index, Ordering(descending=True))
        bits = self._fill_bits(values.dtype)
        request = Request(
            "fill_around", values, kept=kept, indices=indices, count=self.count, bits=bits
        )
        builder.launch(request, rows.on(values).placing(kept))
