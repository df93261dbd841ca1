"""kthvalue, top_k, partition and argpartition."""

from typing import Any, Literal

from . import _arguments, _places, _steps
from ._arguments import Axes
from ._call import Call
from ._dtypes import INT32, INT64, UINT8
from ._ordering import NanPosition
from ._replay import replayed
from ._results import Array, ValuesIndices
from ._view import View

MAX_PIVOTS = 127  # a label is one byte


def checked_k(function: str, k: Any, lowest: int, length: int) -> int:
    number = _arguments.integer(function, "k", k)
    if not lowest <= number <= length:
        raise ValueError(
            f"{function}: k must be from {lowest} to the axis length, {length}, but is {number}"
        )
    return number


@replayed
def kthvalue(
    x: Array,
    k: int,
    /,
    *,
    axis: int | None = -1,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: tuple[Array, Array] | None = None,
) -> ValuesIndices:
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
    if _places.is_dask(x):
        from . import _dask

        return _dask.kthvalue(x, k, axis, keepdims, index_dtype, out)
    call = Call("kthvalue", x)
    call.require_real()
    call.returns_values()
    rows = _arguments.axes_of("kthvalue", call.x, axis)
    rank = checked_k("kthvalue", k, 1, rows.length) - 1
    shape = rows.reduced_shape(_arguments.flag("kthvalue", "keepdims", keepdims))
    dtype = _arguments.index_dtype("kthvalue", index_dtype, rows.length)
    values, indices = call.result_pair(shape, call.x.dtype, dtype, out)
    if values.size:
        shape = rows.row_shape(1)
        _steps.select_ranks(call, rows, (rank,), values.reshaped(shape), indices.reshaped(shape))
    return ValuesIndices(*call.finish(values, indices, scalar=True))


@replayed
def top_k(
    x: Array,
    k: int,
    /,
    *,
    axis: int | None = -1,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
    nan_position: NanPosition = "last",
    index_dtype: Any = None,
    out: tuple[Array, Array] | None = None,
) -> ValuesIndices:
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

    Returns
    -------
    ValuesIndices
        The first `k` of the stable sort, so of equal elements the earliest.

    Examples
    --------
    >>> sel.top_k(np.array([3, 9, 3, 1]), 2)
    ValuesIndices(values=array([9, 3]), indices=array([1, 0]))
    """
    if _places.is_dask(x):
        from . import _dask

        return _dask.top_k(
            x, k, axis, index_dtype, out, mode=mode, sorted=sorted, nan_position=nan_position
        )
    call = Call("top_k", x)
    call.returns_values()
    rows = _arguments.axes_of("top_k", call.x, axis)
    k = checked_k("top_k", k, 0, rows.length)
    largest = _arguments.choice("top_k", "mode", mode, ("largest", "smallest")) == "largest"
    nan_first = _arguments.nan_first("top_k", nan_position)
    by_index = not _arguments.flag("top_k", "sorted", sorted)
    dtype = _arguments.index_dtype("top_k", index_dtype, rows.length)
    values, indices = call.result_pair(rows.ordered_shape(k), call.x.dtype, dtype, out)
    if values.size:
        shape = rows.row_shape(k)
        results = values.reshaped(shape), indices.reshaped(shape)
        _steps.top_k(call, rows, *results, by_index, descending=largest, nan_first=nan_first)
    return ValuesIndices(*call.finish(values, indices))


def partition(x: Array, kth: Any, /, axis: int | None = -1) -> Array:
    """Return a copy in which each `kth` place holds the element that a stable sort puts there.

    Parameters
    ----------
    x : array
        Real.
    kth : int or sequence of int
        Places, counted from 0, or from the end if negative.
    axis : int or None
        None flattens `x` in C order.

    Returns
    -------
    array
        What a sort puts before a `kth` place is before it, in an unspecified order.

    Examples
    --------
    >>> sel.partition(np.array([8, 1, 9, 4, 2]), 2)[2]
    np.int64(4)
    """
    call, rows, ranks = _prepare_partition("partition", x, kth, axis)
    call.returns_values()
    result = call.result(rows.ordered_shape(rows.length), call.x.dtype)
    values = result.reshaped(rows.row_shape(rows.length))
    if values.size and _sorts(call, rows, ranks):
        _steps.sort(call, rows, values)
    elif values.size:
        order = call.temporary(values.shape, INT32 if rows.length <= 2**31 else INT64)
        _partition_order(call, rows, ranks, order)
        _steps.take(call, rows, order, values)
    return call.finish(result)[0]


def argpartition(x: Array, kth: Any, /, axis: int | None = -1) -> Array:
    """Return the indices that `partition` an array.

    Parameters
    ----------
    x, kth, axis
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
    call, rows, ranks = _prepare_partition("argpartition", x, kth, axis)
    result = call.result(rows.ordered_shape(rows.length), INT64)
    indices = result.reshaped(rows.row_shape(rows.length))
    if indices.size and _sorts(call, rows, ranks):
        _steps.argsort(call, rows, indices)
    elif indices.size:
        _partition_order(call, rows, ranks, indices)
    return call.finish(result)[0]


def _prepare_partition(
    function: str, x: Array, kth: Any, axis: Any
) -> tuple[Call, Axes, tuple[int, ...]]:
    call = Call(function, x)
    call.require_real()
    rows = _arguments.axes_of(function, call.x, axis)
    listed = _places.to_host(function, "kth", kth).tolist() if hasattr(kth, "shape") else kth
    ranks = set()
    for item in listed if isinstance(listed, list | tuple | range) else [listed]:
        rank = _arguments.integer(function, "kth", item)
        if not -rows.length <= rank < rows.length:
            raise ValueError(
                f"{function}: kth must lie on an axis of length {rows.length}, but is {rank}"
            )
        ranks.add(rank % rows.length)
    return call, rows, tuple(sorted(ranks))


def _sorts(call: Call, rows: Axes, ranks: tuple[int, ...]) -> bool:
    """The device has no say in this, so even the unspecified order is the same on all."""
    return rows.length <= call.tuning("partition_sort_length") or len(ranks) > MAX_PIVOTS


def _partition_order(call: Call, rows: Axes, ranks: tuple[int, ...], order: View) -> None:
    """Select the pivots, label each element with its gap, and count the labels into place."""

    def along_rows(count: int, dtype: Any) -> View:
        shape, axis = rows.row_shape(count), rows.axes[-1]
        last = call.temporary((*shape[:axis], *shape[axis + 1 :], count), dtype)
        return last.permuted([*range(axis), len(shape) - 1, *range(axis, len(shape) - 1)])

    pivots, labels = along_rows(len(ranks), INT64), along_rows(rows.length, UINT8)
    _steps.select_ranks(call, rows, ranks, along_rows(len(ranks), rows.x.dtype), pivots)
    call.launch("label", rows.x, rows.axes, labels, other=pivots, count=len(ranks))
    _steps.argsort(call, rows.on(labels), order)
