"""A quantile of all of an array whose chunks have unknown sizes, such as ``x[x > 0]``.

The search in passes counts the elements itself. It needs their indices only to know which of two
comes first, so each block may claim a range of indices that is far too long.
"""

import math

from ..._ops.rows import Axes
from ..._ops.statistic import Statistic
from ..._results import Array
from . import cost, passes
from .graphs import has_unknown_sizes, with_chunks_of
from .narrowing import Schedule
from .rechunking import block_bytes
from .slices import Slices


def applies(operation: Statistic, x: Array) -> bool:
    """Arrays beside `x` could not be lined up with it, and an index would be a claimed one."""
    if not has_unknown_sizes(x) or operation.beside or operation.return_indices:
        return False
    return len(Axes.of(operation.function, x.shape, operation.axis).axes) == len(x.shape)


def run(operation: Statistic, x: Array) -> Array:
    unknown = sum(math.isnan(size) for size in x.shape)

    def side_of(elements: float, known: int) -> int:
        """The size for each unknown one that makes so many elements of `known`."""
        return max(int((elements / max(known, 1)) ** (1 / unknown)), 1)

    least = with_chunks_of(x, 1)
    guessed = with_chunks_of(
        x, side_of(block_bytes() / x.dtype.itemsize, math.prod(least.chunksize))
    )
    slices = Slices(operation, (with_chunks_of(x, side_of(2**62, least.size)),))
    schedule = cost.schedule(Slices(operation, (guessed,)), len(operation.q), may_rechunk=False)
    (values,) = passes.reduce(slices, operation, schedule or Schedule(1, 1))
    return values
