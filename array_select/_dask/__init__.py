"""The lazy forms of the functions. This package is imported only when a dask array turns up."""

import functools
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np

from .. import _extremes, _selection, _statistics
from .._quantiles import Statistic
from .._results import Array, ValuesIndices
from . import radix, tree
from .slices import Slices

# A histogram takes half a megabyte for each slice and rank, so it suits only few slices.
MAX_LONG_SLICES = 64
MIN_LONG_LENGTH = 2**16
MAX_WHOLE_SLICE_BYTES = 2**27


def _are_long(slices: Slices) -> bool:
    if not slices.are_split or slices.are_masked or slices.x.size == 0:
        return False
    few = slices.count == 1 or (
        slices.count <= MAX_LONG_SLICES and slices.length >= MIN_LONG_LENGTH
    )
    return few or slices.length * slices.x.dtype.itemsize > MAX_WHOLE_SLICE_BYTES


def _returned(arrays: list[Array]) -> Any:
    return ValuesIndices(*arrays) if len(arrays) == 2 else arrays[0]


def _statistic_of_block(statistic: Statistic, block: Array) -> Any:
    result = _statistics.evaluate(statistic, block)
    return result if statistic.return_indices else (result,)


def statistic(statistic: Statistic, x: Array, out: Any) -> Any:
    slices = Slices(
        statistic.function,
        x,
        statistic.axis,
        out,
        lambda a: _statistics.evaluate(statistic, a),
        True,
    )
    trailing = statistic._replace(axis=slices.axes, keepdims=False)
    if _are_long(slices):
        arrays = radix.select(slices, trailing)
    else:
        arrays = slices.map_whole(
            functools.partial(_statistic_of_block, trailing), statistic.q_shape
        )
    return _returned([slices.restored(array, statistic.keepdims) for array in arrays])


def _kthvalue_of_block(k: int, dimensions: int, options: dict[str, Any], block: Array) -> Any:
    return _selection.kthvalue(block, k, axis=-1 if dimensions == 1 else None, **options)


def kthvalue(
    x: Array, k: Any, axis: Any, keepdims: Any, index_dtype: Any, out: Any
) -> ValuesIndices:
    options = {"index_dtype": index_dtype}
    slices = Slices(
        "kthvalue",
        x,
        axis,
        out,
        lambda a: _selection.kthvalue(a, k, axis=axis, keepdims=keepdims, **options),
    )
    k = _selection.checked_k("kthvalue", k, 1, slices.length)
    if _are_long(slices):
        question = Statistic("kthvalue", (0.0,), (), slices.axes, False, "rank", False, None, True)
        arrays = radix.select(slices, question, k - 1)
    else:
        arrays = slices.map_whole(
            functools.partial(_kthvalue_of_block, k, len(slices.axes), options)
        )
    return ValuesIndices(*(slices.restored(array, keepdims) for array in arrays))


def _top(k: int, options: dict[str, Any], block: Array, axis: int | None) -> Any:
    length = block.size if axis is None else block.shape[axis]
    return _selection.top_k(block, min(k, length), axis=axis, **options)


def top_k(x: Array, k: Any, axis: Any, index_dtype: Any, out: Any, **options: Any) -> ValuesIndices:
    def eager(array: Array) -> ValuesIndices:
        return _selection.top_k(array, k, axis=axis, index_dtype=index_dtype, **options)

    slices = Slices("top_k", x, axis, out, eager)
    if x.size == 0:
        return ValuesIndices(*(da.from_array(part) for part in eager(np.empty(x.shape, x.dtype))))
    k = _selection.checked_k("top_k", k, 0, slices.length)
    arrays = tree.best(slices, functools.partial(_top, k, options), k)
    if axis is not None:
        arrays = [
            da.moveaxis(array, -1, axis) if x.ndim else array[0] if k else array for array in arrays
        ]
    return ValuesIndices(*arrays)


def _first(pair: Callable[..., ValuesIndices], block: Array, axis: int | None) -> Any:
    values, indices = pair(block, axis=axis)
    return np.asarray(values)[..., None], np.asarray(indices)[..., None]


def _refuse_nans(function: str, values: Array, indices: Array) -> Array:
    if np.isnan(values).any():
        raise ValueError(f"{function}: x has a slice that is all NaN")
    return indices


def extreme(function: str, x: Array, axis: Any, keepdims: Any, index_dtype: Any, out: Any) -> Any:
    eager = functools.partial(
        getattr(_extremes, function), axis=axis, keepdims=keepdims, index_dtype=index_dtype
    )
    slices = Slices(function, x, axis, out, eager)
    if function.startswith("nan"):  # one block's share of a slice may well be all NaN
        best = functools.partial(_top, 1, {"mode": "largest" if "max" in function else "smallest"})
    else:
        best = functools.partial(
            _first, _extremes.max_with_index if "max" in function else _extremes.min_with_index
        )
    values, indices = tree.best(slices, best, 1)
    if function.startswith("nan"):
        indices = da.map_blocks(
            functools.partial(_refuse_nans, function), values, indices, meta=indices._meta
        )
    wanted = [values, indices] if function.endswith("_with_index") else [indices]
    return _returned([slices.restored(array[..., 0], keepdims) for array in wanted])
