"""The unique_* functions of the Array API standard."""

from . import _arguments, _steps
from ._call import Call
from ._dtypes import INT64
from ._results import Array, UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from ._view import View


def _unique(function: str, x: Array, fields: tuple[str, ...]) -> list[Array]:
    call = Call(function, x)
    call.returns_values()
    rows = _arguments.axes_of(function, call.x, None)
    length, dtype = rows.length, call.x.dtype
    inverse = call.result(call.x.shape, INT64) if "inverse_indices" in fields else None
    ordered = call.temporary((length,), dtype)
    order = call.temporary((length,), INT64) if inverse else None
    starts = call.temporary((length + 2,), INT64)  # the count of runs, their starts, the length

    count = 0
    if length:
        shape = rows.row_shape(length)
        if order:
            _steps.argsort(call, rows, order.reshaped(shape))
            _steps.take(call, rows, order.reshaped(shape), ordered.reshaped(shape))
        else:
            _steps.sort(call, rows, ordered.reshaped(shape))
        call.launch("runs", ordered, (0,), starts, inverse, order, needle_type=dtype.id)
        total = call.temporary((1,), INT64)
        call.copy(starts.sliced(0, 0, 1), total)
        count = int(call.download(total)[0])

    def at_starts(source: View) -> View:
        result = call.result((count,), source.dtype)
        if count:
            _steps.take(
                call, _arguments.axes_of(function, source, 0), starts.sliced(0, 1, count), result
            )
        return result

    results = [at_starts(ordered)]
    if order and "indices" in fields:
        results.append(at_starts(order))
    if inverse:
        results.append(inverse)
    if "counts" in fields:
        results.append(call.result((count,), INT64))
        if count:
            call.launch(
                "differences", starts.sliced(0, 1, count + 1), (0,), results[-1], count=count
            )
    return call.finish(*results)


def unique_values(x: Array, /) -> Array:
    """Return the distinct elements of an array, ascending.

    Each is its first occurrence, which decides the sign of a zero. Every NaN is distinct. The
    result's size depends on the data, so the call waits for the device.

    Examples
    --------
    >>> sel.unique_values(np.array([[3, 1], [3, 2]]))
    array([1, 2, 3])
    """
    return _unique("unique_values", x, ())[0]


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """Return `unique_values`, and how often each occurs.

    Examples
    --------
    >>> sel.unique_counts(np.array([3, 1, 3]))
    UniqueCountsResult(values=array([1, 3]), counts=array([1, 2]))
    """
    return UniqueCountsResult(*_unique("unique_counts", x, UniqueCountsResult._fields))


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """Return `unique_values`, and indices into them, in the shape of `x`, that rebuild `x`.

    Examples
    --------
    >>> sel.unique_inverse(np.array([3, 1, 3])).inverse_indices
    array([1, 0, 1])
    """
    return UniqueInverseResult(*_unique("unique_inverse", x, UniqueInverseResult._fields))


def unique_all(x: Array, /) -> UniqueAllResult:
    """Return `unique_values`, the flat index of each, the inverse indices, and the counts.

    Examples
    --------
    >>> sel.unique_all(np.array([3, 1, 3])).indices
    array([1, 0])
    """
    return UniqueAllResult(*_unique("unique_all", x, UniqueAllResult._fields))
