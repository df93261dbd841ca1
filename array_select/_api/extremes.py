"""argmax and its relatives."""

from typing import Any

from .._ops.extreme import Extreme
from .._results import Array, ValuesIndices
from .annotations import Axes
from .public import Call, traceable


@traceable()
def argmax(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: Array = None,
) -> Call[Array]:
    """Return the index of the first greatest element, or of the first NaN.

    Parameters
    ----------
    x : array
        Real numbers, complex numbers or times. It must not be empty along `axis`.
    axis : None, int or tuple of int
        The axes to reduce; all by default. Several axes give a flat index in C order.
    keepdims : bool
        Keep the reduced axes, with length one.
    index_dtype : {int64, int32}, optional
        The result's dtype; int64 by default.
    out : array, optional
        Receives the result.

    Examples
    --------
    >>> sel.argmax(np.array([[0, 9, 9], [4, 3, 2]]), axis=1)
    array([1, 0])
    """
    operation = Extreme.check("argmax", axis, keepdims, index_dtype, largest=True)
    return Call(operation, (x,), out)


@traceable()
def argmin(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: Array = None,
) -> Call[Array]:
    """Return the index of the first least element, or of the first NaN.

    The arguments are those of `argmax`.

    Examples
    --------
    >>> sel.argmin(np.array([2.0, np.nan, 1.0]))
    np.int64(1)
    """
    operation = Extreme.check("argmin", axis, keepdims, index_dtype, largest=False)
    return Call(operation, (x,), out)


@traceable("where")
def nanargmax(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    index_dtype: Any = None,
    nodata: Any = None,
    where: Array = None,
    default: int | None = None,
    out: Array = None,
) -> Call[Array]:
    """Return the index of the first greatest element that is not missing.

    Parameters
    ----------
    x, axis, keepdims, index_dtype, out
        As in `argmax`. With `nodata`, `where` or `default`, `x` must not be complex.
    nodata, where
        As in `nanmedian`.
    default : int, optional
        The index to give for a slice with no valid element. Without it, such a slice raises
        ValueError, so the call waits for the device.

    Examples
    --------
    >>> sel.nanargmax(np.array([np.nan, -np.inf]))
    np.int64(1)
    >>> clear = np.array([[True, False], [False, False]])
    >>> sel.nanargmax(np.array([[1, 9], [4, 3]]), axis=1, where=clear, default=-1)
    array([ 0, -1])
    """
    operation = Extreme.check(
        "nanargmax",
        axis,
        keepdims,
        index_dtype,
        largest=True,
        skip_nans=True,
        nodata=nodata,
        default=default,
    )
    return Call(operation, operation.with_arrays(x, where=where), out)


@traceable("where")
def nanargmin(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    index_dtype: Any = None,
    nodata: Any = None,
    where: Array = None,
    default: int | None = None,
    out: Array = None,
) -> Call[Array]:
    """Return the index of the first least element that is not missing.

    The arguments are those of `nanargmax`.

    Examples
    --------
    >>> sel.nanargmin(np.array([2.0, np.nan, 1.0]))
    np.int64(2)
    """
    operation = Extreme.check(
        "nanargmin",
        axis,
        keepdims,
        index_dtype,
        largest=False,
        skip_nans=True,
        nodata=nodata,
        default=default,
    )
    return Call(operation, operation.with_arrays(x, where=where), out)


@traceable()
def max_with_index(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: tuple[Array, Array] | None = None,
) -> Call[ValuesIndices]:
    """Return the element that `argmax` finds, and its index, in one pass.

    The arguments are those of `argmax`, but `out` is a pair of arrays.

    Examples
    --------
    >>> sel.max_with_index(np.array([[0, 9], [4, 3]]), axis=0)
    ValuesIndices(values=array([4, 9]), indices=array([1, 0]))
    """
    operation = Extreme.check(
        "max_with_index", axis, keepdims, index_dtype, largest=True, with_values=True
    )
    return Call(operation, (x,), out)


@traceable()
def min_with_index(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    index_dtype: Any = None,
    out: tuple[Array, Array] | None = None,
) -> Call[ValuesIndices]:
    """Return the element that `argmin` finds, and its index, in one pass.

    The arguments are those of `max_with_index`.

    Examples
    --------
    >>> sel.min_with_index(np.array([[0, 9], [4, 3]]), axis=0)
    ValuesIndices(values=array([0, 3]), indices=array([0, 1]))
    """
    operation = Extreme.check(
        "min_with_index", axis, keepdims, index_dtype, largest=False, with_values=True
    )
    return Call(operation, (x,), out)
