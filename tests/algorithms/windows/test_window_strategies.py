"""Each strategy for moving windows, forced, at every key width, against window_oracle.py.

The kernels run on the CPU queue too.
"""

import layouts
import numpy as np
import patterns
import pytest
import strided
from layouts import pick
from strategy_cases import THREADS
from support import GPU, LIBRARIES, WIDTHS, held_by
from window_oracle import WindowCheck, fits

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

# For each strategy: shapes, each with its axis and some windows.
SHORT = [
    ((1,), 0, [1, 4]),
    ((4100,), 0, [2, 6, 11]),
    ((70, 9), 1, [3, 12]),
    ((3, 300), 1, [7, 12]),
    ((130, 67), 0, [5]),
    ((300, 3), 0, [8]),
    ((2, 40, 5), 1, [1, 9]),
]
LONG = [((1,), 0, [3]), ((4200,), 0, [2, 40]), ((5, 33), 1, [33, 90]), ((300, 3), 0, [130])]
ROLLS = {
    "slide": [*SHORT, ((2000,), 0, [13, 20, 21, 32])],
    "ranked": [*LONG, ((1200,), 0, [1000])],
    "wavelet": [*LONG[::2], ((9000,), 0, [40])],
    "host_slide": [*SHORT, ((9000,), 0, [31]), ((400, 40), 0, [64]), ((700,), 0, [65, 255])],
    "host_ranked": [*LONG, ((1200,), 0, [1000])],
}
# For each strategy: shapes, each with some windows.
SQUARES = [
    ((1, 2), [(3, 3), (5, 5)]),
    ((71, 260), [(3, 3)]),
    ((71, 140), [(5, 5), (7, 7)]),
    ((9, 20, 3), [(3, 3, 1), (5, 5, 1)]),
    ((2, 6, 9), [(1, 3, 3)]),
]
BOXES = [((2, 1), [(4, 9)]), ((9, 11, 3), [(2, 2, 1), (3, 1, 2)]), ((7, 5, 6), [(3, 4, 5)])]
TILED_BOXES = [
    *BOXES,
    ((50, 101), [(2, 3), (9, 8)]),
    ((20, 21), [(31, 31)]),
    ((15, 14, 16), [(3, 3, 3)]),
]
FILTERS = {
    "square": SQUARES,
    "ranked": TILED_BOXES,
    "bisect": BOXES,
    "host_square": SQUARES,
    "host_ranked": [*TILED_BOXES, ((9, 12), [(70, 71)])],
}


def forced(library, strategy, has_float64=True):
    if not strategy.startswith("host"):
        facts = GPU._replace(has_float64=has_float64)
        return override(strategy, facts, workspace_floor=8192 * 4 * 4)
    if library.is_gpu:
        pytest.skip("a strategy for CPU queues")
    return override(strategy, THREADS._replace(has_float64=has_float64), **HOST)


def checks(library, strategy, width, shape, rng):
    """The CPU queue is slow, and gets fewer."""
    for _ in range(3 if library.is_gpu or strategy.startswith("host") else 1):
        dtype = pick(rng, *held_by(library, WIDTHS[width]))
        x = patterns.make(pick(rng, *PATTERNS), shape, dtype, int(rng.integers(2**31)))
        yield WindowCheck(library, x, strategy=strategy)


def check_rolls(library, strategy, width, listed):
    rng = np.random.default_rng([width, len(strategy)])
    for shape, axis, windows in listed:
        for check in checks(library, strategy, width, shape, rng):
            window = pick(rng, *[size for size in windows if fits(strategy, width, size)] or [12])
            with forced(
                library,
                strategy,
                has_float64=pick(rng, True, True, False) or check.x.dtype.kind not in "biu",
            ):
                check.any_rolling(rng, window, axis)
                if window <= shape[axis]:
                    sizes = [window if a == axis else 1 for a in range(len(shape))]
                    check.any_median_filter(rng, sizes)


def check_filters(library, strategy, width, listed):
    rng = np.random.default_rng([width, len(strategy)])
    for shape, windows in listed:
        for sizes in [sizes for sizes in windows if fits(strategy, width, max(sizes))]:
            for check in checks(library, strategy, width, shape, rng):
                with forced(library, strategy):
                    check.any_median_filter(rng, sizes)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("strategy", ROLLS)
def test_rolling(device, strategy, width):
    check_rolls(device, strategy, width, ROLLS[strategy])


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("strategy", FILTERS)
def test_filters(device, strategy, width):
    check_filters(device, strategy, width, FILTERS[strategy])


@pytest.mark.parametrize("strategy", {**ROLLS, **FILTERS})
def test_a_picked_zero_has_the_sign_of_the_stable_order(device, strategy):
    x = np.random.default_rng(0).choice(np.float32([-0.0, 0.0, -0.0, 0.0, -1, 1]), (12, 300))
    with forced(device, strategy):
        for hole in (1, np.nan):
            x[5, 7] = hole
            if strategy in ROLLS:
                WindowCheck(device, x, strategy=strategy).rolling(6, 0.4, method="nearest")
            if strategy in FILTERS:
                WindowCheck(device, x, strategy=strategy).median_filter((3, 3))


@pytest.mark.parametrize("strategy", ["ranked", "host_ranked"])
def test_64_bit_keys_that_differ_in_a_few_bits(device, strategy):
    rng = np.random.default_rng(0)
    x = (rng.integers(-2, 2, (30, 40)) << rng.choice([0, 5, 12, 31, 32, 60], (30, 40))) + 7
    with forced(device, strategy):
        WindowCheck(device, x, strategy=strategy).rolling(9, method="higher")
        WindowCheck(device, x, strategy=strategy).median_filter((4, 4))


@pytest.mark.parametrize("kind", layouts.NEAR + layouts.FAR, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("strategy", {**ROLLS, **FILTERS})
@pytest.mark.parametrize(
    "library", [one for one in LIBRARIES if one.name in ("numpy", "cupy")], ids=str
)
def test_any_layout(library, strategy, kind):
    rng = np.random.default_rng([len(strategy), len(kind.__name__)])
    with (
        forced(library, strategy),
        strided.drawn(library, kind, rng, 33, (24, 40)) as (layout, x, array),
    ):
        check = WindowCheck(library, x, array, strategy)
        if strategy in ROLLS:
            check.rolling(5, axis=layout.axes[0], center=True, method="lower")
        if strategy in FILTERS:
            check.median_filter((1,) * (x.ndim - 2) + (3, 3), mode="wrap")
