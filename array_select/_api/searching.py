"""searchsorted and isin."""

from typing import Literal

from .._ops.search import IsIn, SearchSorted
from .._results import Array
from .public import Call, public


@public
def searchsorted(
    x1: Array, x2: Array, /, *, side: Literal["left", "right"] = "left", sorter: Array = None
) -> Call[Array]:
    """Return the places at which to insert elements so that an array stays sorted.

    Parameters
    ----------
    x1 : array
        One-dimensional and ascending, with any NaNs last.
    x2 : array or number
        The elements. Two dtypes are compared exactly, without a conversion.
    side : {"left", "right"}
        Insert before or after equal elements.
    sorter : array of int, optional
        Indices that sort `x1`. They are checked, so the call waits for the device.

    Returns
    -------
    array
        int64, in the shape of `x2`.

    Examples
    --------
    >>> sel.searchsorted(np.array([2, 4, 4, 8]), np.array([4, 5]), side="right")
    array([3, 3])
    """
    operation = SearchSorted.check("searchsorted", x2, side, sorter)
    given = {"x1": x1, "x2": x2, "sorter": sorter}
    return Call(operation, tuple([given[name] for name in operation.input_names]))


@public
def isin(x1: Array, x2: Array, /, *, invert: bool = False) -> Call[Array]:
    """Return whether each element of `x1` equals some element of `x2`.

    Parameters
    ----------
    x1, x2 : array or number
        Two dtypes are compared exactly. NaN equals nothing.
    invert : bool
        Return whether it equals none.

    Returns
    -------
    array
        bool, in the shape of `x1`.

    Examples
    --------
    >>> sel.isin(np.array([3, 4, 8]), np.array([7, 5, 4]))
    array([False,  True, False])
    """
    operation = IsIn.check("isin", x1, x2, invert)
    given = {"x1": x1, "x2": x2}
    return Call(operation, tuple([given[name] for name in operation.input_names]))
