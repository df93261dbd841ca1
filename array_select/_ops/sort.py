"""sort and argsort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import DType
from .._engine.builder import Builder
from .._engine.operation import PAIR, Operation, Result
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
    with_values: bool = False  # as well as the indices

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
        with_values: bool = False,
    ) -> Self:
        arguments.flag(function, "stable", stable)
        arguments.sort_kind(function, kind)
        return cls(
            function,
            arguments.axis(function, axis),
            arguments.flag(function, "descending", descending),
            arguments.nan_first(function, nan_position),
            index_dtype,
            with_values,
        )

    @property
    def returns_values(self) -> bool:
        return self.index_dtype is None or self.with_values

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR if self.with_values else ("out",)

    @property
    def gives_scalars(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        axes = Axes.of(self.function, x.shape, self.axis)
        shape = axes.ordered_shape(axes.length)
        results = [Result("values", shape, x.dtype)] if self.returns_values else []
        if self.index_dtype is not None:
            arguments.check_indexable(self.function, self.index_dtype, axes.length)
            results.append(Result("indices", shape, self.index_dtype))
        return results

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        ordering = Ordering(self.descending, self.nan_first)
        first, *others = (rows.shaped(result, rows.length) for result in results)
        if self.with_values:
            steps.sort_into(builder, rows, first, others[0], ordering)
        elif self.index_dtype is None:
            steps.sort(builder, rows, first, ordering)
        else:
            steps.argsort(builder, rows, first, ordering)
