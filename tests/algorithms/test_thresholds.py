"""The tuning table decides only how long a call takes, so its values never change an answer."""

import itertools

import numpy as np
import patterns
import pytest
import stack_oracle
from sampling_oracle import check_keep_top
from stack_support import StackCheck
from strategy_cases import THREADS
from support import GPU, NATIVE, Check, assert_same

import array_select as sel
from array_select._engine.overrides import override


def check_rows(device, x, axis, rng):
    length, check = x.shape[axis], Check(device, x)
    check.argsort(axis=axis)
    check.nanmedian(axis=axis)
    check.nanquantile(np.linspace(0, 1, 7), axis=axis)
    check.top_k(max(length // 50, 1), axis=axis)
    check.extremes(axis)
    check.partition(length // 2, axis)
    check_keep_top(device, x, length // 2, 0.9, axis)
    ranks = device.get(sel.rankdata(check.array, axis=axis, nan_policy="omit"))
    np.testing.assert_array_equal(ranks, stack_oracle.rankdata(x, "average", axis, "omit"))

    along = tuple(n if a == axis else 1 for a, n in enumerate(x.shape))
    stack, repeats = (
        StackCheck(device, x, axis, where=rng.random(x.shape) < 0.8),
        rng.integers(0, 3, along),
    )
    stack.quantile(None, "linear", repeats, repeats)
    stack.group_quantile(rng.integers(0, 3, along), 0.5, 3, "linear")
    stack.sigma_clipped_stats()


def check_whole(device, x):
    """Searches, distinct values and windows, on integers."""
    array, ordered = device.put(x), np.sort(x, None)
    assert_same(device.get(sel.sort(array, None)), ordered)
    assert_same(device.get(sel.unique_inverse(array)[1]), np.unique_inverse(x)[1])
    assert_same(device.get(sel.searchsorted(device.put(ordered), array)), ordered.searchsorted(x))
    assert_same(device.get(sel.isin(array, array[0])), np.isin(x, x[0]))
    for size in ((1, 7), (3, 3), (4, 9), (1, 151)):
        padded = np.pad(x, [(n // 2, (n - 1) // 2) for n in size], "edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, size).reshape(*x.shape, -1)
        expected = np.sort(windows)[..., windows.shape[-1] // 2]
        assert_same(device.get(sel.median_filter(array, size, mode="nearest")), expected)


@pytest.mark.once
@pytest.mark.parametrize("divisor", [2, 16, 256])
@pytest.mark.parametrize("facts", [GPU, THREADS], ids=["kernels", "host"])
def test_every_threshold_lowered_at_once(device, facts, divisor):
    """That brings those of large arrays down to these sizes."""
    if facts.is_cpu and device.is_gpu:
        pytest.skip("strategies for CPUs")
    rng = np.random.default_rng(divisor)
    tuning = {name: max(value // divisor, 2) for name, value in NATIVE.tuning.items()}
    with override(None, facts, **tuning):
        for number, (rows, length) in enumerate([(70, 9), (9, 140), (3, 1500), (1, 20_011)]):
            axis = number % 2 if divisor == 16 else 1 - number % 2
            x = patterns.make("some_nan", (rows, length) if axis else (length, rows), seed=length)
            check_rows(device, x, axis, rng)
        check_whole(device, rng.integers(-300, 300, (20, 400), np.int32))


@pytest.mark.parametrize("facts", [GPU, None], ids=["gpu", "native"])
def test_both_sides_of_every_threshold_on_the_length_of_a_row(device, facts):
    limits = {
        32,
        *(v for name, v in NATIVE.tuning.items() if name.endswith("length") and v <= 2**17),
    }
    with override(device=facts):
        for limit, offset, axis in itertools.product(sorted(limits), (-1, 0, 1), (0, 1)):
            length = limit + offset
            shape = (5, length) if limit <= 8192 else (2, length)
            check = Check(
                device, patterns.make("some_nan", shape if axis else shape[::-1], seed=length)
            )
            check.argsort(axis=axis)
            check.nanmedian(axis=axis)
            check.top_k(3, axis=axis)
