"""Calls on a wrapped `x`. An operation that can skip elements gets its mask as one more input.

Moving windows read no mask, so they get a copy in which the masked elements are missing.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ._dtypes import INT64, numpy_dtype
from ._engine import calls
from ._engine.operation import Operation
from ._engine.program import Program
from ._libraries import is_wrapper, kinds, to_host
from ._libraries.contents import Flags
from ._libraries.wrappers import contents_of
from ._ops.deliver import Deliver
from ._ops.extreme import Extreme
from ._ops.filtered import Filtered
from ._ops.spread import Spread
from ._ops.statistic import Statistic
from ._ops.windows import Windowed

Inputs = tuple[Any, ...]


class _Masked(NamedTuple):
    data: NDArray[Any]  # a view of the user's
    mask: Flags  # it broadcasts to the data


def _unwrapped(operation: Operation, x: Any, out: Any) -> Any:
    """A `_Masked`, or else an array for `calls.run`."""
    if not is_wrapper(type(x)):
        return x
    function = operation.function
    contents = contents_of(function, operation.input_names[0], x)
    if contents.unit is not None and out is not None and operation.returns_values:
        target = calls.split_out(operation, out)[0]
        if isinstance(target, np.ndarray):
            contents.check_unit(contents_of(function, operation.out_names[0], target))
    if not isinstance(operation, Filtered):
        return contents.plain()

    # Nulls that cannot become NaN can still be skipped.
    skips_nans = not isinstance(operation, Statistic | Extreme) or operation.skip_nans
    if skips_nans and contents.nulls is not None and not contents.has_room_for_nans():
        mask = contents.nulls if contents.mask is None else contents.nulls | contents.mask
        contents = dataclasses.replace(contents, mask=mask, nulls=None)
    data = contents.values()
    if contents.mask is None and not kinds.is_masked(type(x)):
        return data
    return _Masked(data, np.zeros((), bool) if contents.mask is None else contents.mask)


def _with_mask(operation: Filtered, x: _Masked, inputs: Inputs) -> tuple[Filtered, Inputs]:
    """The call on the bare data. A mask and a `where` are joined, since kernels read only one."""
    beside, mask = operation.named(inputs), x.mask
    if "where" in beside:
        names = operation.input_names
        given = zip(names, (x.data, *inputs[1:]), strict=True)
        operation.check_beside([calls.shaped(operation.function, *named) for named in given])
        mask = mask | ~to_host(operation.function, "where", beside.pop("where"))
    # The robust statistics give NaN for an empty slice, and no masked array.
    bare = dataclasses.replace(
        operation, beside=(*beside, "mask"), reports_empty=not isinstance(operation, Spread)
    )
    return bare, (x.data, *beside.values(), np.asarray(mask))


def run(operation: Operation, inputs: Inputs, out: Any = None) -> Any:
    """As `calls.run`, which refuses a mask, for an `x` that may have one."""
    x = _unwrapped(operation, inputs[0], out)
    if not isinstance(x, _Masked):
        return calls.run(operation, (x, *inputs[1:]), out)
    assert isinstance(operation, Filtered)
    if isinstance(operation, Windowed):
        return _windows(operation, x)
    if isinstance(operation, Spread):
        return calls.run(*_with_mask(operation, x, inputs))
    if _is_complex_extreme(operation, x):
        *results, empty = _complex_extreme(operation, x)
    else:
        *results, empty = calls.run(*_with_mask(operation, x, inputs))
    empty = np.broadcast_to(empty, results[0].shape)

    if out is None:
        if operation.returns_values:
            results[0] = np.ma.MaskedArray(results[0], empty.copy())
        return operation.pack([result[()] for result in results])
    calls.run(*_delivery(operation, x, results, out))
    outs = calls.split_out(operation, out)
    for number, target in enumerate(outs):
        if kinds.holds_mask(type(target)):
            target.mask = empty.copy() if number == 0 and operation.returns_values else False
    return operation.pack(outs)


def plan(operation: Operation, inputs: Inputs, out: Any) -> tuple[Program, int]:
    """The Program of `run`'s main step, and the bytes that are copied for it."""
    x = _unwrapped(operation, inputs[0], out)
    if not isinstance(x, _Masked):
        return calls.program_of(operation, (x, *inputs[1:]), out), 0
    assert isinstance(operation, Filtered)
    if isinstance(operation, Windowed):
        operation, filled = _filled(operation, x)
        program, copied = calls.program_of(operation, (filled,)), filled.nbytes
    elif _is_complex_extreme(operation, x):
        program, copied = calls.program_of(operation, (x.data,)), x.data.nbytes
    else:
        bare, given = _with_mask(operation, x, inputs)
        program = calls.program_of(bare, given)
        copied = given[-1].nbytes if "where" in operation.beside else 0
    if out is not None:
        views = [program.first.results[name] for name in program.result_names if name != "empty"]
        results = [np.empty(view.shape, numpy_dtype(view.dtype)) for view in views]
        calls.program_of(*_delivery(operation, x, results, out))
    return program, copied


def _delivery(
    operation: Operation, x: _Masked, results: Sequence[NDArray[Any]], out: Any
) -> tuple[Operation, tuple[Any, ...], Any]:
    """The call that checks `out`, and copies the results into its data."""
    outs = calls.split_out(operation, out)
    if operation.returns_values and not kinds.holds_mask(type(outs[0])):
        raise TypeError(
            f"{operation.function}: out must hold a masked array, since x is one, "
            f"but is a {type(outs[0]).__name__}"
        )
    data = [np.asarray(a) if kinds.holds_mask(type(a)) else a for a in outs]
    is_pair = len(outs) == 2
    return Deliver(operation.function, is_pair), (x.data, *results), data if is_pair else data[0]


def as_for(operation: Windowed, is_masked: bool) -> Windowed:
    """A masked result has room for empty windows, whatever its dtype."""
    return dataclasses.replace(operation, reports_empty=is_masked)


def _filled(operation: Windowed, x: _Masked) -> tuple[Windowed, NDArray[Any]]:
    """Integers without `nodata` get one: from a wider dtype, or else a value that they lack."""
    data, described = x.data, calls.shaped(operation.function, "x", x.data)
    as_for(operation, True).infer([described], has_float64=True)
    if described.dtype.has_nans:
        return operation, np.where(
            x.mask, np.array("NaT" if described.dtype.is_time else np.nan, data.dtype), data
        )
    nodata = operation.nodata
    if nodata is None and data.itemsize < 8:
        data = data.astype(f"i{2 * data.itemsize}")
        nodata = np.iinfo(data.dtype).min
    elif nodata is None:
        spares = range(2**63 - 3, 0, -(3**20))
        cval = getattr(operation, "cval", None)
        nodata = next(spare for spare in spares if spare != cval and not (data == spare).any())
    filled = np.where(x.mask, np.array(nodata, data.dtype), data)
    return dataclasses.replace(operation, nodata=nodata), filled


def _windows(operation: Windowed, x: _Masked) -> NDArray[Any]:
    operation, filled = _filled(operation, x)
    values = calls.run(operation, (filled,))
    if values.dtype.kind in "biu":
        return np.ma.MaskedArray(values.astype(x.data.dtype.name), values == operation.nodata)
    picked = values
    if isinstance(operation, Statistic) and not operation.picks and np.isinf(filled).any():
        # Between the two infinities lies a NaN, though the window is not empty.
        picked = calls.run(dataclasses.replace(operation, method="lower"), (filled,))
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
