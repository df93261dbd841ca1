"""Medians, quantiles and top-k by group."""

from typing import Any, Literal

from .._ops.groups import GroupStatistic, GroupTopK
from .._ops.statistic import Statistic
from .._ops.top_k import TopK
from .._results import Array, ValuesIndices
from .annotations import Axes, MedianMethod, QuantileMethod
from .public import Call, public, traceable


def _call(
    statistic: Statistic, x: Array, labels: Array, groups: Any, where: Array, weights: Array
) -> Call[Array]:
    if labels is None:
        raise TypeError(f"{statistic.function}: labels must be an array of integers, but is None")
    operation = GroupStatistic.check(statistic, groups)
    return Call(operation, operation.with_arrays(x, where, weights, labels))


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
    weights: Array = None,
) -> Call[Array]:
    """Return the median of each group of elements, skipping missing ones.

    Parameters
    ----------
    x, axis, method, nodata, where, weights
        As in `nanmedian`.
    labels : array of int
        Each element's group, such as the month of each date or the field of each pixel. It has the
        shape of the reduced axes, and need not be sorted. An element whose label is outside
        ``range(groups)`` is skipped.
    groups : int, optional
        The number of groups. The default is the greatest label plus one, which makes the call wait
        for the device. With the default, labels that would give a huge, nearly empty result, such
        as 20240101, raise ValueError.

    Returns
    -------
    array
        An axis of length `groups` takes the place of the first reduced axis. A group with no valid
        element gives NaN, or `nodata` in an integer result, as in `nanmedian`.

    Examples
    --------
    >>> sel.group_median(np.array([5.0, 1.0, 7.0, 2.0, 9.0]), np.array([0, 2, 0, 2, -1]))
    array([6. , nan, 1.5])
    """
    statistic = Statistic.check_median(
        "group_median", axis, False, method, False, skip_nans=True, nodata=nodata
    )
    return _call(statistic, x, labels, groups, where, weights)


@public
def group_quantile(
    x: Array,
    /,
    labels: Array,
    q: Any,
    axis: Axes = None,
    *,
    groups: int | None = None,
    method: QuantileMethod = "linear",
    nodata: Any = None,
    where: Array = None,
    weights: Array = None,
) -> Call[Array]:
    """Return quantiles of each group of elements, skipping missing ones.

    `q` and `method` are as in `quantile`, and the rest as in `group_median`. The dimensions of `q`
    come first.

    Examples
    --------
    >>> sel.group_quantile(np.arange(6), np.array([0, 1, 0, 1, 0, 1]), [0, 1])
    array([[0., 1.],
           [4., 5.]])
    """
    statistic = Statistic.check_quantile(
        "group_quantile",
        q,
        axis,
        False,
        method,
        scale=1,
        skip_nans=True,
        nodata=nodata,
        is_weighted=weights is not None,
    )
    return _call(statistic, x, labels, groups, where, weights)


@traceable("labels")
def group_top_k(
    x: Array,
    labels: Array,
    /,
    k: int,
    *,
    groups: int | None = None,
    mode: Literal["largest", "smallest"] = "largest",
    index_dtype: Any = None,
) -> Call[ValuesIndices]:
    """Return the k largest or smallest elements of each group, and their indices in `x`.

    Parameters
    ----------
    x : array
        Real numbers or times, in one dimension.
    labels, groups
        As in `group_median`.
    k : int
        How many elements to take. It may be more than a group has.
    mode, index_dtype
        As in `top_k`.

    Returns
    -------
    ValuesIndices
        Both have the shape ``(groups, k)``, with the best first and NaNs after all numbers. A tie
        goes to the lower index. A group with fewer than `k` elements ends with the value 0 and the
        index -1.

    Examples
    --------
    >>> sel.group_top_k(np.array([5, 1, 7, 2, 9]), np.array([0, 1, 0, 0, 0]), 2).indices
    array([[ 4,  2],
           [ 1, -1]])
    """
    top = TopK.check("group_top_k", k, 0, mode, True, "last", index_dtype)
    return Call(GroupTopK.of(top, groups), (x, labels))
