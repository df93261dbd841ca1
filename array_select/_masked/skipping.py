"""Statistics and extremes, which skip masked entries. They get the mask as one more input.

Moving windows take a masked element for a missing one, so integers need a value that stands for it.
"""

import dataclasses
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from .._dtypes import INT64
from .._engine import calls
from .._engine.operation import Operation, Result
from .._engine.program import Program
from .._libraries import to_host
from .._libraries.contents import Flags
from .._ops.extreme import Extreme
from .._ops.filtered import Filtered
from .._ops.mode import Mode
from .._ops.spread import Spread
from .._ops.statistic import Statistic
from .._ops.windows import Windowed
from . import delivery

Inputs = tuple[Any, ...]


class _Masked(NamedTuple):
    data: NDArray[Any]  # a view of the user's
    mask: Flags  # it broadcasts to the data

    @classmethod
    def of(cls, x: Any) -> "_Masked":
        return cls(np.asarray(x), np.asarray(np.ma.getmask(x)))


def _with_mask(operation: Filtered, x: _Masked, inputs: Inputs) -> tuple[Filtered, Inputs]:
    """The call on the bare data. A mask and a `where` are joined, since kernels read only one."""
    beside, mask = operation.named(inputs), x.mask
    if "where" in beside:
        names = operation.input_names
        given = zip(names, (x.data, *inputs[1:]), strict=True)
        operation.check_beside([calls.shaped(operation.function, *named) for named in given])
        mask = mask | ~to_host(operation.function, "where", beside.pop("where"))
    # An empty slice shows as NaN in the robust statistics, and as the count 0 in a mode.
    reports_empty = not isinstance(operation, Spread | Mode)
    bare = dataclasses.replace(operation, beside=(*beside, "mask"), reports_empty=reports_empty)
    return bare, (x.data, *beside.values(), np.asarray(mask))


def run(operation: Filtered, inputs: Inputs, out: Any) -> Any:
    x = _Masked.of(inputs[0])
    if isinstance(operation, Windowed):
        return delivery.deliver(operation, x.data, [_windows(operation, x)], out)
    if isinstance(operation, Spread):
        return calls.run(*_with_mask(operation, x, inputs))
    if _is_complex_extreme(operation, x):
        *results, empty = _complex_extreme(operation, x)
    elif isinstance(operation, Mode):
        results = [np.asarray(part) for part in calls.run(*_with_mask(operation, x, inputs))]
        empty = results[1] == 0
    else:
        *results, empty = calls.run(*_with_mask(operation, x, inputs))
    if operation.returns_values:
        results[0] = np.ma.MaskedArray(results[0], np.broadcast_to(empty, results[0].shape).copy())
    return delivery.deliver(operation, x.data, results, out)


def plan(operation: Filtered, inputs: Inputs, out: Any) -> tuple[Program, int]:
    x = _Masked.of(inputs[0])
    if isinstance(operation, Windowed):
        operation, given = _for_windows(operation, x)
        program, copied = (
            calls.program_of(operation, given),
            given[0].nbytes * (given[0] is not x.data),
        )
    elif _is_complex_extreme(operation, x):
        program, copied = calls.program_of(operation, (x.data,)), x.data.nbytes
    else:
        bare, given = _with_mask(operation, x, inputs)
        program = calls.program_of(bare, given)
        copied = given[-1].nbytes if "where" in operation.beside else 0
    if out is not None:
        views = {name: program.first.results[name] for name in program.result_names}
        results = [Result(n, view.shape, view.dtype) for n, view in views.items() if n != "empty"]
        delivery.check(operation, x.data, results, out)
    return program, copied


def as_for(operation: Windowed, is_masked: bool) -> Windowed:
    """A masked result has room for empty windows, whatever its dtype."""
    return dataclasses.replace(operation, reports_empty=is_masked)


def _for_windows(operation: Windowed, x: _Masked) -> tuple[Windowed, Inputs]:
    """The call on the bare data and their mask."""
    data, described = x.data, calls.shaped(operation.function, "x", x.data)
    as_for(operation, True).infer([described], has_float64=True)
    if not described.dtype.has_nans and operation.nodata is None:
        data, nodata = _with_a_spare_value(data, getattr(operation, "cval", None))
        operation = dataclasses.replace(operation, nodata=nodata)
    if x.mask.ndim == 0 and not x.mask:
        return operation, (data,)
    return dataclasses.replace(operation, beside=("mask",)), (data, x.mask)


def _with_a_spare_value(data: NDArray[Any], cval: Any) -> tuple[NDArray[Any], int]:
    """Integers, and a value that neither they nor `cval` have. That may take a wider copy."""
    if data.dtype.kind != "b" and data.size:
        limits = np.iinfo(data.dtype)
        for limit, nearest in ((limits.max, data.max), (limits.min, data.min)):
            if limit not in (cval, nearest()):
                return data, limit
    if data.itemsize < 8:
        wider = data.astype(f"i{2 * data.itemsize}")
        return wider, np.iinfo(wider.dtype).min
    spares = range(2**63 - 3, 0, -(3**20))
    return data, next(spare for spare in spares if spare != cval and not (data == spare).any())


def _windows(operation: Windowed, x: _Masked) -> NDArray[Any]:
    operation, inputs = _for_windows(operation, x)
    values = calls.run(operation, inputs)
    if values.dtype.kind in "biu":
        is_empty = values == operation.nodata
        return np.ma.MaskedArray(values.astype(x.data.dtype.name, copy=False), is_empty)
    picked = values
    if isinstance(operation, Statistic) and not operation.picks and np.isinf(x.data).any():
        # Between the two infinities lies a NaN, though the window is not empty.
        picked = calls.run(dataclasses.replace(operation, method="lower"), inputs)
    return np.ma.MaskedArray(values, np.isnan(picked))


# Complex numbers have no single key, so the kernels that read a mask cannot rank them.


def _is_complex_extreme(operation: Operation, x: _Masked) -> TypeGuard[Extreme]:
    return isinstance(operation, Extreme) and x.data.dtype.kind == "c" and not operation.filters


def _complex_extreme(extreme: Extreme, x: _Masked) -> list[NDArray[Any]]:
    """The results for a copy whose masked entries cannot win, and then which slices are empty."""
    function = extreme.function
    skipped = np.broadcast_to(x.mask | (np.isnan(x.data) & extreme.skip_nans), x.data.shape)
    least = Extreme(function, extreme.keepdims, INT64, False, with_values=True, axis=extreme.axis)
    empty, first_valid = calls.run(least, (skipped,))
    if extreme.skip_nans and empty.any():
        raise ValueError(f"{function}: x has a slice that is all NaN or masked")
    end = -np.inf if extreme.largest else np.inf
    found = calls.run(extreme, (np.where(x.mask, complex(end, end), x.data),))
    results = [np.asarray(part) for part in (found if extreme.with_values else (found,))]
    # A masked entry wins only a tie with every valid one, and then it lies before them all.
    np.maximum(results[-1], first_valid, out=results[-1])
    return [*results, empty]
