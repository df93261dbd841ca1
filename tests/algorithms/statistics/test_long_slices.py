"""Slices that are read in passes or brackets, many at a time and on data that mislead a sample."""

import numpy as np
import patterns
import pytest
from stack_support import StackCheck
from strategy_cases import THREADS
from support import GPU

from array_select._check.cases import SHARED
from array_select._engine.overrides import override

ONE_UNIT = GPU._replace(compute_units=1)  # so that a panel gets as many slices as it can hold
PASSES = {"on_chip_slice_length": 8}
SHARING = {**PASSES, "shared_slice_part": 64, "shared_slice_passes": 12}
HUGE = {"huge_slice_length": 64}
BRACKETS = {"host_lanes_rows": 10**9, "host_slice_sort_length": 0}
# name: device facts, tuning, and the number of slices
WAYS = {
    "panels": (ONE_UNIT, PASSES, 37),
    "shared panels": (GPU, SHARING, 11),
    "wide counts": (ONE_UNIT, PASSES | HUGE, 5),
    "shared wide counts": (GPU, SHARING | HUGE, 2),
    "host, copied columns": (THREADS, BRACKETS, 37),
    "host, brackets that miss": (THREADS, BRACKETS | {"bracket_decisigmas": 0}, 5),
    "host, brackets that overflow": (THREADS, BRACKETS | SHARED | {"capacity_percent": 5}, 2),
}
LENGTH = 701


def misleading(shape, rng):
    """Far outliers lie where a sample starts, and the values crowd together elsewhere."""
    x = (1000 + rng.normal(size=shape) * 1e-3).astype(np.float32)
    x[0], x[LENGTH // 2], x[rng.random(shape) < 0.01] = 3e30, -1e-30, np.nan
    return x


def checks(device, way):
    """Mostly of columns. Some slices have nothing valid, and others only a few elements."""
    facts, tuning, count = WAYS[way]
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    rng, shape = np.random.default_rng(count), (LENGTH, count)
    where = rng.random(shape) < rng.choice([0, 0.005, 0.7, 0.7, 1, 1], count)
    where[:, 0] = True
    with override(None, facts, **tuning):
        yield StackCheck(device, misleading(shape, rng), 0, where=where), rng
        yield StackCheck(device, patterns.make("mostly_zero", shape), 0, where=where), rng
        yield StackCheck(device, patterns.make("skewed", shape[::-1]), 1, where=where.T.copy()), rng


@pytest.mark.parametrize("way", WAYS)
def test_quantiles(device, way):
    for check, rng in checks(device, way):
        check.quantile(None, "lower")
        check.quantile([0, 0.3, 0.31, 0.8, 1], "linear")
        repeats = rng.integers(0, 4, check.x.shape)
        check.quantile([0.2, 0.75], "inverted_cdf", repeats.astype(np.float32), repeats)


@pytest.mark.parametrize("way", WAYS)
def test_robust_statistics(device, way):
    for check, _ in checks(device, way):
        check.median_abs_deviation()
        check.sigma_clipped_stats()
        check.sigma_clipped_stats(maxiters=2, stdfunc="mad_std", cenfunc="mean")
