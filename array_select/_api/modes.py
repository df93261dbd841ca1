"""The commonest value."""

from typing import Any

from .._ops.mode import Mode
from .._results import Array, ValuesCounts
from .annotations import Axes
from .public import Call, public


@public
def mode(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    nodata: Any = None,
    where: Array = None,
) -> Call[ValuesCounts]:
    """Return the commonest valid value of each slice, and how often it occurs.

    Of values that are equally common, the result is the least, as in `scipy.stats.mode`. Both zeros
    count as one value, which is returned as 0.0.

    Parameters
    ----------
    x, axis, keepdims, nodata, where
        As in `nanmedian`. Unlike in SciPy, `axis` is None by default, and NaNs are skipped.

    Returns
    -------
    ValuesCounts
        ``values`` has the dtype of `x`, and ``counts`` is int64. A slice with nothing valid has the
        count 0. Its value is NaN, or for integers `nodata`, or without that 0.

    Examples
    --------
    >>> classes = np.array([[3, 1, 0], [3, 2, 0], [5, 0, 0]], np.uint8)
    >>> sel.mode(classes, axis=0, nodata=0)
    ValuesCounts(values=array([3, 1, 0], dtype=uint8), counts=array([2, 1, 0]))
    """
    operation = Mode.check("mode", axis, keepdims, nodata)
    return Call(operation, operation.with_arrays(x, where=where))
