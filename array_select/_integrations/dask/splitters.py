"""Where to cut sorted runs, so that the parts before a cut are exactly the least elements of all.

Of equal elements, those of an earlier run come first. A stable sort of anything that is joined in
the order of the runs does just that, so nothing here compares two elements itself.

Every `step`-th element of each run is a *sample*. The order of all samples places each cut in each
run to within a *bracket*, and the order of the elements in the brackets then gives the cut.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._engine import calls
from ..._ops.sort import Sort
from . import blocks

Counts = NDArray[np.int64]  # with a line for each run, and a column for each cut


class Brackets(NamedTuple):
    starts: Counts
    ends: Counts


class Splitters(NamedTuple):
    argsort: Sort
    lengths: tuple[int, ...]  # of the runs, and of the parts between the cuts

    @property
    def step(self) -> int:
        """With this, the brackets of all cuts have as many elements as there are samples."""
        return max(math.isqrt(sum(self.lengths) // 2) // len(self.lengths), 1)

    @property
    def _ranks(self) -> Counts:
        """The last cut is the end of all runs."""
        return np.cumsum(self.lengths)

    def sample(self, run: NDArray[Any]) -> NDArray[Any]:
        return run[self.step - 1 :: self.step].copy()

    def brackets(self, samples: Sequence[NDArray[Any]]) -> Brackets:
        """If the first t samples have n from some run, the elements up to the last of those samples
        have at least n steps of that run, and fewer than n + 1. So they number at least t steps,
        and fewer than t + the count of runs.
        """
        runs, step, count = self._runs_in_order(samples), self.step, len(samples)

        def counted(prefixes: Counts) -> Counts:
            parts = np.split(runs, prefixes)[:-1]
            return np.cumsum([np.bincount(part, minlength=count) for part in parts], axis=0).T

        starts = counted(np.maximum(self._ranks // step - count, 0)) * step
        ends = (counted(-(-self._ranks // step)) + 1) * step
        return Brackets(starts, np.minimum(ends, np.array(self.lengths)[:, None]))

    def candidates(self, number: int, run: NDArray[Any], brackets: Brackets) -> NDArray[Any]:
        """What lies in the brackets of a run, one after the other."""
        pairs = zip(brackets.starts[number], brackets.ends[number], strict=True)
        return np.concatenate([run[start:end] for start, end in pairs])

    def cuts(self, brackets: Brackets, candidates: Sequence[NDArray[Any]]) -> Counts:
        edges = np.cumsum(brackets.ends - brackets.starts, axis=1)
        by_run = [np.split(own, ends[:-1]) for own, ends in zip(candidates, edges, strict=True)]
        cuts = brackets.starts.copy()
        for number, lacking in enumerate(self._ranks - cuts.sum(axis=0)):
            runs = self._runs_in_order([parts[number] for parts in by_run])
            cuts[:, number] += np.bincount(runs[:lacking], minlength=len(candidates))
        return cuts

    def _runs_in_order(self, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """For each element of all parts, in their order, the number of its part."""
        numbers = np.repeat(np.arange(len(parts), dtype=np.int32), [part.size for part in parts])
        found: NDArray[Any] = numbers[
            calls.run(self.argsort, (blocks.join(self.argsort.function, parts),))
        ]
        return found
