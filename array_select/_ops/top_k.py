"""top_k."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import INT64, DType
from .._engine.builder import Builder
from .._engine.operation import PAIR, Operation, Result
from .._engine.requests import Ordering
from .._engine.view import View
from .._shapes import Shaped
from . import arguments, steps
from .rows import Axes, Rows


@dataclass
class TopK(Operation):
    k: int
    axis: int | None
    largest: bool
    by_index: bool = False
    nan_first: bool = False
    index_dtype: DType = INT64

    @classmethod
    def check(
        cls,
        function: str,
        k: Any,
        axis: Any,
        mode: Any,
        sorted: Any,
        nan_position: Any,
        index_dtype: Any,
    ) -> Self:
        return cls(
            function,
            arguments.integer(function, "k", k),
            arguments.axis(function, axis),
            arguments.choice(function, "mode", mode, ("largest", "smallest")) == "largest",
            not arguments.flag(function, "sorted", sorted),
            arguments.nan_first(function, nan_position),
            arguments.index_dtype(function, index_dtype),
        )

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR

    @property
    def gives_scalars(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        axes = Axes.of(self.function, x.shape, self.axis)
        arguments.check_k(self.function, self.k, 0, axes.length)
        arguments.check_indexable(self.function, self.index_dtype, axes.length)
        shape = axes.ordered_shape(self.k)
        return [Result("values", shape, x.dtype), Result("indices", shape, self.index_dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if results[0].size:
            rows = Rows.of(self.function, inputs[0], self.axis)
            values, indices = (rows.shaped(result, self.k) for result in results)
            ordering = Ordering(self.largest, self.nan_first)
            steps.top_k(builder, rows, values, indices, self.by_index, ordering)
