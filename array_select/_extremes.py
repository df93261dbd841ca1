"""argmax and its relatives."""

from typing import Any

import numpy as np

from . import _arguments, _places, _steps
from ._arguments import Axes
from ._call import Call
from ._dtypes import INT64
from ._replay import replayed
from ._results import Array, ValuesIndices
from ._view import View


def _extreme(function: str, x: Array, axis: Any, keepdims: Any, index_dtype: Any, out: Any) -> Any:
    if _places.is_dask(x):
        from . import _dask

        return _dask.extreme(function, x, axis, keepdims, index_dtype, out)
    call = Call(function, x)
    rows = _arguments.axes_of(function, call.x, axis)
    if rows.length == 0:
        raise ValueError(f"{function}: x has shape {call.x.shape}, so axis={axis} is empty")
    shape = rows.reduced_shape(_arguments.flag(function, "keepdims", keepdims))
    dtype = _arguments.index_dtype(function, index_dtype, rows.length)
    results: tuple[View, ...]
    if function.endswith("_with_index"):
        call.returns_values()
        results = call.result_pair(shape, call.x.dtype, dtype, out)
    else:
        results = (call.result(shape, dtype, out),)

    if results[0].size:
        *values, indices = (view.reshaped(rows.row_shape(1)) for view in results)
        descending = "max" in function
        if function.startswith("nan") and call.x.dtype.kind in "fc":
            _skip_nans(call, rows, indices, descending)
        else:
            _steps.extreme(
                call,
                rows,
                values[0] if values else None,
                indices,
                descending=descending,
                nan_first=True,
            )
    arrays = call.finish(*results, scalar=True)
    return arrays[0] if len(arrays) == 1 else ValuesIndices(*arrays)


def _skip_nans(call: Call, rows: Axes, indices: View, descending: bool) -> None:
    """`indices` may be the user's array, so it is written only if no slice is all NaN."""
    values, found = (
        call.temporary(indices.shape, rows.x.dtype),
        call.temporary(indices.shape, indices.dtype),
    )
    _steps.extreme(call, rows, values, found, descending=descending)
    worst = call.temporary((1,), rows.x.dtype)
    everything = _arguments.axes_of(call.function, values.reshaped((values.size,)), 0)
    _steps.extreme(call, everything, worst, call.temporary((1,), INT64), nan_first=True)
    if np.isnan(call.download(worst)).any():
        raise ValueError(f"{call.function}: x has a slice that is all NaN")
    call.copy(found, indices)


@replayed
def argmax(
    x: Array,
    /,
    *,
    axis: int | None = None,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: Array = None,
) -> Array:
    """Return the index of the first greatest element, or of the first NaN.

    Parameters
    ----------
    x : array
        Real or complex, and not empty along `axis`.
    axis : int or None
        None flattens `x` in C order.
    keepdims : bool
        Keep the reduced axis, with length one.
    index_dtype : {int64, int32}, optional
        The result's dtype; int64 by default.
    out : array, optional
        Receives the result.

    Examples
    --------
    >>> sel.argmax(np.array([[0, 9, 9], [4, 3, 2]]), axis=1)
    array([1, 0])
    """
    return _extreme("argmax", x, axis, keepdims, index_dtype, out)


@replayed
def argmin(
    x: Array,
    /,
    *,
    axis: int | None = None,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: Array = None,
) -> Array:
    """Return the index of the first least element, or of the first NaN.

    The arguments are those of `argmax`.

    Examples
    --------
    >>> sel.argmin(np.array([2.0, np.nan, 1.0]))
    np.int64(1)
    """
    return _extreme("argmin", x, axis, keepdims, index_dtype, out)


def nanargmax(
    x: Array,
    /,
    *,
    axis: int | None = None,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: Array = None,
) -> Array:
    """Return the index of the first greatest element that is not NaN.

    The arguments are those of `argmax`. A slice that is all NaN is a ValueError, so the call waits
    for the device.

    Examples
    --------
    >>> sel.nanargmax(np.array([np.nan, -np.inf]))
    np.int64(1)
    """
    return _extreme("nanargmax", x, axis, keepdims, index_dtype, out)


def nanargmin(
    x: Array,
    /,
    *,
    axis: int | None = None,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: Array = None,
) -> Array:
    """Return the index of the first least element that is not NaN.

    It behaves as `nanargmax` does.

    Examples
    --------
    >>> sel.nanargmin(np.array([2.0, np.nan, 1.0]))
    np.int64(2)
    """
    return _extreme("nanargmin", x, axis, keepdims, index_dtype, out)


@replayed
def max_with_index(
    x: Array,
    /,
    *,
    axis: int | None = None,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: tuple[Array, Array] | None = None,
) -> ValuesIndices:
    """Return the element that `argmax` finds, and its index, in one pass.

    The arguments are those of `argmax`, but `out` is a pair of arrays.

    Examples
    --------
    >>> sel.max_with_index(np.array([[0, 9], [4, 3]]), axis=0)
    ValuesIndices(values=array([4, 9]), indices=array([1, 0]))
    """
    pair: ValuesIndices = _extreme("max_with_index", x, axis, keepdims, index_dtype, out)
    return pair


@replayed
def min_with_index(
    x: Array,
    /,
    *,
    axis: int | None = None,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: tuple[Array, Array] | None = None,
) -> ValuesIndices:
    """Return the element that `argmin` finds, and its index, in one pass.

    The arguments are those of `max_with_index`.

    Examples
    --------
    >>> sel.min_with_index(np.array([[0, 9], [4, 3]]), axis=0)
    ValuesIndices(values=array([0, 3]), indices=array([0, 1]))
    """
    pair: ValuesIndices = _extreme("min_with_index", x, axis, keepdims, index_dtype, out)
    return pair
