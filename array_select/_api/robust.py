"""The median absolute deviation, and sigma clipping."""

from typing import Any, Literal

from .._ops.spread import Spread
from .._results import Array, ClippedStats
from .annotations import Axes
from .public import Call, public


@public
def median_abs_deviation(
    x: Array,
    /,
    axis: Axes = None,
    *,
    scale: float | Literal["normal"] = 1.0,
    keepdims: bool = False,
    nodata: Any = None,
    where: Array = None,
) -> Call[Array]:
    """Return the median of the valid elements' distances from their median.

    Parameters
    ----------
    x, axis, keepdims, nodata, where
        As in `nanmedian`, but `x` may not hold times. Unlike in SciPy, `axis` is None by default.
    scale : float or "normal"
        The result is divided by it. "normal" makes it an estimate of the standard deviation.

    Returns
    -------
    array
        It has the dtype that `median` gives. It is NaN where a slice has no valid element, or an
        infinite median.

    Examples
    --------
    >>> sel.median_abs_deviation(np.array([1.0, 2.0, np.nan, 4.0, 900.0]))
    np.float64(1.5)
    """
    operation = Spread.check_deviation("median_abs_deviation", axis, scale, keepdims, nodata)
    return Call(operation, operation.with_arrays(x, where=where))


@public
def sigma_clipped_stats(
    x: Array,
    /,
    axis: Axes = None,
    *,
    sigma: float = 3.0,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = 5,
    cenfunc: Literal["median", "mean"] = "median",
    stdfunc: Literal["std", "mad_std"] = "std",
    keepdims: bool = False,
    nodata: Any = None,
    where: Array = None,
) -> Call[ClippedStats]:
    """Return the mean, median and standard deviation of each slice without its outliers.

    Each round finds the centre and the spread of what is left, and drops what lies too far from
    that centre. As in astropy, the last round's bounds are then applied to the whole slice, which
    may take an element back; but with ``axis=None``, what a round has dropped stays out.

    Parameters
    ----------
    x, axis, keepdims, nodata, where
        As in `nanmedian`, but `x` may not hold times. Infinities are skipped too.
    sigma : float
        How many spreads from the centre the bounds lie.
    sigma_lower, sigma_upper : float, optional
        These take the place of `sigma` for the lower or the upper bound.
    maxiters : int or None
        The maximum number of rounds. With None, clipping goes on until a round drops nothing.
    cenfunc : {"median", "mean"}
        How to find the centre.
    stdfunc : {"std", "mad_std"}
        How to find the spread: as the standard deviation, or as its estimate from the median
        absolute deviation.

    Returns
    -------
    ClippedStats
        ``mean``, ``median``, ``std`` and ``count`` describe the valid elements with
        ``lower <= x <= upper``. The count is int64. The others have the dtype that `median` gives,
        or float32 for 16-bit floats. Where no element is left, the first three are NaN.

    Examples
    --------
    >>> frames = np.array([9.0, 10.0, 11.0, 10.0, 500.0])
    >>> stats = sel.sigma_clipped_stats(frames, stdfunc="mad_std")
    >>> stats.mean, stats.count
    (np.float64(10.0), np.int64(4))
    """
    function, sigmas = "sigma_clipped_stats", (sigma, sigma_lower, sigma_upper)
    operation = Spread.check_clipping(
        function, axis, sigmas, maxiters, cenfunc, stdfunc, keepdims, nodata
    )
    return Call(operation, operation.with_arrays(x, where=where))
