"""The work behind medians, quantiles and percentiles."""

import math
from typing import Any, NamedTuple

from . import _arguments, _steps
from ._arguments import Axes
from ._call import Call
from ._dtypes import FLOAT32, FLOAT64, INT64, DType, to_bits
from ._results import Array, ValuesIndices
from ._view import Shape, View, dense_strides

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


class Statistic(NamedTuple):
    """What is asked, apart from the array."""

    function: str
    q: tuple[float, ...]
    q_shape: Shape
    axis: Any
    keepdims: bool
    method: str
    skip_nans: bool
    nodata: Any = None
    return_indices: bool = False

    def options(self, first: int, count: int) -> dict[str, Any]:
        """The request's fields for some of the quantiles."""
        q = self.q[first : first + count]
        plotting = self.method in PLOTTING
        alpha, beta = PLOTTING.get(self.method, (0, 1))
        return {
            "method": "plotting" if plotting else self.method,
            "quantiles": q,
            "shifts": tuple([alpha + p * (1 - alpha - beta) for p in q]),
            "skip_missing": self.skip_nans,
        }


def _result_dtype(call: Call, method: str) -> DType:
    if method in PICKING or call.x.dtype.kind == "f":
        return call.x.dtype
    return FLOAT64 if call.facts.has_float64 else FLOAT32


def compute(statistic: Statistic, x: Array, out: Any) -> Any:
    function = statistic.function
    call = Call(function, x)
    call.require_real()
    call.returns_values()
    rows = _arguments.axes_of(function, call.x, statistic.axis, several=True)
    nodata = _arguments.nodata_bits(function, statistic.nodata, call.x.dtype)
    shape = statistic.q_shape + rows.reduced_shape(statistic.keepdims)
    dtype = _result_dtype(call, statistic.method)
    if statistic.return_indices:
        values, indices = call.result_pair(shape, dtype, INT64, out)
    else:
        values, indices = call.result(shape, dtype, out), None

    if values.size and rows.length:
        _select(call, statistic, rows, nodata, values, indices)
    elif values.size:
        bits = to_bits(math.nan, dtype) if dtype.kind == "f" else nodata
        if bits is None:
            raise ValueError(
                f"{function}: x has shape {call.x.shape}, and an empty slice has no {dtype.name} "
                f"result; pass nodata to a function that skips NaNs, or interpolate"
            )
        call.fill(values, bits)
        if indices:
            call.fill(indices, 0)
    if indices:
        return ValuesIndices(*call.finish(values, indices, scalar=True))
    return call.finish(values, scalar=True)[0]


def _select(
    call: Call,
    statistic: Statistic,
    rows: Axes,
    nodata: int | None,
    values: View,
    indices: View | None,
) -> None:
    count, operation = len(statistic.q), "select"
    if count > _steps.MAX_TARGETS and count > call.tuning("sort_quantiles"):
        ordered = call.temporary(rows.row_shape(rows.length), rows.x.dtype)
        _steps.sort(call, rows, ordered, nodata=nodata)
        rows, operation = rows.on(ordered), "select_sorted"
    per_quantile = values.size // count
    layout = dense_strides(rows.row_shape(1)), per_quantile
    float64 = values.dtype is FLOAT64 and statistic.method not in PICKING
    flat = values.reshaped((values.size,))
    for first in range(0, count, _steps.MAX_TARGETS):
        batch = flat.sliced(0, first * per_quantile, per_quantile) if first else flat
        options = statistic.options(first, _steps.MAX_TARGETS)
        call.launch(
            operation,
            rows.x,
            rows.axes,
            batch,
            indices,
            None,
            layout,
            nodata=nodata,
            float64=float64,
            **options,
        )
