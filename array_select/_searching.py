"""searchsorted and isin."""

from typing import Any, Literal

from . import _arguments, _steps
from ._call import Call
from ._dtypes import BOOL, BY_NAME, COMPLEX128, FLOAT64, INT64, UINT64, to_bits
from ._results import Array
from ._view import View


def _is_number(value: Any) -> bool:
    return type(value) in (bool, int, float, complex)


def _operand(call: Call, name: str, value: Any) -> View:
    """An array, or a Python number. Beside floats, the standard gives a number their dtype."""
    if not _is_number(value):
        return call.view(name, value)
    wider = (INT64, UINT64) if isinstance(value, int) else ()
    for dtype in (call.x.dtype, *wider, FLOAT64, COMPLEX128):
        bits = to_bits(value, dtype)
        if bits is not None:
            break
    else:
        raise ValueError(
            f"{call.function}: {name} must fit in float64, but has {value.bit_length()} bits"
        )
    # Kernels write it, since a copy from the host could not be captured in a graph.
    part = (
        BY_NAME[f"uint{4 * dtype.size}"] if dtype.kind == "c" else BY_NAME[f"uint{8 * dtype.size}"]
    )
    parts = call.temporary((dtype.size // part.size,), part)
    for index in range(parts.size):
        call.fill(parts.sliced(0, index, 1), (bits >> 8 * part.size * index) % (1 << 8 * part.size))
    return View(parts.address, (), (), dtype, parts.owner)


def _search(call: Call, haystack: View, needles: View, side: str, result: View) -> None:
    if result.size and haystack.size:
        options = {"count": needles.size, "needle_type": needles.dtype.id, "side": side}
        call.launch(
            "search", haystack, (0,), result, None, call.dense(needles), ((0,), 1), **options
        )
    else:
        call.fill(result, int(side == "lacks"))


def _in_order(call: Call, sorter: Array) -> View:
    order, length = call.view("sorter", sorter), call.x.size
    if order.dtype.kind not in "iu":
        raise TypeError(
            f"searchsorted: sorter must hold integers, but has dtype {order.dtype.name}"
        )
    if order.shape != call.x.shape:
        raise ValueError(
            f"searchsorted: sorter must have shape {call.x.shape}, but has {order.shape}"
        )
    if length == 0:
        return call.x
    rows = _arguments.axes_of("searchsorted", order, 0)
    ends, ignored = call.temporary((2,), order.dtype), call.temporary((1,), INT64)
    for end in range(2):
        _steps.extreme(call, rows, ends.sliced(0, end, 1), ignored, descending=bool(end))
    for index in [] if call.dry else call.download(ends).tolist():
        if not 0 <= index < length:
            raise ValueError(
                f"searchsorted: sorter must hold indices below {length}, but has {index}"
            )
    # The indices are not negative, so their bytes can go into the low end of zeros.
    wide = call.temporary((length,), INT64)
    call.fill(wide, 0)
    call.copy(
        order, View(wide.address, (length,), (8 // order.dtype.size,), order.dtype, wide.owner)
    )
    ordered = call.temporary((length,), call.x.dtype)
    _steps.take(call, rows.on(call.x), wide, ordered)
    return ordered


def searchsorted(
    x1: Array, x2: Array, /, *, side: Literal["left", "right"] = "left", sorter: Array = None
) -> Array:
    """Return the places at which to insert elements so that an array stays sorted.

    Parameters
    ----------
    x1 : array
        One-dimensional and ascending, with any NaNs last.
    x2 : array or number
        The elements. Two dtypes are compared exactly, without a conversion.
    side : {"left", "right"}
        Insert before or after equal elements.
    sorter : array of int, optional
        Indices that sort `x1`. They are checked, so the call waits for the device.

    Returns
    -------
    array
        int64, in the shape of `x2`.

    Examples
    --------
    >>> sel.searchsorted(np.array([2, 4, 4, 8]), np.array([4, 5]), side="right")
    array([3, 3])
    """
    call = Call("searchsorted", x1, name="x1")
    if len(call.x.shape) != 1:
        raise ValueError(f"searchsorted: x1 must have one dimension, but has shape {call.x.shape}")
    _arguments.choice("searchsorted", "side", side, ("left", "right"))
    needles = _operand(call, "x2", x2)
    haystack = call.x if sorter is None else _in_order(call, sorter)
    result = call.result(needles.shape, INT64)
    _search(call, haystack, needles, side, result)
    return call.finish(result, scalar=True)[0]


def isin(x1: Array, x2: Array, /, *, invert: bool = False) -> Array:
    """Return whether each element of `x1` equals some element of `x2`.

    Parameters
    ----------
    x1, x2 : array or number
        Two dtypes are compared exactly. NaN equals nothing.
    invert : bool
        Return whether it equals none.

    Returns
    -------
    array
        bool, in the shape of `x1`.

    Examples
    --------
    >>> sel.isin(np.array([3, 4, 8]), np.array([7, 5, 4]))
    array([False,  True, False])
    """
    call = Call("isin", x2, name="x2") if _is_number(x1) else Call("isin", x1, name="x1")
    side = "lacks" if _arguments.flag("isin", "invert", invert) else "contains"
    needles, members = (
        (_operand(call, "x1", x1), call.x) if _is_number(x1) else (call.x, _operand(call, "x2", x2))
    )
    result = call.result(needles.shape, BOOL)
    haystack = View(members.address, (members.size,), (1,), members.dtype, members.owner)
    if members.size > 1 and result.size:
        rows = _arguments.axes_of("isin", members, None)
        haystack = call.temporary((members.size,), members.dtype)
        _steps.sort(call, rows, haystack.reshaped(rows.row_shape(rows.length)))
    _search(call, haystack, needles, side, result)
    return call.finish(result)[0]
