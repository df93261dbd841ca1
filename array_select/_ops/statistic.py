"""Medians, quantiles and percentiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import FLOAT32, FLOAT64, INT64, DType, to_bits
from .._engine import requests
from .._engine.builder import Builder
from .._engine.operation import PAIR, Operation, Result
from .._engine.requests import Ordering, Placement, Query
from .._engine.view import View
from .._shapes import Shape, Shaped, dense_strides
from . import arguments, steps, times
from .constants import Constant
from .rows import Axes, Rows

PICKING = ("inverted_cdf", "closest_observation", "lower", "higher", "nearest")
# Hyndman and Fan's alpha and beta.
PLOTTING = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (0.5, 0.5),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
METHODS = ("linear", "midpoint", "averaged_inverted_cdf", *PICKING, *PLOTTING)
MEDIAN_METHODS = ("linear", "lower", "higher")


@dataclass
class Statistic(Operation):
    q: tuple[float, ...]  # from 0 to `scale`
    q_shape: Shape = ()
    axis: int | Shape | None = None
    keepdims: bool = False
    method: str = "linear"
    skip_nans: bool = False
    nodata: float | Constant | None = None  # the Constant is a time
    return_indices: bool = False
    scale: int = 1

    @classmethod
    def check_median(
        cls,
        function: str,
        axis: Any,
        keepdims: Any,
        method: Any,
        return_indices: Any,
        *,
        skip_nans: bool,
        nodata: Any = None,
    ) -> Self:
        method = arguments.choice(function, "method", method, MEDIAN_METHODS)
        return_indices = arguments.flag(function, "return_indices", return_indices)
        if return_indices and method == "linear":
            raise ValueError(
                f"{function}: return_indices needs method 'lower' or 'higher', not 'linear'"
            )
        return cls(
            function,
            (0.5,),
            (),
            arguments.axes(function, axis),
            arguments.flag(function, "keepdims", keepdims),
            method,
            skip_nans,
            arguments.nodata(function, nodata),
            return_indices,
        )

    @classmethod
    def check_quantile(
        cls,
        function: str,
        q: Any,
        axis: Any,
        keepdims: Any,
        method: Any,
        *,
        scale: int,
        skip_nans: bool,
        nodata: Any = None,
    ) -> Self:
        return cls(
            function,
            *arguments.probabilities(function, q, scale),
            arguments.axes(function, axis),
            arguments.flag(function, "keepdims", keepdims),
            arguments.choice(function, "method", method, METHODS),
            skip_nans,
            arguments.nodata(function, nodata),
            scale=scale,
        )

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR if self.return_indices else ("out",)

    @property
    def picks(self) -> bool:
        """Whether each result is an element, and not interpolated."""
        return self.method in PICKING

    def nodata_bits(self, dtype: DType) -> int | None:
        if self.nodata is None:
            return None
        if isinstance(self.nodata, Constant):
            return times.bits_in(self.function, "nodata", self.nodata.array(), dtype)
        bits = to_bits(self.nodata, dtype)
        if bits is None:
            raise ValueError(
                f"{self.function}: nodata must fit in {dtype.name}, but is {self.nodata!r}"
            )
        return bits if self.nodata == self.nodata else None  # NaNs are skipped anyway

    def query(self, first: int, count: int) -> Query:
        """For some of the quantiles."""
        method = "plotting" if self.method in PLOTTING else self.method
        q, (alpha, beta) = self.q[first : first + count], PLOTTING.get(self.method, (0, 1))
        return Query(method, (), q, self.skip_nans, self.scale, alpha, beta)

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        arguments.check_real(self.function, x.dtype)
        axes = Axes.of(self.function, x.shape, self.axis)
        nodata = self.nodata_bits(x.dtype)
        shape = self.q_shape + axes.reduced_shape(self.keepdims)
        keeps_dtype = self.picks or x.dtype.has_nans
        dtype = x.dtype if keeps_dtype else FLOAT64 if has_float64 else FLOAT32
        if axes.length == 0 and 0 not in shape and not dtype.has_nans and nodata is None:
            raise ValueError(
                f"{self.function}: x has shape {x.shape}, and an empty slice has no {dtype.name} "
                f"result; pass nodata to a function that skips NaNs, or interpolate"
            )
        values = Result("values", shape, dtype)
        return [values, Result("indices", shape, INT64)] if self.return_indices else [values]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        values, indices = results[0], results[1] if self.return_indices else None
        if not values.size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        nodata = self.nodata_bits(rows.x.dtype)
        if rows.length:
            self._lower_selection(builder, rows, Ordering(nodata=nodata), values, indices)
            return
        missing = to_bits(math.nan, values.dtype) if values.dtype.has_nans else nodata
        assert missing is not None  # `infer` has seen to that
        builder.fill(values, missing)
        if indices is not None:
            builder.fill(indices, 0)

    def _lower_selection(
        self, builder: Builder, rows: Rows, ordering: Ordering, values: View, indices: View | None
    ) -> None:
        # The dimensions of q come first, so a row's results lie far apart.
        count = len(self.q)
        placement = Placement(rows.axes, dense_strides(rows.shape(1)), values.size // count)
        query = self.query(0, count)
        request = requests.Select(rows.x, values, indices, query, ordering)
        if count > 1 and builder.loses_to_sort(request, placement):
            ordered = builder.temporary("sorted", rows.shape(rows.length), rows.x.dtype)
            steps.sort(builder, rows, ordered, ordering)
            request = requests.SelectSorted(ordered, values, indices, query, ordering)
        builder.launch(request, placement)
