"""rankdata on kernels and on the host, at every key width."""

import itertools

import numpy as np
import patterns
import pytest
import stack_oracle
from strategy_cases import THREADS
from support import GPU, WIDTHS, assert_same, held_by, pick

import array_select as sel
from array_select._check.cases import SHARED
from array_select._engine.overrides import override


def check_ranks(device, facts, width):
    rng = np.random.default_rng(width)
    shapes = [(70, 1), (130, 7), (3, 64), (9, 65), (2, 700)]
    methods = ("average", "min", "max", "dense", "ordinal")
    real = np.float64 if "float64" not in device.lacks and width != 16 else np.float32
    with override(
        None, facts._replace(has_float64=real is np.float64), **SHARED, host_rank_chunk=24
    ):
        for (rows, length), method in itertools.product(shapes, methods):
            axis, policy = pick(rng, 0, 1), pick(rng, "omit", "omit", "propagate")
            pattern = pick(
                rng, "random", "special", "two_valued", "small_range", "some_nan", "equal"
            )
            dtype = np.dtype(pick(rng, *held_by(device, WIDTHS[width])))
            x = patterns.make(pattern, (rows, length) if axis else (length, rows), dtype, length)
            is_whole = dtype.kind in "biu" and method != "average"
            expected = stack_oracle.rankdata(x, method, axis, policy).astype(
                np.int64 if is_whole else real
            )
            got = sel.rankdata(device.put(x), method, axis=axis, nan_policy=policy)
            assert_same(device.get(got), expected, f"{dtype}{x.shape}, {method}, {policy}")


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("facts", [GPU, THREADS], ids=["kernels", "host"])
def test_ranks(device, facts, width):
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    check_ranks(device, facts, width)


@pytest.mark.parametrize("width", WIDTHS)
def test_ranks_with_every_instruction_set(device, instruction_set, width):
    if device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    check_ranks(device, THREADS, width)
