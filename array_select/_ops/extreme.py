"""argmax and its relatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._dtypes import BOOL, DType, to_bits
from .._engine.builder import Builder
from .._engine.operation import PAIR, Result
from .._engine.requests import Ordering, Query, Request
from .._engine.view import View
from .._shapes import Shaped
from . import arguments, steps
from .filtered import Filtered, where_of
from .rows import Axes, Rows


@dataclass
class Extreme(Filtered):
    keepdims: bool
    index_dtype: DType
    largest: bool
    skip_nans: bool = False  # else the first NaN wins
    with_values: bool = False
    default: int | None = None  # the index for a slice with nothing valid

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
        nodata: Any = None,
        default: Any = None,
    ) -> Self:
        index_dtype = arguments.index_dtype(function, index_dtype)
        if default is not None:
            default = arguments.integer(function, "default", default)
            if to_bits(default, index_dtype) is None:
                raise ValueError(
                    f"{function}: default must fit in {index_dtype.name}, but is {default}"
                )
        return cls(
            function,
            arguments.flag(function, "keepdims", keepdims),
            index_dtype,
            largest,
            skip_nans,
            with_values,
            default,
            axis=arguments.axes(function, axis),
            nodata=arguments.nodata(function, nodata),
        )

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR if self.with_values else ("out",)

    @property
    def returns_values(self) -> bool:
        return self.with_values

    @property
    def filters(self) -> bool:
        """Whether it was given anything about missing elements, besides to skip NaNs."""
        return bool(self.beside) or self.nodata is not None or self.default is not None

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x = inputs[0]
        axes = Axes.of(self.function, x.shape, self.axis)
        if axes.length == 0 and self.default is None:
            raise ValueError(
                f"{self.function}: x has shape {x.shape}, so axis={self.axis} is empty"
            )
        arguments.check_indexable(self.function, self.index_dtype, axes.length)
        if self.filters:
            arguments.check_real(f"{self.function} with where, nodata or default", x.dtype)
            self.check_beside(inputs)
            self.nodata_bits(x.dtype)
        shape = axes.reduced_shape(self.keepdims)
        results = [Result("values", shape, x.dtype)] if self.with_values else []
        results.append(Result("indices", shape, self.index_dtype))
        return [*results, Result("empty", shape, BOOL)] if self.reports_empty else results

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        values = rows.shaped(results[0], 1) if self.with_values else None
        indices = rows.shaped(results[self.with_values], 1)
        skips_nans = self.skip_nans and rows.x.dtype.has_nans
        if not rows.length:
            builder.fill(indices, to_bits(self.default or 0, indices.dtype) or 0)
        elif self.beside or self.nodata is not None or (skips_nans and self.default is not None):
            empty = results[-1] if self.reports_empty else None
            self._lower_filtered(builder, inputs, rows, values, indices, empty)
        elif skips_nans:
            self._lower_skipping_nans(builder, rows, indices)
        else:
            steps.extreme(builder, rows, values, indices, Ordering(self.largest, nan_first=True))

    def _lower_filtered(
        self,
        builder: Builder,
        inputs: Sequence[View],
        rows: Rows,
        values: View | None,
        indices: View,
        empty: View | None,
    ) -> None:
        """As the selection of the first rank."""
        request = Request(
            "quantiles",
            rows.x,
            values=values or builder.temporary("extremes", indices.shape, rows.x.dtype),
            indices=indices,
            query=Query(ranks=(0,), skip_missing=self.skip_nans),
            ordering=Ordering(self.largest, nodata=self.nodata_bits(rows.x.dtype)),
            **where_of(self.aligned(inputs, rows.x.shape)),
            empty=empty,
            empty_index=self.default or 0,
        )
        if self.skip_nans and self.default is None:
            refusal = (
                f"{self.function}: x has a slice that is all NaN or masked, or otherwise missing; "
                "pass default"
            )
            steps.quantiles_unless_empty(
                builder, request, rows.placing(indices), refusal, "pass default"
            )
        else:
            builder.launch(request, rows.placing(indices))

    def refuse_nans(self, extremes: NDArray[Any]) -> None:
        """With NaNs last, only a slice of nothing else has one as its extreme."""
        if np.isnan(extremes).any():
            raise ValueError(f"{self.function}: x has a slice that is all NaN")

    def _lower_skipping_nans(self, builder: Builder, rows: Rows, indices: View) -> None:
        """`indices` may be the user's array, so it is written only if no slice is all NaN."""
        extremes = builder.temporary("extremes", indices.shape, rows.x.dtype)
        found = builder.temporary("their indices", indices.shape, indices.dtype)
        steps.extreme(builder, rows, extremes, found, Ordering(self.largest))
        worst = steps.extreme_of_all(builder, extremes, Ordering(nan_first=True))
        builder.wait_for(
            worst, self.refuse_nans, lambda rest, _: rest.copy(found, indices), None, "pass default"
        )
