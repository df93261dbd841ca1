"""kthvalue, top_k, partition and argpartition."""

from typing import Any, Literal

from .._ops.kthvalue import KthValue
from .._ops.partition import Partition
from .._ops.top_k import TopK
from .._results import Array, ValuesIndices
from .annotations import NanPosition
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
        Real numbers or times. NaNs count as the greatest elements.
    k : int
        The rank to select, counted from 1, so ``k=1`` gives the minimum.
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
        The values and their indices. The indices are those at position ``k - 1`` of `argsort`.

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
        Real numbers, complex numbers or times.
    k : int
        How many elements to take, from 0 to the length of the axis.
    axis, index_dtype, out
        As in `kthvalue`.
    mode : {"largest", "smallest"}
        Which end to take.
    sorted : bool
        True orders the results by value. False gives the same elements in their original order.
    nan_position : {"last", "first"}
        Whether NaNs are taken after or before all numbers, in both modes.
    lengths : array, optional
        The length of each row, as integers on the device of `x`. Elements beyond a row's length are
        ignored. If a row has fewer than `k`, its results are padded with the index -1 and value 0.

    Returns
    -------
    ValuesIndices
        The first `k` elements of the stable sort, and their indices. So a tie goes to the element
        with the lower index.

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
    x: Array,
    /,
    kth: Any,
    axis: int | None = -1,
    kind: Literal["introselect"] = "introselect",
    *,
    descending: bool = False,
) -> Call[Array]:
    """Return a partly sorted copy, which agrees with the stable sort at each position in `kth`.

    Parameters
    ----------
    x : array
        Real numbers or times.
    kth : int or sequence of int
        The positions to get right, counted from 0, or from the end if negative.
    axis : int or None
        None flattens `x` in C order.
    kind : {"introselect"}
        Accepted for compatibility with NumPy, and ignored.
    descending : bool
        Agree with the descending sort. As there, NaNs still come last.

    Returns
    -------
    array
        The elements that a sort puts before a `kth` position come before it, and the others after
        it. Their order there is unspecified.

    Examples
    --------
    >>> sel.partition(np.array([8, 1, 9, 4, 2]), 2)[2]
    np.int64(4)
    """
    return Call(
        Partition.check("partition", kth, axis, kind, descending, gives_indices=False), (x,)
    )


@public
def argpartition(
    x: Array,
    /,
    kth: Any,
    axis: int | None = -1,
    kind: Literal["introselect"] = "introselect",
    *,
    descending: bool = False,
) -> Call[Array]:
    """Return the indices that `partition` an array.

    Parameters
    ----------
    x, kth, axis, kind, descending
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
    return Call(
        Partition.check("argpartition", kth, axis, kind, descending, gives_indices=True), (x,)
    )
