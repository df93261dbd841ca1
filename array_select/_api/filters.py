"""Filters that give each element of an image an order statistic of the window around it."""

from collections.abc import Sequence
from typing import Any

from .._ops.filters import Filter, checked_percentile
from .._results import Array
from .annotations import Axes, BorderMode
from .public import Call, public


@public
def median_filter(
    x: Array,
    /,
    size: int | Sequence[int] | None = None,
    *,
    footprint: Any = None,
    origin: int | Sequence[int] = 0,
    mode: BorderMode = "reflect",
    cval: Any = 0,
    axes: Axes = None,
    nodata: Any = None,
    out: Array = None,
) -> Call[Array]:
    """Return the median of the window around each element, as `scipy.ndimage.median_filter` does.

    Missing elements are skipped, so the filter also fills holes. If a window has an even number of
    valid elements, the result is the higher of the two middle ones.

    Parameters
    ----------
    x, nodata
        As in `nanmedian`.
    size : int or sequence of int, optional
        Makes the window a box. Give one length for all of `axes`, or one for each.
    footprint : array_like of bool, optional
        In place of `size`, a window of any shape, such as a disk. It has a dimension for each of
        `axes`, and at most 2**24 elements. It is read on the host, wherever `x` is. Either kind of
        window may be longer than 1 along up to three axes.
    origin : int or sequence of int
        Shifts the window. A positive origin moves it towards lower indices.
    mode : {"reflect", "constant", "nearest", "mirror", "wrap"}
        How the array is extended beyond its edges. Before the elements ``a b c d``, "reflect" puts
        ``c b a``, "nearest" ``a a a``, "mirror" ``d c b``, "wrap" ``b c d``, and "constant" `cval`.
    cval : number
        The value beyond the edges for "constant". Pass NaN or `nodata` to skip what lies there.
    axes : int or tuple of int, optional
        The axes to filter; all by default.
    out : array, optional
        Receives the result. It must not overlap `x`.

    Returns
    -------
    array
        It has the shape and dtype of `x`. A window with no valid element gives NaN, or `nodata` for
        integers.

    Examples
    --------
    >>> image = np.array([[5, 5, 6, 7], [5, 99, 0, 7], [4, 5, 6, 8]], np.uint8)
    >>> sel.median_filter(image, 3, nodata=0)
    array([[5, 5, 7, 7],
           [5, 5, 7, 7],
           [5, 5, 7, 8]], dtype=uint8)
    >>> sel.median_filter(image, footprint=[[0, 1, 0], [1, 1, 1], [0, 1, 0]])
    array([[5, 5, 6, 7],
           [5, 5, 6, 7],
           [4, 5, 6, 8]], dtype=uint8)
    """
    window = size, footprint, origin
    return Call(Filter.check("median_filter", 50.0, window, mode, cval, axes, nodata), (x,), out)


@public
def percentile_filter(
    x: Array,
    /,
    percentile: float,
    size: int | Sequence[int] | None = None,
    *,
    footprint: Any = None,
    origin: int | Sequence[int] = 0,
    mode: BorderMode = "reflect",
    cval: Any = 0,
    axes: Axes = None,
    nodata: Any = None,
    out: Array = None,
) -> Call[Array]:
    """Return a percentile of the window around each element, as `scipy.ndimage` does.

    Of a window's ``n`` valid elements, the result is ``sorted(valid)[int(n * percentile / 100)]``,
    or the greatest for a `percentile` of 100. A negative `percentile` counts from 100, so -10 means
    90. The rest is as in `median_filter`.

    Examples
    --------
    >>> sel.percentile_filter(np.array([3, 9, 4, 8, 9, 5, 9]), 25, 3)
    array([3, 3, 4, 4, 5, 5, 5])
    """
    function, window = "percentile_filter", (size, footprint, origin)
    percentile = checked_percentile(function, percentile)
    return Call(Filter.check(function, percentile, window, mode, cval, axes, nodata), (x,), out)


@public
def mode_filter(
    x: Array,
    /,
    size: int | Sequence[int] | None = None,
    *,
    footprint: Any = None,
    origin: int | Sequence[int] = 0,
    mode: BorderMode = "reflect",
    cval: Any = 0,
    axes: Axes = None,
    nodata: Any = None,
    out: Array = None,
) -> Call[Array]:
    """Return the commonest valid value of the window around each element: a majority filter.

    `x` holds integers or bools, such as the classes of a map. Of values that are equally common,
    the result is the least. The rest is as in `median_filter`; note that the parameter `mode` is
    about the array's edges.

    Examples
    --------
    >>> classes = np.array([[1, 1, 2, 2], [1, 7, 2, 2], [1, 1, 1, 2]], np.uint8)
    >>> sel.mode_filter(classes, 3)
    array([[1, 1, 2, 2],
           [1, 1, 2, 2],
           [1, 1, 1, 2]], dtype=uint8)
    """
    window = size, footprint, origin
    return Call(Filter.check("mode_filter", None, window, mode, cval, axes, nodata), (x,), out)
