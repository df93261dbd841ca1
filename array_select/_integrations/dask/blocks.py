"""Blocks as they really are.

dask never checks a block against the dtype and the type that its array declares. So only a result's
own declaration comes from those, and every task goes by the blocks that it gets.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._libraries.contents import may_change, survives
from ..._libraries.wrappers import contents_of


class Bundle(NamedTuple):
    """A block of `x`, with those of the operation's other inputs. They broadcast against it."""

    x: Any
    beside: tuple[Any, ...] = ()

    @classmethod
    def of(cls, block: Any) -> "Bundle":
        return block if isinstance(block, cls) else cls(block)


def read(function: str, block: Any) -> NDArray[Any]:
    """A plain or a masked NumPy array."""
    if isinstance(block, np.ma.MaskedArray):
        return block
    contents = contents_of(function, "x", block)
    data = contents.values()
    return data if contents.mask is None else np.ma.MaskedArray(data, contents.mask)


def promoted(function: str, array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A block in the common dtype of several, which is float64 for int64 and a float."""
    if may_change(array.dtype, dtype) and not survives(np.ma.compressed(array), dtype):
        raise TypeError(
            f"{function}: x has blocks of several dtypes, and their common one, {dtype}, would "
            f"change values of {array.dtype}; cast them with x.map_blocks"
        )
    return array.astype(dtype, copy=False)


def widened(result: NDArray[Any], declared: np.dtype[Any]) -> NDArray[Any]:
    """A result's block in its declared dtype, if that holds every number of the real one."""
    rounds = may_change(result.dtype, declared)
    if declared.kind in "mM" or rounds or not np.can_cast(result.dtype, declared):
        return result
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return result.astype(declared, copy=False)


def join(function: str, arrays: Sequence[NDArray[Any]], axis: int = -1) -> NDArray[Any]:
    """Concatenate them, and lose no mask and no digit."""
    if len(arrays) == 1:
        return arrays[0]
    dtype = np.result_type(*{array.dtype for array in arrays})
    arrays = [promoted(function, array, dtype) for array in arrays]
    is_masked = any(isinstance(array, np.ma.MaskedArray) for array in arrays)
    joined: NDArray[Any] = (np.ma.concatenate if is_masked else np.concatenate)(arrays, axis)
    return joined


def unmasked(function: str, block: Any) -> NDArray[Any]:
    """For a method that was chosen because `x` declares no mask."""
    array = read(function, block)
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(
            f"{function}: x has a block that is a masked array, but does not declare that; pass "
            "dask.array.ma.masked_array(x), or fill the masked entries"
        )
    return array


def parcels(array: NDArray[Any], ends: NDArray[Any]) -> list[NDArray[Any]]:
    """The parts that end at these places. They are copies, so that none keeps the whole alive."""
    return [part.copy() for part in np.split(array, ends[:-1])]
