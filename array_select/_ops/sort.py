"""sort and argsort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import DType
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import Ordering
from .._engine.view import View
from .._shapes import Shaped
from . import arguments, steps
from .rows import Axes, Rows


@dataclass
class Sort(Operation):
    axis: int | None
    descending: bool = False
    nan_first: bool = False
    index_dtype: DType | None = None  # with one, the result is the indices

    @classmethod
    def check(
        cls,
        function: str,
        axis: Any,
        descending: Any,
        stable: Any,
        nan_position: Any,
        kind: Any,
        index_dtype: DType | None = None,
    ) -> Self:
        arguments.flag(function, "stable", stable)
        arguments.sort_kind(function, kind)
        return cls(
            function,
            arguments.axis(function, axis),
            arguments.flag(function, "descending", descending),
            arguments.nan_first(function, nan_position),
            index_dtype,
        )

    @property
    def returns_values(self) -> bool:
        return self.index_dtype is None

    @property
    def gives_scalars(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        axes = Axes.of(self.function, x.shape, self.axis)
        shape = axes.ordered_shape(axes.length)
        if self.index_dtype is None:
            return [Result("values", shape, x.dtype)]
        arguments.check_indexable(self.function, self.index_dtype, axes.length)
        return [Result("indices", shape, self.index_dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if results[0].size:
            rows = Rows.of(self.function, inputs[0], self.axis)
            step = steps.sort if self.index_dtype is None else steps.argsort
            ordering = Ordering(self.descending, self.nan_first)
            step(builder, rows, rows.shaped(results[0], rows.length), ordering)
