"""Times calls, alone and in turns with their rivals."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cases import Run

SLOW = 0.5  # seconds: such a call is its own round, and on a CPU needs no warming up
RIVAL = 2  # a peer within this factor of the fastest could be the fastest
PATIENCE = 0.4  # seconds after which a contestant that has had two rounds gets no more


@dataclass(frozen=True)
class Clock:
    wait: Callable[[], Any]  # until the device is idle
    rounds: int
    budget: float  # seconds of repeats in a round
    compiles: bool  # whether a first call may be slow for that reason

    def _seconds(self, run: Run) -> float:
        start = time.perf_counter()
        result = run()
        self.wait()
        elapsed = time.perf_counter() - start
        del result
        return elapsed

    def round(self, run: Run) -> float:
        """The median milliseconds until the result is ready, after a first call."""
        self.wait()
        first = self._seconds(run)
        if first > SLOW and not self.compiles:
            return 1e3 * first
        times = [spent := self._seconds(run)]
        while spent < self.budget:
            times.append(self._seconds(run))
            spent += times[-1]
        return 1e3 * statistics.median(times)

    def take_turns(self, runs: dict[str, Run]) -> dict[str, float]:
        """Each one's best round. Turns give them the same share of a machine's quiet spells."""
        best, spent = dict.fromkeys(runs, float("inf")), dict.fromkeys(runs, 0.0)
        for turn in range(self.rounds):
            for name, run in runs.items():
                if turn < 2 or spent[name] < PATIENCE:
                    start = time.perf_counter()
                    best[name] = min(best[name], self.round(run))
                    spent[name] += time.perf_counter() - start
        return best

    def best(self, run: Run) -> float:
        return self.take_turns({"": run})[""]
