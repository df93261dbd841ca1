"""From ranks within each block of a sorted slice to ranks within the slice.

Equal elements may span several blocks, but only a block's least and its greatest value can.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._engine import calls
from ..._ops.rank import Rank

# How much of the ties in earlier blocks, and of those in later ones, a method counts.
_SHARES = {"min": (1, 0), "max": (0, 1), "average": (0.5, 0.5), "dense": (0, 0), "ordinal": (0, 0)}


class End(NamedTuple):
    """The elements of a block that have its least rank, or its greatest."""

    rank: Any
    value: Any
    size: int


class Ends(NamedTuple):
    length: int
    has_nan: bool
    least: End | None  # None if all elements are NaN
    greatest: End | None


class Ranked(NamedTuple):
    ranks: NDArray[Any]
    ends: Ends


def ranked(operation: Rank, values: NDArray[Any]) -> Ranked:
    policy = "raise" if operation.nan_policy == "raise" else "omit"
    ranks = calls.run(dataclasses.replace(operation, nan_policy=policy), (values,))

    def end(rank: Any) -> End | None:
        has_it = ranks == rank
        return End(rank, values[has_it.argmax()], int(has_it.sum())) if rank == rank else None

    least, greatest = end(np.fmin.reduce(ranks)), end(np.fmax.reduce(ranks))
    return Ranked(ranks, Ends(values.size, bool(np.isnan(ranks).any()), least, greatest))


def ends_of(block: Ranked) -> Ends:
    return block.ends


class Shift(NamedTuple):
    """What to add to a block's ranks."""

    of_all: Any
    of_least: Any = 0
    of_greatest: Any = 0

    def applied(self, block: Ranked) -> NDArray[Any]:
        ranks: NDArray[Any] = block.ranks + self.of_all
        for end, more in (
            (block.ends.least, self.of_least),
            (block.ends.greatest, self.of_greatest),
        ):
            if end is not None and more:
                ranks[block.ranks == end.rank] += more
        return ranks


def _beyond(pairs: Sequence[tuple[End, End]]) -> list[int]:
    """For each block, the elements of earlier ones that equal the first of its pair of ends."""
    counts = [0]
    for (first, last), (following, _) in itertools.pairwise(pairs):
        spanning = last.size + (counts[-1] if first.rank == last.rank else 0)
        counts.append(spanning if last.value == following.value else 0)
    return counts[: len(pairs)]


def shifts(operation: Rank, *ends: Ends) -> list[Shift]:
    if operation.nan_policy == "propagate" and ends[-1].has_nan:
        return [Shift(np.nan)] * len(ends)
    pairs = [(own.least, own.greatest) for own in ends if own.least and own.greatest]
    earlier, later = _beyond(pairs), _beyond([(b, a) for a, b in reversed(pairs)])[::-1]
    (down, up), found, before = _SHARES[operation.method], [], 0
    for own, (_, greatest), below, above in zip(ends, pairs, earlier, later, strict=False):
        before -= operation.method == "dense" and below > 0
        found.append(Shift(before, -down * below, up * above))
        before += int(greatest.rank) if operation.method == "dense" else own.length
    return found + [Shift(0)] * (len(ends) - len(pairs))
