"""Forces a strategy for moving windows, and draws data for it."""

import patterns
import pytest
from layouts import pick
from strategy_cases import THREADS
from support import GPU, WIDTHS, held_by
from window_oracle import WindowCheck

from array_select._check.cases import SHARED, SMALL_TILES
from array_select._engine.overrides import override

HOST = {**SHARED, **SMALL_TILES}
PATTERNS = (
    "random",
    "random",
    "special",
    "small_range",
    "two_valued",
    "some_nan",
    "mostly_nan",
    "sorted",
)


def forced(library, strategy, has_float64=True, **tuning):
    if not strategy.startswith("host"):
        facts = GPU._replace(has_float64=has_float64)
        return override(strategy, facts, workspace_floor=8192 * 4 * 4, **tuning)
    if library.is_gpu:
        pytest.skip("a strategy for CPU queues")
    return override(strategy, THREADS._replace(has_float64=has_float64), **HOST | tuning)


def checks(library, strategy, width, shape, rng):
    """The CPU queue is slow, and gets fewer."""
    for _ in range(3 if library.is_gpu or strategy.startswith("host") else 1):
        dtype = pick(rng, *held_by(library, WIDTHS[width]))
        x = patterns.make(pick(rng, *PATTERNS), shape, dtype, int(rng.integers(2**31)))
        yield WindowCheck(library, x, strategy=strategy)
