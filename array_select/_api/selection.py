"""kthvalue, top_k, partition and argpartition."""

from typing import Any, Literal

from .._ops.kthvalue import KthValue
from .._ops.partition import Partition
from .._ops.top_k import TopK
from .._results import Array, ValuesIndices
from .ordering import NanPosition
from .public import Call, public, traceable


@traceable()
def kthvalue(
    x: Array,
    /,
    k: int,
    axis: int | None = -1,
    *,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: tuple[Array, Array] | None = None,
) -> Call[ValuesIndices]:
    """Return the k-th smallest element along an axis, and its index.

    Parameters
    ----------
    x : array
        Real. NaNs count as the greatest elements.
    k : int
        Counts from 1.
    axis : int or None
        None flattens `x` in C order.
    keepdims : bool
        Keep the reduced axis, with length one.
    index_dtype : {int64, int32}, optional
        The dtype of the indices; int64 by default.
    out : (array, array), optional
        Receives the values and the indices.

    Returns
    -------
    ValuesIndices
        The indices are those at place ``k - 1`` of `argsort`.

    Examples
    --------
    >>> sel.kthvalue(np.array([[5, 1, 5], [9, 8, 7]]), 2)
    ValuesIndices(values=array([5, 8]), indices=array([0, 1]))
    """
    return Call(KthValue.check("kthvalue", k, axis, keepdims, index_dtype), (x,), out)


@traceable("lengths")
def top_k(
    x: Array,
    /,
    k: int,
    axis: int | None = -1,
    *,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
    nan_position: NanPosition = "last",
    lengths: Array = None,
    index_dtype: Any = None,
    out: tuple[Array, Array] | None = None,
) -> Call[ValuesIndices]:
    """Return the k largest or smallest elements along an axis, and their indices.

    Parameters
    ----------
    x : array
        Real or complex.
    k : int
        From 0 to the length of the axis.
    axis, index_dtype, out
        As in `kthvalue`.
    mode : {"largest", "smallest"}
        Which end to take.
    sorted : bool
        False gives the same elements in index order.
    nan_position : {"last", "first"}
        Whether NaNs are taken after or before all numbers, in both modes.
    lengths : array, optional
        An integer for each row, on the device of `x`. Only so many leading elements compete.
        Places that are left over come last, and get the index -1 and the value 0.

    Returns
    -------
    ValuesIndices
        The first `k` of the stable sort, so of equal elements the earliest.

    Examples
    --------
    >>> sel.top_k(np.array([3, 9, 3, 1]), 2)
    ValuesIndices(values=array([9, 3]), indices=array([1, 0]))
    >>> sel.top_k(np.array([[3, 9, 4], [5, 1, 8]]), 2, lengths=np.array([3, 1])).indices
    array([[ 1,  2],
           [ 0, -1]])
    """
    operation = TopK.check("top_k", k, axis, mode, sorted, nan_position, index_dtype)
    return Call(operation, operation.with_arrays(x, lengths), out)


@public
def partition(
    x: Array, /, kth: Any, axis: int | None = -1, *, kind: str = "introselect"
) -> Call[Array]:
    """Return a copy in which each `kth` place holds the element that a stable sort puts there.

    Parameters
    ----------
    x : array
        Real.
    kth : int or sequence of int
        Places, counted from 0, or from the end if negative.
    axis : int or None
        None flattens `x` in C order.
    kind : {"introselect"}
        NumPy's keyword. It changes nothing.

    Returns
    -------
    array
        What a sort puts before a `kth` place is before it, in an unspecified order.

    Examples
    --------
    >>> sel.partition(np.array([8, 1, 9, 4, 2]), 2)[2]
    np.int64(4)
    """
    return Call(Partition.check("partition", kth, axis, kind, gives_indices=False), (x,))


@public
def argpartition(
    x: Array, /, kth: Any, axis: int | None = -1, *, kind: str = "introselect"
) -> Call[Array]:
    """Return the indices that `partition` an array.

    Parameters
    ----------
    x, kth, axis, kind
        As in `partition`.

    Returns
    -------
    array
        int64 indices along `axis`.

    Examples
    --------
    >>> sel.argpartition(np.array([8, 1, 9, 4, 2]), [0, -1])[[0, -1]]
    array([1, 2])
    """
    return Call(Partition.check("argpartition", kth, axis, kind, gives_indices=True), (x,))
