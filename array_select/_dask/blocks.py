"""Blocks as they really are.

dask never checks a block against the dtype and the type that its array declares. So only a result's
own declaration comes from those, and every task goes by the blocks that it gets.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._ops import times


def read(block: Any) -> NDArray[Any]:
    """A plain or a masked NumPy array."""
    return block if isinstance(block, np.ma.MaskedArray) else np.asarray(block)


def promoted(function: str, array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A block in the common dtype of several, which is float64 for int64 and a float."""
    if array.dtype.kind in "mM" and array.dtype != dtype:
        times.in_unit(function, "x", np.ma.compressed(array), dtype)  # raises if one overflows
    result = array.astype(dtype, copy=False)
    if _may_round(array.dtype, dtype):
        with np.errstate(invalid="ignore"):
            is_rounded = np.ma.filled(result.real.astype(array.dtype) != array, False).any()
        if is_rounded:
            raise TypeError(
                f"{function}: x has blocks of several dtypes, and their common one, {dtype}, would "
                f"round those of {array.dtype}; cast them with x.map_blocks"
            )
    return result


def widened(result: NDArray[Any], declared: np.dtype[Any]) -> NDArray[Any]:
    """A result's block in its declared dtype, if that holds every number of the real one."""
    rounds = _may_round(result.dtype, declared)
    if declared.kind in "mM" or rounds or not np.can_cast(result.dtype, declared):
        return result
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return result.astype(declared, copy=False)


def _may_round(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    """NumPy counts these casts as safe."""
    return source.kind in "iu" and source.itemsize == 8 and target.kind in "fc"


def join(function: str, arrays: Sequence[NDArray[Any]], axis: int = -1) -> NDArray[Any]:
    """Concatenate them, and lose no mask and no digit."""
    if len(arrays) == 1:
        return arrays[0]
    dtype = np.result_type(*{array.dtype for array in arrays})
    arrays = [promoted(function, array, dtype) for array in arrays]
    is_masked = any(isinstance(array, np.ma.MaskedArray) for array in arrays)
    joined: NDArray[Any] = (np.ma.concatenate if is_masked else np.concatenate)(arrays, axis)
    return joined
