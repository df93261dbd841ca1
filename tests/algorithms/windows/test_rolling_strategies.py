"""Each strategy for rolling windows, forced, at every key width, against window_oracle.py.

The kernels run on the CPU queue too.
"""

import layouts
import numpy as np
import patterns
import pytest
import strided
from layouts import pick
from support import LIBRARIES, WIDTHS
from window_cases import checks, forced
from window_oracle import WindowCheck, fits

import array_select as sel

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
    "slide": [*SHORT, ((2000,), 0, [13, 20, 21, 32]), ((900,), 0, [33, 48])],
    "ranked": [*LONG, ((1200,), 0, [1000]), ((2, 1900), 1, [1601, 2300])],
    "wavelet": [*LONG[::2], ((9000,), 0, [40])],
    "host_slide": [*SHORT, ((9000,), 0, [31]), ((400, 40), 0, [64]), ((700,), 0, [65, 255])],
    "host_ranked": [*LONG, ((1200,), 0, [1000])],
}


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
                    sizes = tuple([window if a == axis else 1 for a in range(len(shape))])
                    check.any_filter(rng, sizes, (50, 0, 33.3, 100))


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("strategy", ROLLS)
def test_rolling(device, strategy, width):
    check_rolls(device, strategy, width, ROLLS[strategy])


@pytest.mark.parametrize("method", ["linear", "lower"])
@pytest.mark.parametrize("strategy", ROLLS)
def test_several_quantiles_share_one_launch(device, strategy, method):
    x = patterns.make("some_nan", (3, 700))
    q = np.linspace(0, 1, 8 if strategy == "host_slide" else 19)
    with forced(device, strategy):
        assert len(sel.explain(sel.rolling_quantile, device.put(x), 11, q).steps) == 1
        WindowCheck(device, x, strategy=strategy).rolling(11, q, min_count=6, method=method)


@pytest.mark.parametrize("pattern", ["sorted", "reversed", "two_valued", "mostly_nan", "special"])
def test_a_band_holds_the_quantile_of_every_window_in_its_tile(device, pattern):
    """In sorted data, those lie as far apart as they can."""
    x = patterns.make(pattern, (2, 1700))
    with forced(device, "ranked", ranked_window=0):
        check = WindowCheck(device, x, strategy="ranked")
        for q, method in ((0, "linear"), (0.5, "nearest"), (0.999, "linear"), (1, "higher")):
            check.rolling(1400, q, method=method)
        check.filter((1, 1400), 70)


@pytest.mark.parametrize("strategy", ROLLS)
def test_a_picked_zero_has_the_sign_of_the_stable_order(device, strategy):
    x = np.random.default_rng(0).choice(np.float32([-0.0, 0.0, -0.0, 0.0, -1, 1]), (12, 300))
    with forced(device, strategy):
        for hole in (1, np.nan):
            x[5, 7] = hole
            for q in (0.4, [0, 0.4]):
                WindowCheck(device, x, strategy=strategy).rolling(6, q, method="nearest")


@pytest.mark.parametrize("strategy", ["ranked", "host_ranked"])
def test_64_bit_keys_that_differ_in_a_few_bits(device, strategy):
    rng = np.random.default_rng(0)
    x = (rng.integers(-2, 2, (30, 40)) << rng.choice([0, 5, 12, 31, 32, 60], (30, 40))) + 7
    with forced(device, strategy):
        WindowCheck(device, x, strategy=strategy).rolling(9, method="higher")


@pytest.mark.parametrize("kind", layouts.NEAR + layouts.FAR, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("strategy", ROLLS)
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
        check.rolling(5, axis=layout.axes[0], center=True, method="lower")
