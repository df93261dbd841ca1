"""kthvalue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import DType
from .._engine.builder import Builder
from .._engine.operation import PAIR, Operation, Result
from .._engine.view import View
from .._shapes import Shaped
from . import arguments, steps
from .rows import Axes, Rows


@dataclass
class KthValue(Operation):
    k: int
    axis: int | None
    keepdims: bool
    index_dtype: DType

    @classmethod
    def check(cls, function: str, k: Any, axis: Any, keepdims: Any, index_dtype: Any) -> Self:
        return cls(
            function,
            arguments.count(function, "k", k),
            arguments.axis(function, axis),
            arguments.flag(function, "keepdims", keepdims),
            arguments.index_dtype(function, index_dtype),
        )

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        arguments.check_real(self.function, x.dtype)
        axes = Axes.of(self.function, x.shape, self.axis)
        arguments.check_k(self.function, self.k, 1, axes.length)
        arguments.check_indexable(self.function, self.index_dtype, axes.length)
        shape = axes.reduced_shape(self.keepdims)
        return [Result("values", shape, x.dtype), Result("indices", shape, self.index_dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if results[0].size:
            rows = Rows.of(self.function, inputs[0], self.axis)
            values, indices = (rows.shaped(result, 1) for result in results)
            steps.select_ranks(builder, rows, (self.k - 1,), values, indices)
