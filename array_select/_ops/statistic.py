"""Medians, quantiles and percentiles."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import BOOL, FLOAT32, FLOAT64, INT64, DType, to_bits
from .._engine.builder import Builder
from .._engine.operation import PAIR, Result
from .._engine.requests import Ordering, Placement, Query, Request
from .._engine.view import View
from .._shapes import Shape, Shaped, dense_strides
from . import arguments, steps
from .filtered import Filtered, where_of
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
WEIGHTED_METHODS = ("inverted_cdf", "averaged_inverted_cdf")
# The native methods that pick the two elements between which another interpolates.
ENDS = {
    "linear": ("lower", "higher"),
    "midpoint": ("lower", "higher"),
    "averaged_inverted_cdf": ("inverted_cdf", "above_cdf"),
    **dict.fromkeys(PLOTTING, ("below_plotting", "inverted_cdf")),
}


@dataclass
class Statistic(Filtered):
    q: tuple[float, ...]  # from 0 to `scale`
    q_shape: Shape = ()
    keepdims: bool = False
    method: str = "linear"
    skip_nans: bool = False
    return_indices: bool = False
    scale: int = 1
    dtype: DType | None = None  # of an interpolated result of integers
    picks_by: str | None = None  # one of the method's ENDS, in its place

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
        dtype: Any = None,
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
            arguments.flag(function, "keepdims", keepdims),
            method,
            skip_nans,
            return_indices,
            dtype=None if dtype is None else arguments.result_dtype(function, dtype),
            axis=arguments.axes(function, axis),
            nodata=arguments.nodata(function, nodata),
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
        dtype: Any = None,
        is_weighted: bool = False,
    ) -> Self:
        if is_weighted:
            arguments.choice(function, "with weights, method", method, WEIGHTED_METHODS)
        return cls(
            function,
            *arguments.probabilities(function, q, scale),
            arguments.flag(function, "keepdims", keepdims),
            arguments.choice(function, "method", method, METHODS),
            skip_nans,
            scale=scale,
            dtype=None if dtype is None else arguments.result_dtype(function, dtype),
            axis=arguments.axes(function, axis),
            nodata=arguments.nodata(function, nodata),
        )

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR if self.return_indices else ("out",)

    @property
    def picks(self) -> bool:
        """Whether each result is an element, and not interpolated."""
        return self.method in PICKING or self.picks_by is not None

    def end(self, upper: bool) -> Self:
        """The pick, with its index, of one of the two elements that each result lies between."""
        picks_by = None if self.picks else ENDS[self.method][upper]
        return dataclasses.replace(self, picks_by=picks_by, return_indices=True)

    def query(self, first: int, count: int) -> Query:
        """For some of the quantiles."""
        method = self.picks_by or ("plotting" if self.method in PLOTTING else self.method)
        q, (alpha, beta) = self.q[first : first + count], PLOTTING.get(self.method, (0, 1))
        return Query(method, (), q, self.skip_nans, self.scale, alpha, beta)

    def result_dtype(self, dtype: DType, has_float64: bool) -> DType:
        if self.picks or dtype.has_nans:
            if self.dtype not in (None, dtype):
                raise ValueError(
                    f"{self.function}: dtype is for an interpolated result of integers, but method "
                    f"{self.method!r} keeps the dtype of x, {dtype.name}; convert x or the result"
                )
            return dtype
        if self.dtype is FLOAT64 and not has_float64:
            raise ValueError(f"{self.function}: dtype is float64, which the device does not have")
        return self.dtype or (FLOAT64 if has_float64 else FLOAT32)

    def missing_bits(self, x_dtype: DType, dtype: DType) -> int | None:
        """What an empty slice gives in a result of `dtype`. None if that has no such value."""
        return to_bits(math.nan, dtype) if dtype.has_nans else self.nodata_bits(x_dtype)

    def _no_result(self, problem: str, dtype: DType) -> str:
        return (
            f"{self.function}: {problem}, and an empty slice has no {dtype.name} result; "
            "pass nodata to a function that skips NaNs, or interpolate"
        )

    def check_has_results(self, x: Shaped, axes: Axes, shape: Shape, dtype: DType) -> None:
        """Refuse a `nodata` that does not fit, and slices of no elements that have no result."""
        can_be_missing = self.nodata_bits(x.dtype) is not None or dtype.has_nans
        if axes.length == 0 and 0 not in shape and not (can_be_missing or self.reports_empty):
            raise ValueError(self._no_result(f"x has shape {x.shape}", dtype))

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x = inputs[0]
        arguments.check_real(self.function, x.dtype)
        axes = Axes.of(self.function, x.shape, self.axis)
        self.check_beside(inputs)
        reduced = axes.reduced_shape(self.keepdims)
        shape, dtype = self.q_shape + reduced, self.result_dtype(x.dtype, has_float64)
        self.check_has_results(x, axes, shape, dtype)
        return self.results_of(shape, reduced, dtype)

    def results_of(self, shape: Shape, reduced: Shape, dtype: DType) -> list[Result]:
        """`reduced` is the shape of one quantile's values."""
        results = [Result("values", shape, dtype)]
        if self.return_indices:
            results.append(Result("indices", shape, INT64))
        return [*results, Result("empty", reduced, BOOL)] if self.reports_empty else results

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        values, indices = results[0], results[1] if self.return_indices else None
        empty = results[-1] if self.reports_empty else None
        if not values.size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        if not rows.length:
            self.lower_empty(builder, rows.x.dtype, values, indices, empty)
            return

        # The dimensions of q come first, so a row's results lie far apart.
        count = len(self.q)
        placement = Placement(rows.axes, dense_strides(rows.shape(1)), values.size // count)
        ordering = Ordering(nodata=self.nodata_bits(rows.x.dtype))
        query = self.query(0, count)
        request = Request(
            "select", rows.x, values=values, indices=indices, query=query, ordering=ordering
        )
        if self.beside:
            views = self.aligned(inputs, rows.x.shape)
            request = request.replaced(
                operation="quantiles", weights=views.get("weights"), empty=empty, **where_of(views)
            )
            if "weights" in views and builder.is_synchronous:
                request.refuses_bad_weights = True
                request.values = builder.guarding("values", values)
                request.indices = indices and builder.guarding("indices", indices)
            self.launch(builder, request, placement)
        elif count > 1 and builder.loses_to_sort(request, placement):
            steps.select_by_sorting(builder, rows, request, placement)
        else:
            builder.launch(request, placement)

    def lower_empty(
        self, builder: Builder, dtype: DType, values: View, indices: View | None, empty: View | None
    ) -> None:
        """For slices of no elements."""
        missing = self.missing_bits(dtype, values.dtype)
        builder.fill(values, missing or 0)
        if indices is not None:
            builder.fill(indices, 0)
        if empty is not None:
            builder.fill(empty, 1)

    def launch(self, builder: Builder, request: Request, placement: Placement) -> None:
        """Only the data can tell whether a slice is empty. If its result could not, that waits."""
        dtype = request.values.dtype
        if self.reports_empty or self.missing_bits(request.x.dtype, dtype) is not None:
            builder.launch(request, placement)
        else:
            refusal = self._no_result("a slice or group has nothing valid", dtype)
            way_round = "pass nodata to a function that skips NaNs, or a method that interpolates"
            steps.quantiles_unless_empty(builder, request, placement, refusal, way_round)
