"""searchsorted and isin."""

from typing import Literal

from .._ops.search import IsIn, SearchSorted, listed
from .._results import Array
from .public import Call, public


@public
def searchsorted(
    x1: Array, x2: Array, /, side: Literal["left", "right"] = "left", sorter: Array = None
) -> Call[Array]:
    """Return the positions at which to insert elements so that an array stays sorted.

    Parameters
    ----------
    x1 : array
        The array to search. It must be ascending along its last axis, with any NaNs last.
    x2 : array or number
        The values to look for. If its dtype is not that of `x1`, they are still compared exactly.
        If `x1` has several rows, each is searched for the values in the matching row of `x2`, so
        the two must agree on all axes but the last.
    side : {"left", "right"}
        Insert before or after equal elements.
    sorter : array of int, optional
        Indices that sort `x1`. The call checks those that it reads, so it waits for the device.

    Returns
    -------
    array
        int64, in the shape of `x2`.

    Examples
    --------
    >>> sel.searchsorted(np.array([2, 4, 4, 8]), np.array([4, 5]), side="right")
    array([3, 3])
    """
    inputs = (listed(x1), listed(x2)) if sorter is None else (listed(x1), listed(x2), sorter)
    return Call(SearchSorted.check("searchsorted", side, sorter is not None), inputs)


@public
def isin(
    x1: Array,
    x2: Array,
    /,
    *,
    invert: bool = False,
    assume_unique: bool = False,
    kind: str | None = None,
) -> Call[Array]:
    """Return whether each element of `x1` equals some element of `x2`.

    Parameters
    ----------
    x1, x2 : array, number or set
        They are compared exactly, even if their dtypes differ. NaN equals nothing.
    invert : bool
        Return the opposite: whether each element of `x1` is absent from `x2`.
    assume_unique, kind
        Accepted for compatibility with NumPy, and ignored.

    Returns
    -------
    array
        bool, in the shape of `x1`.

    Examples
    --------
    >>> sel.isin(np.array([3, 4, 8]), np.array([7, 5, 4]))
    array([False,  True, False])
    """
    return Call(IsIn.check("isin", invert, kind), (listed(x1), listed(x2, in_order=False)))
