"""Each strategy for filters, forced, at every key width, against window_oracle.py.

The kernels run on the CPU queue too.
"""

import math

import layouts
import numpy as np
import patterns
import pytest
import strided
from support import LIBRARIES, NATIVE, WIDTHS
from window_cases import checks, forced
from window_oracle import WindowCheck, disk, drawn_footprint, fits

NETWORKS = ["filter_network", "host_filter_network"]
RANKED = ["ranked_filter", "host_ranked_filter"]

# Shapes of images, each with the boxes of some windows.
SQUARES = [
    ((1, 2), [(3, 3), (5, 5)]),
    ((71, 260), [(3, 3)]),
    ((71, 140), [(5, 5), (7, 7), (9, 9)]),
    ((9, 50, 3), [(3, 3, 1), (5, 5, 1)]),
    ((2, 6, 9), [(1, 3, 3)]),
]
SMALL = [
    ((2, 1), [(4, 6)]),
    ((9, 11, 3), [(2, 2, 1), (3, 1, 2)]),
    ((5, 7, 70), [(2, 3, 1)]),
    ((70, 270), [(2, 3), (4, 4)]),
    ((37, 41), [(5, 4), (3, 9), (6, 6), (5, 9), (9, 13)]),
    ((15, 14, 40), [(3, 3, 3)]),
]
LARGE = [
    *SMALL[:2],
    ((50, 101), [(9, 8)]),
    ((60, 32), [(15, 15), (25, 25)]),  # their tiles leave lines out, to fit on chip
    ((40, 45), [(31, 33)]),
    ((9, 12), [(70, 71)]),
    ((7, 9, 6), [(5, 4, 7)]),
]


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("strategy", NETWORKS)
def test_medians_of_squares(device, strategy, width):
    rng = np.random.default_rng([width, len(strategy)])
    largest = (9, 7) if NATIVE.policy == "nvidia" else (5, 3)
    for shape, windows in SQUARES:
        for sizes in windows:
            if strategy.startswith("host") or max(sizes) <= largest[width == 64]:
                for check in checks(device, strategy, width, shape, rng):
                    with forced(device, strategy):
                        check.any_filter(rng, sizes, [50])


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("strategy", NETWORKS + RANKED)
def test_boxes_and_drawn_footprints(device, strategy, width):
    rng = np.random.default_rng([width, len(strategy)])
    for shape, windows in SMALL if strategy in NETWORKS else LARGE:
        for sizes in windows:
            area = math.prod(sizes)
            for cells in (area, int(rng.integers(1, area))):
                window = sizes if cells == area else drawn_footprint(rng, sizes, cells)
                if fits(strategy, width, cells):
                    for check in checks(device, strategy, width, shape, rng):
                        with forced(device, strategy):
                            check.any_filter(rng, window)


@pytest.mark.parametrize("strategy", NETWORKS + RANKED)
def test_a_footprint_along_one_axis(device, strategy):
    rng = np.random.default_rng(0)
    for shape, sizes in [((700,), (12,)), ((30, 40), (12, 1)), ((3, 300), (1, 12))]:
        check = WindowCheck(device, patterns.make("small_range", shape, "int32"), strategy=strategy)
        with forced(device, strategy):
            check.filter(sizes, None)
            check.any_filter(rng, drawn_footprint(rng, sizes, 9), [20])


@pytest.mark.parametrize("strategy", NETWORKS)
def test_every_rank_of_every_small_footprint(device, strategy):
    """The padding that moves a rank to the middle differs for each."""
    rng = np.random.default_rng(0)
    check = WindowCheck(device, patterns.make("random", (6, 20)), strategy=strategy)
    for cells in [n for n in range(1, 52) if fits(strategy, 32, n)]:
        footprint = drawn_footprint(rng, (8, 7), cells)
        for rank in range(cells) if strategy.startswith("host") else {0, cells // 2, cells - 1}:
            with forced(device, strategy):
                check.filter(footprint, (rank + 0.5) * 100 / cells)


@pytest.mark.parametrize("percent", [5, 80, 1000], ids=["short", "usual", "overfull"])
@pytest.mark.parametrize("pattern", ["sorted", "two_valued", "mostly_nan"])
def test_rounds_that_go_up_and_down(device, pattern, percent):
    """A slope spreads a tile's results over many rounds, and the plan's rounds may not fit."""
    x = patterns.make(pattern, (40, 37), "int32")
    check = WindowCheck(device, x, strategy="ranked_filter")
    options = {"mode": "wrap", "nodata": 2**31 - 1}
    with forced(device, "ranked_filter", ranked_round_percent=percent):
        for percentile in (3, 60, None):
            check.filter(disk(21), percentile, **options)


@pytest.mark.parametrize("strategy", NETWORKS + RANKED)
def test_a_picked_zero_has_the_sign_of_the_stable_order(device, strategy):
    rng = np.random.default_rng(0)
    x = rng.choice(np.float32([-0.0, 0.0, -0.0, 0.0, -1, 1]), (12, 100, 3))
    with forced(device, strategy):
        for hole in (1, np.nan):
            x[5, 7] = hole
            check = WindowCheck(device, x, strategy=strategy)
            check.filter((3, 3, 1))
            check.filter(disk(1, 3), 40)


@pytest.mark.parametrize("strategy", RANKED)
def test_64_bit_keys_that_differ_in_a_few_bits(device, strategy):
    rng = np.random.default_rng(0)
    x = (rng.integers(-2, 2, (30, 40)) << rng.choice([0, 5, 12, 31, 32, 60], (30, 40))) + 7
    with forced(device, strategy):
        for percentile in (50, None):
            WindowCheck(device, x, strategy=strategy).filter((4, 4), percentile)


@pytest.mark.parametrize("kind", layouts.NEAR + layouts.FAR, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("strategy", NETWORKS + RANKED)
@pytest.mark.parametrize(
    "library", [one for one in LIBRARIES if one.name in ("numpy", "cupy")], ids=str
)
def test_any_layout(library, strategy, kind):
    rng = np.random.default_rng([len(strategy), len(kind.__name__)])
    with (
        forced(library, strategy),
        strided.drawn(library, kind, rng, 33, (24, 40)) as (_, x, array),
    ):
        check, others = WindowCheck(library, x, array, strategy), (1,) * (x.ndim - 2)
        check.filter((*others, 3, 3), mode="wrap")
        check.any_filter(rng, drawn_footprint(rng, (3, 4, *others), 7))
