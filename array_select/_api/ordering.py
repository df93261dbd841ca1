"""sort, argsort and take_along_axis."""

from typing import Any, Literal

from .._ops import arguments
from .._ops.sort import Sort
from .._ops.take import TakeAlongAxis
from .._results import Array
from .public import Call, public

NanPosition = Literal["last", "first"]


@public
def sort(
    x: Array,
    /,
    axis: int | None = -1,
    *,
    descending: bool = False,
    stable: bool = True,
    nan_position: NanPosition = "last",
    kind: str | None = None,
    out: Array = None,
) -> Call[Array]:
    """Return a stably sorted copy of an array.

    Parameters
    ----------
    x : array
        Real or complex.
    axis : int or None
        The axis to sort along. None flattens `x` in C order.
    descending : bool
        Put the greatest first. Equal elements keep their order in both directions.
    stable : bool
        False allows any order of ties. The sort is stable today either way.
    nan_position : {"last", "first"}
        Where NaNs go, in both directions.
    kind : str, optional
        Any of NumPy's or dpctl.tensor's. It changes nothing.
    out : array, optional
        Receives the result. It may be strided, but may not overlap itself or `x`.

    Returns
    -------
    array
        The elements of `x`, each with its own bits.

    Examples
    --------
    >>> sel.sort(np.array([2.0, np.nan, 7.0, 1.0]), descending=True)
    array([ 7.,  2.,  1., nan])
    """
    return Call(Sort.check("sort", axis, descending, stable, nan_position, kind), (x,), out)


@public
def argsort(
    x: Array,
    /,
    axis: int | None = -1,
    *,
    descending: bool = False,
    stable: bool = True,
    nan_position: NanPosition = "last",
    kind: str | None = None,
    index_dtype: Any = None,
    out: Array = None,
) -> Call[Array]:
    """Return the indices that sort an array stably.

    Parameters
    ----------
    x, axis, descending, stable, nan_position, kind, out
        As in `sort`.
    index_dtype : {int64, int32}, optional
        The result's dtype; int64 by default.

    Returns
    -------
    array
        Indices along `axis`.

    Examples
    --------
    >>> sel.argsort(np.array([5, 7, 5, 7]), descending=True)
    array([1, 3, 0, 2])
    """
    dtype = arguments.index_dtype("argsort", index_dtype)
    operation = Sort.check("argsort", axis, descending, stable, nan_position, kind, dtype)
    return Call(operation, (x,), out)


@public
def take_along_axis(x: Array, indices: Array, /, axis: int | None = -1) -> Call[Array]:
    """Return the elements that indices pick from each slice, such as those of `argsort`.

    Parameters
    ----------
    x : array
        Of any dtype.
    indices : array of int
        With the rank of `x`. Its other axes broadcast against those of `x`. A negative index counts
        from the end. One out of range is an IndexError on the host. A device is not waited for, so
        there it gives the nearest element.
    axis : int or None
        None flattens `x` in C order, and takes one-dimensional indices.

    Examples
    --------
    >>> sel.take_along_axis(np.array([[10, 20, 30], [40, 50, 60]]), np.array([[2], [0]]))
    array([[30],
           [40]])
    """
    return Call(TakeAlongAxis.check("take_along_axis", x, axis), (x, indices))
