"""Statistics of NumPy's masked arrays: masked entries become NaN or nodata."""

import dataclasses
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ._dtypes import INT64, lookup, numpy_dtype
from ._engine import calls
from ._engine.operation import Operation
from ._libraries import kinds
from ._ops import arguments
from ._ops.deliver import Deliver
from ._ops.extreme import Extreme
from ._ops.rows import Axes
from ._ops.statistic import Statistic
from ._ops.unique import Unique
from ._results import ValuesIndices


def takes(operation: Operation, x: Any) -> TypeGuard[Statistic]:
    return isinstance(operation, Statistic) and kinds.is_masked(type(x))


def run(operation: Operation, inputs: tuple[Any, ...], out: Any = None) -> Any:
    """As `calls.run`, which refuses a masked array, for an `x` that may be one."""
    if takes(operation, inputs[0]):
        return _compute(operation, inputs[0], out)
    return calls.run(operation, inputs, out)


def unmasked(statistic: Statistic, x: Any) -> tuple[Statistic, NDArray[Any]]:
    """A statistic and a plain array with the same answers, but where a slice has no valid one."""
    dtype = calls.shaped(statistic.function, "x", x.data).dtype
    arguments.check_real(statistic.function, dtype)
    statistic.nodata_bits(dtype)  # raises if it does not fit
    data = x.data.astype(numpy_dtype(dtype), copy=False)
    filled, marker = _filled_in(data, np.ma.getmaskarray(x), statistic.nodata)
    return dataclasses.replace(statistic, skip_nans=True, nodata=marker), filled


def _compute(statistic: Statistic, x: Any, out: Any) -> Any:
    skipping, filled = unmasked(statistic, x)
    result = calls.run(skipping, (filled,))
    values, indices = (np.asarray(a) for a in (result if statistic.return_indices else (result, 0)))
    dtype = calls.shaped(statistic.function, "x", x.data).dtype
    if statistic.picks:
        values = values.astype(numpy_dtype(dtype), copy=False)

    data, mask = x.data, np.ma.getmaskarray(x)
    rows = Axes.of(statistic.function, data.shape, statistic.axis)
    axes = () if rows.adds_axis else rows.axes
    missing, nodata = mask, statistic.nodata_bits(dtype)
    if nodata is not None:
        missing = missing | (data == np.array(nodata, f"u{dtype.size}").view(numpy_dtype(dtype)))
    if dtype.kind == "f" and statistic.skip_nans:
        missing = missing | np.isnan(data)
    elif dtype.kind == "f":
        _spread_nans(np.isnan(data) & ~mask, axes, statistic, values, indices)
    empty = np.broadcast_to(missing.all(axes, keepdims=statistic.keepdims), values.shape)

    if out is not None:
        results = (values, indices) if statistic.return_indices else (values,)
        return _deliver(statistic, data, results, empty, out)
    masked = np.ma.MaskedArray(values, empty.copy())[()]
    return ValuesIndices(masked, indices[()]) if statistic.return_indices else masked


def _first_true(rows: NDArray[np.bool_]) -> Any:
    return calls.run(Extreme("argmax", -1, False, INT64, largest=True), (rows,))


def _filled_in(
    data: NDArray[Any], mask: NDArray[np.bool_], nodata: Any
) -> tuple[NDArray[Any], Any]:
    """`data` with something to skip in place of masked entries, and the nodata that skips it."""
    dtype = lookup(data.dtype)
    if dtype is not None and dtype.kind == "f":
        return np.where(mask, data.dtype.type(np.nan), data), nodata
    if nodata is None:
        data, nodata = _with_spare_value(data, mask)
    return np.where(mask, data.dtype.type(nodata), data), nodata


def _with_spare_value(data: NDArray[Any], mask: NDArray[np.bool_]) -> tuple[NDArray[Any], int]:
    if data.dtype.kind != "b":
        for end in (np.iinfo(data.dtype).max, np.iinfo(data.dtype).min):
            if not (data == end).any(where=~mask):
                return data, end
    if data.itemsize < 8:
        return data.astype(f"i{2 * data.itemsize}"), -(1 << 16 * data.itemsize - 1)
    present = calls.run(Unique("unique_values"), (data[~mask],))
    return data, int(present[_first_true(present[1:] != present[:-1] + 1)]) + 1


def _spread_nans(
    nans: NDArray[np.bool_],
    axes: tuple[int, ...],
    statistic: Statistic,
    values: NDArray[Any],
    indices: NDArray[Any],
) -> None:
    """The kernels skipped the NaNs that were not masked, too."""
    spoilt = nans.any(axes, keepdims=statistic.keepdims)
    np.copyto(values, values.dtype.type(np.nan), where=spoilt)
    if statistic.return_indices and spoilt.any():
        rows = np.moveaxis(nans, axes, range(-len(axes), 0)).reshape(*np.shape(spoilt), -1)
        np.copyto(indices, _first_true(rows), where=spoilt)


def _deliver(
    statistic: Statistic,
    data: NDArray[Any],
    results: tuple[NDArray[Any], ...],
    empty: NDArray[np.bool_],
    out: Any,
) -> Any:
    outs = calls.split_out(statistic, out)
    if not isinstance(outs[0], np.ma.MaskedArray):
        raise TypeError(
            f"{statistic.function}: out must hold a masked array, since x is one, "
            f"but is a {type(outs[0]).__name__}"
        )
    plain = (outs[0].data, outs[1]) if statistic.return_indices else outs[0].data
    calls.run(Deliver(statistic.function, statistic.return_indices), (data, *results), plain)
    outs[0].mask = empty
    return statistic.pack(outs)
