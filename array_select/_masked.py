"""Statistics of NumPy's masked arrays: masked entries become NaN or nodata."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _quantiles
from ._call import Call
from ._dtypes import lookup
from ._extremes import argmax
from ._quantiles import PICKING, Statistic
from ._results import ValuesIndices
from ._sets import unique_values


def compute(statistic: Statistic, x: Any, out: Any) -> Any:
    function = statistic.function
    call = Call(function, x.data)
    call.require_real()
    data, mask = call.x.owner, np.ma.getmaskarray(x)
    axes = _arguments.axes_of(function, call.x, statistic.axis, several=True).axes
    axes = tuple(axis for axis in axes if axis < data.ndim)
    nodata = _arguments.nodata_bits(function, statistic.nodata, call.x.dtype)

    filled, marker = filled_in(data, mask, statistic.nodata)
    if call.dry:
        call.dry.temporary_bytes += filled.nbytes
    result = _quantiles.compute(statistic._replace(skip_nans=True, nodata=marker), filled, None)
    values, indices = (np.asarray(a) for a in (result if statistic.return_indices else (result, 0)))
    if statistic.method in PICKING:
        values = values.astype(data.dtype, copy=False)

    missing = mask
    if nodata is not None:
        missing = missing | (data == np.array(nodata, f"u{data.itemsize}").view(data.dtype))
    if call.x.dtype.kind == "f" and statistic.skip_nans:
        missing = missing | np.isnan(data)
    elif call.x.dtype.kind == "f":
        _spread_nans(np.isnan(data) & ~mask, axes, statistic, values, indices)
    empty = np.broadcast_to(missing.all(axes, keepdims=statistic.keepdims), values.shape)

    if out is not None:
        return _deliver(call, out, values, indices if statistic.return_indices else None, empty)
    masked = np.ma.MaskedArray(values, empty.copy())[()]
    return ValuesIndices(masked, indices[()]) if statistic.return_indices else masked


def filled_in(data: NDArray[Any], mask: NDArray[np.bool_], nodata: Any) -> tuple[NDArray[Any], Any]:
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
    present = unique_values(data[~mask])
    return data, int(present[argmax(present[1:] != present[:-1] + 1)]) + 1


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
        np.copyto(indices, argmax(rows, axis=-1), where=spoilt)


def _deliver(
    call: Call,
    out: Any,
    values: NDArray[Any],
    indices: NDArray[Any] | None,
    empty: NDArray[np.bool_],
) -> Any:
    pair = indices is not None and isinstance(out, tuple | list) and len(out) == 2
    target = out[0] if pair else out
    if not isinstance(target, np.ma.MaskedArray):
        raise TypeError(
            f"{call.function}: out must hold a masked array, since x is one, "
            f"but is a {type(target).__name__}"
        )
    sources = [call.view("x", array) for array in (values, indices) if array is not None]
    views: tuple[Any, ...]
    if indices is None:
        views = (call.result(values.shape, sources[0].dtype, target.data),)
    else:
        views = call.result_pair(
            values.shape, sources[0].dtype, sources[1].dtype, (target.data, out[1]) if pair else out
        )
    for source, view in zip(sources, views, strict=True):
        call.copy(source, view)
    call.finish(*views)
    target.mask = empty
    return out if indices is None else ValuesIndices(*out)
