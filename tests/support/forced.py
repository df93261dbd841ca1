"""Inputs for each of strategy_cases.CASES, with its strategy forced."""

import itertools

import numpy as np
import patterns
import pytest
from strategy_cases import CASES, cases_of, longest
from support import WIDTHS, Check, groups_may_wait, held_by

from array_select._check.cases import serves
from array_select._engine.overrides import override


def inputs(device, name, width):
    """Yields each length as rows and as columns, through all patterns and dtypes."""
    strategy, facts, tuning, lengths = CASES[name]
    if strategy.startswith("host") and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    if facts.groups_progress and not groups_may_wait(device):
        pytest.skip("this device's groups may not wait for each other")
    if not serves(strategy, width // 8):
        pytest.skip("narrow keys are left to radix_sort")
    lengths = [n for n in lengths if n <= longest(strategy, width)]
    dtypes = held_by(device, WIDTHS[width])
    rng = np.random.default_rng(width)
    kinds = itertools.cycle((*patterns.PATTERNS, "special"))
    with override(strategy, facts, **tuning):
        for length, axis in itertools.product(lengths, (1, 0)):
            rows = int(
                rng.choice([1, 3, 70] if length <= 300 else [1, 2, 9] if length < 9000 else [1, 2])
            )
            shape = (rows, length) if axis else (length, rows)
            x = patterns.make(next(kinds), shape, rng.choice(dtypes), seed=length)
            yield Check(device, x, strategy=strategy), axis, length, rng


def cases(*strategies):
    def decorate(test):
        names = cases_of(*strategies)
        return pytest.mark.parametrize("name", names)(
            pytest.mark.parametrize("width", WIDTHS)(test)
        )

    return decorate


def has_indices(name, width, length):
    return (name, width) != ("host_lanes", 64) or length <= 64
