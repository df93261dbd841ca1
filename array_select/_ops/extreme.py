"""argmax and its relatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._dtypes import INT64, DType
from .._engine.builder import Builder
from .._engine.operation import PAIR, Operation, Result
from .._engine.requests import Ordering
from .._engine.view import View
from .._shapes import Shape, Shaped
from . import arguments, steps
from .rows import Axes, Rows


@dataclass
class Extreme(Operation):
    axis: int | Shape | None
    keepdims: bool
    index_dtype: DType
    largest: bool
    skip_nans: bool = False  # else the first NaN wins
    with_values: bool = False

    @classmethod
    def check(
        cls,
        function: str,
        axis: Any,
        keepdims: Any,
        index_dtype: Any,
        *,
        largest: bool,
        skip_nans: bool = False,
        with_values: bool = False,
    ) -> Self:
        return cls(
            function,
            arguments.axes(function, axis),
            arguments.flag(function, "keepdims", keepdims),
            arguments.index_dtype(function, index_dtype),
            largest,
            skip_nans,
            with_values,
        )

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR if self.with_values else ("out",)

    @property
    def returns_values(self) -> bool:
        return self.with_values

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        axes = Axes.of(self.function, x.shape, self.axis)
        if axes.length == 0:
            raise ValueError(
                f"{self.function}: x has shape {x.shape}, so axis={self.axis} is empty"
            )
        arguments.check_indexable(self.function, self.index_dtype, axes.length)
        shape = axes.reduced_shape(self.keepdims)
        indices = Result("indices", shape, self.index_dtype)
        return [Result("values", shape, x.dtype), indices] if self.with_values else [indices]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        values = rows.shaped(results[0], 1) if self.with_values else None
        indices = rows.shaped(results[-1], 1)
        if self.skip_nans and rows.x.dtype.has_nans:
            self._lower_skipping_nans(builder, rows, indices)
        else:
            steps.extreme(builder, rows, values, indices, Ordering(self.largest, nan_first=True))

    def refuse_nans(self, extremes: NDArray[Any]) -> None:
        """With NaNs last, only a slice of nothing else has one as its extreme."""
        if np.isnan(extremes).any():
            raise ValueError(f"{self.function}: x has a slice that is all NaN")

    def _lower_skipping_nans(self, builder: Builder, rows: Rows, indices: View) -> None:
        """`indices` may be the user's array, so it is written only if no slice is all NaN."""
        extremes = builder.temporary("extremes", indices.shape, rows.x.dtype)
        found = builder.temporary("their indices", indices.shape, indices.dtype)
        steps.extreme(builder, rows, extremes, found, Ordering(self.largest))

        worst = builder.temporary("any NaN among them", (1,), rows.x.dtype)
        everything = Rows(extremes.reshaped((extremes.size,)), (0,))
        unused = builder.temporary("its index", (1,), INT64)
        steps.extreme(builder, everything, worst, unused, Ordering(nan_first=True))
        builder.wait_for(worst, self.refuse_nans, lambda rest, _: rest.copy(found, indices), None)
