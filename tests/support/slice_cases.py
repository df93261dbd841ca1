"""Each way to take a slice with a mask, weights or groups, and inputs that force it."""

import numpy as np
import oracle
import patterns
import pytest
from stack_support import StackCheck
from strategy_cases import THREADS
from support import GPU, WIDTHS, held_by, pick

from array_select._check.cases import SHARED
from array_select._engine.overrides import override

NO_LANES = {"host_lanes_rows": 10**9}
NO_SORT = {**NO_LANES, "host_slice_sort_length": 0}
SHARED_SLICES = {
    "on_chip_slice_length": 8,
    "shared_slice_part": 16,
    "shared_slice_passes": 9,
}
QUEUES = {"host_open_groups": 0}
# name: device facts, tuning, and shapes as (rows, length)
WAYS = {
    "on chip": (
        GPU,
        {},
        [(70, 1), (9, 5), (70, 16), (33, 17), (9, 33), (5, 130), (2, 500), (1, 2048)],
    ),
    "a group's passes": (GPU, {"on_chip_slice_length": 8}, [(3, 9), (2, 300), (1, 2500)]),
    "shared passes": (GPU, SHARED_SLICES, [(2, 70), (1, 2500)]),
    "host, in lanes": (
        THREADS,
        {**SHARED, "host_lanes_rows": 1},
        [(70, 1), (130, 5), (64, 16), (70, 33), (3, 130)],
    ),
    "host, sorted": (
        THREADS,
        {**SHARED, **NO_LANES},
        [(3, 1), (9, 2), (9, 33), (5, 130), (30, 1100)],
    ),
    "host, a thread's passes": (THREADS, NO_SORT, [(3, 1), (9, 33), (2, 300), (1, 2500)]),
    "host, shared passes": (
        THREADS,
        {**SHARED, **NO_SORT, **QUEUES},
        [(2, 70), (1, 2500), (2, 5000)],
    ),
}


def inputs(device, way, width, seed, dtypes=None):
    """Yields each shape as rows or as columns, through the patterns, dtypes and kinds of mask."""
    facts, tuning, shapes = WAYS[way]
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    if "passes" in way and not (facts.is_cpu or device.is_gpu) and width != 32:
        pytest.skip("a CPU compiles these slowly; test_check.py has 64 bits too")
    rng = np.random.default_rng([width, seed, list(WAYS).index(way)])
    dtypes = dtypes or held_by(device, WIDTHS[width])
    # A device without float64 has kernels of its own for integers.
    has_float64 = width == 64 or seed % 2 == 0
    repeats = 3 if facts.is_cpu or device.is_gpu else 1
    with override(None, facts._replace(has_float64=has_float64), **tuning):
        for rows, length in shapes * repeats:
            axis = pick(rng, 0, 1)
            shape = (rows, length) if axis else (length, rows)
            pattern = pick(rng, *patterns.PATTERNS, "special", "two_valued", "small_range")
            x = patterns.make(pattern, shape, pick(rng, *dtypes), seed=length + seed)
            where = rng.random(pick(rng, shape, shape, (shape[0], 1), (1, shape[1]))) < pick(
                rng, 0.1, 0.7, 1
            )
            nodata = pick(rng, None, oracle.first_as_nodata(x))
            yield StackCheck(device, x, axis, nodata, where), rng


def ways(test):
    return pytest.mark.parametrize("way", WAYS)(pytest.mark.parametrize("width", WIDTHS)(test))
