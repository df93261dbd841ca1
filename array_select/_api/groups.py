"""Medians and quantiles by group."""

from typing import Any

from .._ops.groups import GroupStatistic
from .._ops.statistic import Statistic
from .._results import Array
from .public import Axes, Call, public
from .statistics import MedianMethod


def _call(statistic: Statistic, x: Array, labels: Array, groups: Any, where: Array) -> Call[Array]:
    if labels is None:
        raise TypeError(f"{statistic.function}: labels must be an array of integers, but is None")
    operation = GroupStatistic.check(statistic, groups)
    return Call(operation, operation.with_arrays(x, labels=labels, where=where))


@public
def group_median(
    x: Array,
    /,
    labels: Array,
    axis: Axes = None,
    *,
    groups: int | None = None,
    method: MedianMethod = "linear",
    nodata: Any = None,
    where: Array = None,
) -> Call[Array]:
    """Return `nanmedian` of the elements that have each label.

    Parameters
    ----------
    x, axis, method, nodata, where
        As in `nanmedian`.
    labels : array of int
        With the shape of the reduced axes, in any order: the month of each date, or the field of
        each pixel. Labels outside ``range(groups)`` are skipped.
    groups : int, optional
        Their number. By default it is the greatest label plus one, and the call waits for that.
        Labels that would leave a large result nearly empty, such as dates, are then a ValueError.

    Returns
    -------
    array
        An axis of length `groups` takes the place of the first reduced axis. An empty group gives
        what an empty slice gives.

    Examples
    --------
    >>> sel.group_median(np.array([5.0, 1.0, 7.0, 2.0, 9.0]), np.array([0, 2, 0, 2, -1]))
    array([6. , nan, 1.5])
    """
    statistic = Statistic.check_median(
        "group_median", axis, False, method, False, skip_nans=True, nodata=nodata
    )
    return _call(statistic, x, labels, groups, where)


@public
def group_quantile(
    x: Array,
    /,
    labels: Array,
    q: Any,
    axis: Axes = None,
    *,
    groups: int | None = None,
    method: str = "linear",
    nodata: Any = None,
    where: Array = None,
) -> Call[Array]:
    """Return `nanquantile` of the elements that have each label.

    `q` and `method` are as in `quantile`, and the rest as in `group_median`. The dimensions of `q`
    come first.

    Examples
    --------
    >>> sel.group_quantile(np.arange(6), np.array([0, 1, 0, 1, 0, 1]), [0, 1])
    array([[0., 1.],
           [4., 5.]])
    """
    statistic = Statistic.check_quantile(
        "group_quantile", q, axis, False, method, scale=1, skip_nans=True, nodata=nodata
    )
    return _call(statistic, x, labels, groups, where)
