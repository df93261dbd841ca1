"""Medians and quantiles of moving windows."""

from typing import Any

from .._libraries.wrappers import is_table
from .._ops.statistic import Statistic
from .._ops.windows import Rolling
from .._results import Array
from .annotations import MedianMethod, QuantileMethod
from .public import Call, public


class _Default(int):
    """An integer that can be told from an equal one that the caller passed."""


_LAST = _Default(-1)


def _rolled_axis(function: str, x: Array, axis: int) -> int:
    if axis is not _LAST:
        return axis
    if is_table(type(x)):
        raise TypeError(
            f"{function}: x is a table, so pass axis: 0 rolls down each column, as pandas does, "
            "and 1 along each row"
        )
    return -1


@public
def rolling_median(
    x: Array,
    /,
    window: int,
    axis: int = _LAST,
    *,
    min_count: int | None = None,
    center: bool = False,
    method: MedianMethod = "linear",
    nodata: Any = None,
) -> Call[Array]:
    """Return the median of the window that ends at each element, as pandas' ``rolling`` does.

    Parameters
    ----------
    x, method, nodata
        As in `nanmedian`.
    window : int
        The window's length. It may be longer than the axis.
    axis : int
        The axis that the window moves along; the last by default. For a table, such as a
        DataFrame, you must give it.
    min_count : int, optional
        A window with fewer valid elements gives NaN. By default all must be valid, so the first
        ``window - 1`` results are NaN.
    center : bool
        Put each element in the middle of its window. An even window has one more element before
        it than after.

    Returns
    -------
    array
        It has the shape of `x`, and the dtype that `nanmedian` gives. An integer result has
        `nodata` in place of NaN.

    Examples
    --------
    >>> x = np.array([1.0, 2.0, 50.0, 4.0, np.nan, 6.0])
    >>> sel.rolling_median(x, 3)
    array([nan, nan,  2.,  4., nan, nan])
    >>> sel.rolling_median(x, 3, min_count=1, center=True)
    array([ 1.5,  2. ,  4. , 27. ,  5. ,  6. ])
    """
    axis = _rolled_axis("rolling_median", x, axis)
    statistic = Statistic.check_median(
        "rolling_median", axis, False, method, False, skip_nans=True, nodata=nodata
    )
    return Call(Rolling.check(statistic, window, min_count, center), (x,))


@public
def rolling_quantile(
    x: Array,
    /,
    window: int,
    q: Any,
    axis: int = _LAST,
    *,
    min_count: int | None = None,
    center: bool = False,
    method: QuantileMethod = "linear",
    nodata: Any = None,
) -> Call[Array]:
    """Return quantiles of the window that ends at each element, skipping missing elements.

    `q` and `method` are as in `quantile`, and the rest as in `rolling_median`. The dimensions of
    `q` come first, and all quantiles share one pass over the data.

    Examples
    --------
    >>> sel.rolling_quantile(np.array([4, 0, 8, 2]), 3, [0, 0.75], min_count=2)
    array([[nan,  0.,  0.,  0.],
           [nan,  3.,  6.,  5.]])
    """
    axis = _rolled_axis("rolling_quantile", x, axis)
    statistic = Statistic.check_quantile(
        "rolling_quantile", q, axis, False, method, scale=1, skip_nans=True, nodata=nodata
    )
    return Call(Rolling.check(statistic, window, min_count, center), (x,))
