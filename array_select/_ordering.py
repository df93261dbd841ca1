"""sort and argsort."""

from typing import Any, Literal

from . import _arguments, _steps
from ._call import Call
from ._replay import replayed
from ._results import Array

NanPosition = Literal["last", "first"]
Kind = Literal["stable", "mergesort", "radixsort"]


def _ordering(
    function: str, descending: Any, stable: Any, nan_position: Any, kind: Any
) -> dict[str, bool]:
    _arguments.flag(function, "stable", stable)
    if kind is not None:
        _arguments.choice(function, "kind", kind, ("stable", "mergesort", "radixsort"))
    return {
        "descending": _arguments.flag(function, "descending", descending),
        "nan_first": _arguments.nan_first(function, nan_position),
    }


@replayed
def sort(
    x: Array,
    /,
    *,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    nan_position: NanPosition = "last",
    kind: Kind | None = None,
    out: Array = None,
) -> Array:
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
    kind : {"stable", "mergesort", "radixsort"}, optional
        A hint, as in dpctl.tensor. It never changes the result.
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
    call = Call("sort", x)
    call.returns_values()
    ordering = _ordering("sort", descending, stable, nan_position, kind)
    rows = _arguments.axes_of("sort", call.x, axis)
    values = call.result(rows.ordered_shape(rows.length), call.x.dtype, out)
    if values.size:
        _steps.sort(call, rows, values.reshaped(rows.row_shape(rows.length)), **ordering)
    return call.finish(values)[0]


@replayed
def argsort(
    x: Array,
    /,
    *,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    nan_position: NanPosition = "last",
    kind: Kind | None = None,
    index_dtype: Any = None,
    out: Array = None,
) -> Array:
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
    call = Call("argsort", x)
    ordering = _ordering("argsort", descending, stable, nan_position, kind)
    rows = _arguments.axes_of("argsort", call.x, axis)
    dtype = _arguments.index_dtype("argsort", index_dtype, rows.length)
    indices = call.result(rows.ordered_shape(rows.length), dtype, out)
    if indices.size:
        _steps.argsort(call, rows, indices.reshaped(rows.row_shape(rows.length)), **ordering)
    return call.finish(indices)[0]
