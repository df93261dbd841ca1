"""Medians, quantiles and percentiles."""

from typing import Any

from .._ops.statistic import Statistic
from .._results import Array
from .annotations import Axes, MedianMethod, QuantileMethod
from .public import Call, traceable


@traceable("weights")
def median(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    method: MedianMethod = "linear",
    return_indices: bool = False,
    weights: Array = None,
    dtype: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
) -> Call[Any]:
    """Return the median. A slice with a NaN, or an empty one, gives NaN.

    Parameters
    ----------
    x : array
        Real numbers or times. Masked entries are skipped.
    axis : None, int or tuple of int
        The axes to reduce; all by default.
    keepdims : bool
        Keep the reduced axes, with length one.
    method : {"linear", "lower", "higher"}
        What to return for an even number of elements. "linear" gives the correctly rounded
        midpoint of the two middle ones, as NumPy does. "lower" and "higher" give one of the two;
        torch's median is the lower.
    return_indices : bool
        Also return the median's index. This needs the method "lower" or "higher". Over several
        axes it is a flat index in C order. A NaN result has the index of the first NaN.
    weights : array, optional
        How much each element counts. It either has the shape of the reduced axes, or has as many
        dimensions as `x` and broadcasts to it. An integer weight acts as if its element were
        repeated, and zero drops the element. A slice with no positive weight counts as empty. A
        negative or non-finite weight raises ValueError on the host. On a device, where a check
        would have to wait, its slice counts as empty.
    dtype : {float32, float64}, optional
        The result's dtype when `x` holds integers and the method interpolates.
    out : array or (array, array), optional
        Receives the result.
    overwrite_input : bool
        Accepted for compatibility with NumPy, and ignored: `x` is never overwritten.

    Returns
    -------
    array or ValuesIndices
        Floats and times keep their dtype. Interpolating integers gives float64 by default, or
        float32 on a device that lacks float64.

    Examples
    --------
    >>> sel.median(np.array([[1, 4, 2, 9], [7, 7, 0, 8]]), axis=1)
    array([3., 7.])
    >>> sel.median(np.array([1.0, 2.0, 3.0]), weights=np.array([0.1, 0.1, 0.8]))
    np.float64(3.0)
    """
    operation = Statistic.check_median(
        "median", axis, keepdims, method, return_indices, skip_nans=False, dtype=dtype
    )
    return Call(operation, operation.with_arrays(x, weights=weights), out)


@traceable("where", "weights")
def nanmedian(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    method: MedianMethod = "linear",
    return_indices: bool = False,
    nodata: Any = None,
    where: Array = None,
    weights: Array = None,
    dtype: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
) -> Call[Any]:
    """Return the median, skipping NaNs and other missing elements.

    Parameters
    ----------
    x, axis, keepdims, method, return_indices, weights, dtype, out, overwrite_input
        As in `median`.
    nodata : number or time, optional
        One more value to skip, such as the fill value of an integer raster.
    where : array of bool, optional
        Skip the elements where it is false. It broadcasts to the shape of `x`, so one cloud mask
        can serve all bands.

    Returns
    -------
    array or ValuesIndices
        A slice with no valid element gives NaN and index 0. An integer result cannot hold NaN, so
        it gets `nodata`. Without `nodata`, such a slice raises ValueError; to find out, a call
        with `where` or `weights` then waits for the device.

    Examples
    --------
    >>> sel.nanmedian(np.array([4.0, np.nan, 1.0]))
    np.float64(2.5)
    >>> sel.nanmedian(np.array([0, 0, 7, 9], np.uint16), nodata=0, method="lower")
    np.uint16(7)
    """
    operation = Statistic.check_median(
        "nanmedian",
        axis,
        keepdims,
        method,
        return_indices,
        skip_nans=True,
        nodata=nodata,
        dtype=dtype,
    )
    return Call(operation, operation.with_arrays(x, where=where, weights=weights), out)


@traceable("q", "weights")
def quantile(
    x: Array,
    /,
    q: Any,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    method: QuantileMethod = "linear",
    weights: Array = None,
    dtype: Any = None,
    out: Array = None,
    overwrite_input: bool = False,
) -> Call[Array]:
    """Return quantiles. A slice with a NaN, or an empty one, gives NaN.

    Parameters
    ----------
    x, axis, keepdims, weights, dtype, out, overwrite_input
        As in `median`.
    q : float, Fraction or array of them
        The quantiles to compute, from 0 to 1, read as float64. Asking for several in one call is
        faster than a call for each.
    method : str
        Any of NumPy's 13 methods. "inverted_cdf", "closest_observation", "lower", "higher" and
        "nearest" pick an element, and keep the dtype. "linear", "midpoint", "hazen", "weibull",
        "averaged_inverted_cdf", "interpolated_inverted_cdf", "median_unbiased" and
        "normal_unbiased" interpolate. With `weights`, the method must be "inverted_cdf" or
        "averaged_inverted_cdf".

    Returns
    -------
    array
        The dimensions of `q` come first.

    Examples
    --------
    >>> sel.quantile(np.arange(5), [0.1, 0.5])
    array([0.4, 2. ])
    """
    operation = Statistic.check_quantile(
        "quantile",
        q,
        axis,
        keepdims,
        method,
        scale=1,
        skip_nans=False,
        dtype=dtype,
        is_weighted=weights is not None,
    )
    return Call(operation, operation.with_arrays(x, weights=weights), out)


@traceable("q", "where", "weights")
def nanquantile(
    x: Array,
    /,
    q: Any,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    method: QuantileMethod = "linear",
    nodata: Any = None,
    where: Array = None,
    weights: Array = None,
    dtype: Any = None,
    out: Array = None,
    overwrite_input: bool = False,
) -> Call[Array]:
    """Return quantiles, skipping NaNs and other missing elements.

    The arguments are those of `quantile`, and `nodata` and `where` are as in `nanmedian`.

    Examples
    --------
    >>> sel.nanquantile(np.array([1.0, np.nan, 3.0]), 0.75)
    np.float64(2.5)
    """
    operation = Statistic.check_quantile(
        "nanquantile",
        q,
        axis,
        keepdims,
        method,
        scale=1,
        skip_nans=True,
        nodata=nodata,
        dtype=dtype,
        is_weighted=weights is not None,
    )
    return Call(operation, operation.with_arrays(x, where=where, weights=weights), out)


@traceable("q", "weights")
def percentile(
    x: Array,
    /,
    q: Any,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    method: QuantileMethod = "linear",
    weights: Array = None,
    dtype: Any = None,
    out: Array = None,
    overwrite_input: bool = False,
) -> Call[Array]:
    """Return percentiles. This is `quantile`, with `q` from 0 to 100.

    Examples
    --------
    >>> sel.percentile(np.arange(11), 90, method="nearest")
    np.int64(9)
    """
    operation = Statistic.check_quantile(
        "percentile",
        q,
        axis,
        keepdims,
        method,
        scale=100,
        skip_nans=False,
        dtype=dtype,
        is_weighted=weights is not None,
    )
    return Call(operation, operation.with_arrays(x, weights=weights), out)


@traceable("q", "where", "weights")
def nanpercentile(
    x: Array,
    /,
    q: Any,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    method: QuantileMethod = "linear",
    nodata: Any = None,
    where: Array = None,
    weights: Array = None,
    dtype: Any = None,
    out: Array = None,
    overwrite_input: bool = False,
) -> Call[Array]:
    """Return percentiles, skipping missing elements. This is `nanquantile`, with `q` from 0 to 100.

    Examples
    --------
    >>> sel.nanpercentile(np.array([-9999, 10, 20]), 50, nodata=-9999)
    np.float64(15.0)
    """
    operation = Statistic.check_quantile(
        "nanpercentile",
        q,
        axis,
        keepdims,
        method,
        scale=100,
        skip_nans=True,
        nodata=nodata,
        dtype=dtype,
        is_weighted=weights is not None,
    )
    return Call(operation, operation.with_arrays(x, where=where, weights=weights), out)
