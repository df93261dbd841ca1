"""Calls on a wrapped `x`. Statistics and extremes honour its mask.

The kernels know no masks. They get a copy whose masked entries hold a value that they skip, or
that cannot win.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._dtypes import INT64, DType, numpy_dtype
from ._engine import calls
from ._engine.operation import Operation
from ._engine.program import Program
from ._libraries import is_wrapper, kinds
from ._libraries.contents import NANS, Flags
from ._libraries.wrappers import contents_of
from ._ops import arguments
from ._ops.deliver import Deliver
from ._ops.extreme import Extreme
from ._ops.rows import Axes
from ._ops.statistic import Statistic
from ._ops.unique import Unique
from ._shapes import Shaped


class _Masked(NamedTuple):
    data: NDArray[Any]  # a view of the user's
    mask: Flags
    dtype: DType

    def filled(self, value: Any, dtype: Any = None) -> NDArray[Any]:
        copy = self.data.astype(dtype or numpy_dtype(self.dtype))
        np.copyto(copy, np.array(value, copy.dtype), where=self.mask)
        return copy

    def nans(self) -> Flags:
        """Those that are not masked."""
        if self.dtype.kind not in NANS:
            return np.zeros_like(self.mask)
        with np.errstate(invalid="ignore"):  # bfloat16 warns of a signalling NaN
            return np.asarray(np.isnan(self.data) & ~self.mask)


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
    if not isinstance(operation, Statistic | Extreme):
        return contents.plain()

    # Nulls that cannot become NaN can still be skipped.
    if operation.skip_nans and contents.nulls is not None and not contents.has_room_for_nans():
        mask = contents.nulls if contents.mask is None else contents.nulls | contents.mask
        contents = dataclasses.replace(contents, mask=mask, nulls=None)
    data = contents.values()
    if contents.mask is None and not kinds.is_masked(type(x)):
        return data
    mask = np.zeros(data.shape, bool) if contents.mask is None else contents.mask
    return _Masked(data, mask, calls.shaped(function, "x", data).dtype)


def run(operation: Operation, inputs: tuple[Any, ...], out: Any = None) -> Any:
    """As `calls.run`, which refuses a mask, for an `x` that may have one."""
    x = _unwrapped(operation, inputs[0], out)
    if not isinstance(x, _Masked):
        return calls.run(operation, (x, *inputs[1:]), out)
    if isinstance(operation, Statistic):
        results, empty = _statistic(operation, x)
    else:
        assert isinstance(operation, Extreme)
        results, empty = _extreme(operation, x)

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


def plan(operation: Operation, inputs: tuple[Any, ...], out: Any) -> tuple[Program, int]:
    """The Program of `run`'s main step, and the bytes that are copied for it."""
    x, plain = _unwrapped(operation, inputs[0], out), operation
    if not isinstance(x, _Masked):
        return calls.program_of(operation, (x, *inputs[1:]), out), 0
    if isinstance(operation, Statistic):
        plain, filled = _skipping(operation, x)
    else:
        assert isinstance(operation, Extreme)
        filled = x.filled(_loser(operation, x.dtype))
    program = calls.program_of(plain, (filled,))
    if out is not None:
        inferred = plain.infer([Shaped(x.data.shape, x.dtype)], has_float64=True)
        results = [np.empty(shape or (), numpy_dtype(dtype)) for _, shape, dtype in inferred]
        calls.program_of(*_delivery(operation, x, results, out))
    return program, filled.nbytes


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


def _arrays(result: Any) -> list[NDArray[Any]]:
    return [np.asarray(part) for part in (result if isinstance(result, tuple) else (result,))]


def _first_false(function: str, flags: Flags, axis: Any, keepdims: bool) -> list[NDArray[Any]]:
    """For each slice: whether it has no false flag, and the index of the first, or else 0."""
    least = Extreme(function, axis, keepdims, INT64, largest=False, with_values=True)
    return _arrays(calls.run(least, (flags,)))


# The argmax family


def _extreme(extreme: Extreme, x: _Masked) -> tuple[list[NDArray[Any]], Flags]:
    """The results, and which slices have nothing valid."""
    function = extreme.function
    skipped = np.asarray(x.mask | x.nans()) if extreme.skip_nans else x.mask
    empty, first_valid = _first_false(function, skipped, extreme.axis, extreme.keepdims)
    if extreme.skip_nans and empty.any():
        raise ValueError(f"{function}: x has a slice that is all NaN or masked")
    results = _arrays(calls.run(extreme, (x.filled(_loser(extreme, x.dtype)),)))
    # A masked entry wins only a tie with every valid one, and then it lies before them all.
    np.maximum(results[-1], first_valid, out=results[-1])
    return results, empty


def _loser(extreme: Extreme, dtype: DType) -> Any:
    """A value that beats no other."""
    if dtype.kind in "fc":
        end = -np.inf if extreme.largest else np.inf
        return complex(end, end) if dtype.kind == "c" else end
    if dtype.kind == "b":
        return not extreme.largest
    if dtype.kind in "Mm":  # the least int64 is NaT
        return -(2**63 - 1) if extreme.largest else 2**63 - 1
    limits = np.iinfo(numpy_dtype(dtype))
    return limits.min if extreme.largest else limits.max


# Medians and quantiles


def _statistic(statistic: Statistic, x: _Masked) -> tuple[list[NDArray[Any]], Flags]:
    """The results, and which slices have nothing valid."""
    skipping, filled = _skipping(statistic, x)
    results = _arrays(calls.run(skipping, (filled,)))
    if statistic.picks:  # the copy may be wider
        results[0] = results[0].astype(numpy_dtype(x.dtype), copy=False)

    rows = Axes.of(statistic.function, x.data.shape, statistic.axis)
    axes = () if rows.adds_axis else rows.axes
    missing, nodata = x.mask, statistic.nodata_bits(x.dtype)
    if nodata is not None:
        value = np.array(nodata, f"u{x.dtype.size}").view(numpy_dtype(x.dtype))
        missing = missing | (x.data == value)
    if x.dtype.kind in NANS and statistic.skip_nans:
        missing = missing | x.nans()
    elif x.dtype.kind in NANS:
        _spread_nans(statistic, x, axes, results)
    empty = missing.all(axes, keepdims=statistic.keepdims)
    return results, np.broadcast_to(empty, results[0].shape)


def _skipping(statistic: Statistic, x: _Masked) -> tuple[Statistic, NDArray[Any]]:
    """A statistic and a plain array with the same answers, but that it skips every NaN."""
    arguments.check_real(statistic.function, x.dtype)
    statistic.nodata_bits(x.dtype)  # raises if it does not fit
    nodata = statistic.nodata
    if x.dtype.kind in NANS:
        filled = x.filled(NANS[x.dtype.kind])
    elif nodata is not None:
        filled = x.filled(nodata)
    else:
        nodata, dtype = _spare_value(statistic.function, x)
        filled = x.filled(nodata, dtype)
    return dataclasses.replace(statistic, skip_nans=True, nodata=nodata), filled


def _spare_value(function: str, x: _Masked) -> tuple[int, str]:
    """An integer that no valid entry has, and a dtype that holds it and them."""
    if x.dtype.kind != "b":
        limits = np.iinfo(x.dtype.name)
        for end in (limits.max, limits.min):
            if not (x.data == end).any(where=~x.mask):
                return end, x.dtype.name
    if x.dtype.size < 8:
        return -(1 << 16 * x.dtype.size - 1), f"i{2 * x.dtype.size}"
    present = calls.run(Unique(function), (x.data[~x.mask],))
    _, gap = _first_false(function, present[1:] == present[:-1] + 1, None, False)
    return int(present[gap]) + 1, x.dtype.name


def _spread_nans(
    statistic: Statistic, x: _Masked, axes: tuple[int, ...], results: Sequence[NDArray[Any]]
) -> None:
    """The kernels skipped the NaNs that were not masked, too."""
    nans, values = x.nans(), results[0]
    spoilt = nans.any(axes, keepdims=statistic.keepdims)
    np.copyto(values, np.array(NANS[x.dtype.kind], values.dtype), where=spoilt)
    if statistic.return_indices and spoilt.any():
        rows = np.moveaxis(nans, axes, range(-len(axes), 0)).reshape(*np.shape(spoilt), -1)
        np.copyto(results[1], _first_false(statistic.function, ~rows, -1, False)[1], where=spoilt)
