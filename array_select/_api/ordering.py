"""sort, argsort, lexsort, rankdata and take_along_axis."""

from collections.abc import Sequence
from typing import Any, Literal

from .._dtypes import INT64
from .._ops import arguments
from .._ops.lexsort import LexSort
from .._ops.rank import Rank
from .._ops.sort import Sort
from .._ops.take import TakeAlongAxis
from .._results import Array
from .annotations import NanPosition
from .public import Call, public, traceable


@traceable()
def sort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
    nan_position: NanPosition = "last",
    return_indices: bool = False,
    out: Any = None,
) -> Call[Any]:
    """Return a stably sorted copy of an array.

    Parameters
    ----------
    x : array
        Real numbers, complex numbers or times.
    axis : int or None
        The axis to sort along. None flattens `x` in C order.
    kind : str, optional
        Accepted for compatibility with NumPy and dpctl.tensor, and ignored.
    descending : bool
        Put the greatest first. Equal elements keep their order in both directions.
    stable : bool
        False allows ties in any order, as the Array API standard says. The current algorithms are
        stable either way.
    nan_position : {"last", "first"}
        Where NaNs go, whether the sort is ascending or descending.
    return_indices : bool
        Also return what `argsort` would, as `torch.sort` does. That is faster than two calls.
    out : array, optional
        Receives the result. It may be strided, but may not overlap itself or `x`. With
        `return_indices`, it is a pair of arrays.

    Returns
    -------
    array or ValuesIndices
        The elements of `x`, unchanged: a zero keeps its sign, and a NaN its payload. With
        `return_indices`, their int64 indices along `axis` as well.

    Examples
    --------
    >>> sel.sort(np.array([2.0, np.nan, 7.0, 1.0]), descending=True)
    array([ 7.,  2.,  1., nan])
    >>> sel.sort(np.array([5, 7, 5, 2]), return_indices=True)
    ValuesIndices(values=array([2, 5, 5, 7]), indices=array([3, 0, 2, 1]))
    """
    both = arguments.flag("sort", "return_indices", return_indices)
    dtype = INT64 if both else None
    operation = Sort.check("sort", axis, descending, stable, nan_position, kind, dtype, both)
    return Call(operation, (x,), out)


@traceable()
def argsort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
    nan_position: NanPosition = "last",
    index_dtype: Any = None,
    out: Array = None,
) -> Call[Array]:
    """Return the indices that sort an array stably.

    Parameters
    ----------
    x, axis, kind, descending, stable, nan_position, out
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
def lexsort(
    keys: Sequence[Array] | Array,
    /,
    axis: int = -1,
    *,
    descending: bool | Sequence[bool] = False,
) -> Call[Array]:
    """Return the indices that sort stably by several keys. The last key is the primary one.

    Parameters
    ----------
    keys : list or tuple of arrays, or an array of them
        The keys, least significant first, as in NumPy. They must have the same shape, and come
        from the same library. Their dtypes may differ.
    axis : int
        The axis of each key to sort along.
    descending : bool or a bool for each key
        Put the greatest first. NaNs go last either way.

    Returns
    -------
    array
        int64 indices along `axis`.

    Examples
    --------
    >>> scores, teams = np.array([0.5, 0.9, 0.7, 0.1]), np.array([2, 1, 2, 1])
    >>> sel.lexsort((scores, teams), descending=(True, False))
    array([1, 3, 2, 0])
    """
    return Call(*LexSort.check("lexsort", keys, axis, descending))


@public
def rankdata(
    x: Array,
    /,
    method: Literal["average", "min", "max", "dense", "ordinal"] = "average",
    *,
    axis: int | None = None,
    nan_policy: Literal["propagate", "omit", "raise"] = "propagate",
) -> Call[Array]:
    """Return each element's rank: its position in the sorted order, counted from 1.

    Parameters
    ----------
    x : array
        Real numbers or times.
    method : {"average", "min", "max", "dense", "ordinal"}
        How to rank ties. They get the average, the least or the greatest of their positions.
        "dense" counts only distinct values, and "ordinal" ranks ties in their original order.
    axis : int or None
        The axis to rank along. None flattens `x` in C order.
    nan_policy : {"propagate", "omit", "raise"}
        With "propagate", a NaN makes all ranks of its slice NaN. With "omit", only its own rank is
        NaN. With "raise", it raises ValueError, so the call waits for the device.

    Returns
    -------
    array
        float64 if a rank could be a half or NaN, and int64 otherwise. A device that lacks float64
        gives float32.

    Examples
    --------
    >>> sel.rankdata(np.array([30, 10, 30, 20]))
    array([3.5, 1. , 3.5, 2. ])
    """
    return Call(Rank.check("rankdata", method, axis, nan_policy), (x,))


@traceable("indices")
def take_along_axis(x: Array, indices: Array, /, axis: int | None = -1) -> Call[Array]:
    """Return the elements that indices pick from each slice, such as those of `argsort`.

    Parameters
    ----------
    x : array
        Of any dtype.
    indices : array of int
        It has as many dimensions as `x`, and its other axes broadcast against those of `x`. A
        negative index counts from the end. An index out of range raises IndexError on the host.
        On a device, where a check would have to wait, it gives the nearest element.
    axis : int or None
        None flattens `x` in C order, and takes one-dimensional indices.

    Examples
    --------
    >>> sel.take_along_axis(np.array([[10, 20, 30], [40, 50, 60]]), np.array([[2], [0]]))
    array([[30],
           [40]])
    """
    return Call(TakeAlongAxis.check("take_along_axis", axis), (x, indices))
