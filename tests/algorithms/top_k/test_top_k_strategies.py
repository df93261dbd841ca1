"""Each strategy for top_k, forced, at every key width. Kernels also run on the CPU queue."""

import numpy as np
import patterns
import pytest
import sampler
from forced import cases, has_indices, inputs
from sampling_oracle import check_top_k
from strategy_cases import CASES, THREADS
from support import (
    GPU,
    LIBRARIES,
    Check,
    needs_host,
    pick,
)

import array_select as sel
from array_select._check.cases import SHARED, SHARED_LISTS, TOP_KS
from array_select._engine.overrides import override

GREATEST_K = {"short_list": 8, "tournament": 256, "threshold": 1024}  # under every policy


@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
@pytest.mark.parametrize("period", [256, 7001, 45_000])
@pytest.mark.parametrize("tuning", [{"host_grain": 10**9}, SHARED], ids=["alone", "shared"])
@needs_host
def test_top_k_of_a_ramp_that_resets(dtype, period, tuning):
    ramp = (np.arange(50_001) % period).astype(dtype)
    with override("host_top_k", THREADS, **tuning):
        for k in (1, 16, 100):
            Check(LIBRARIES[0], ramp, strategy="host_top_k").top_k(k)
            Check(LIBRARIES[0], ramp[::-1], strategy="host_top_k").top_k(k, mode="smallest")


@cases(*TOP_KS)
def test_top_k(device, name, width):
    for check, axis, length, rng in inputs(device, name, width):
        if not has_indices(name, width, length):
            continue
        most = min(length, GREATEST_K.get(CASES[name][0], length))
        for k in {min(most, pick(rng, 1, 2, 5, 50)), pick(rng, most, int(rng.integers(most)) + 1)}:
            check.top_k(
                k,
                axis=axis,
                mode=pick(rng, "largest", "smallest"),
                sorted=pick(rng, True, True, False),
                nan_position=pick(rng, "last", "first"),
                index_dtype=pick(rng, "int32", "int64"),
            )


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64"])
def test_tournament_with_full_lists_and_unaligned_or_strided_rows(device, dtype):
    # Each heat has one winner, and the worse that is, the better are its other elements.
    heats = np.repeat(np.arange(100, 220)[:, None], 64, axis=1)
    heats[:, 7] = 255 - np.arange(120) // 4
    heats[:, 9] = 225
    x = np.tile(heats.ravel(), (3, 1)).astype(dtype)
    array = device.put(x)
    with override("tournament", GPU, groups_per_unit=0):
        for index in (np.s_[:, 1:], np.s_[:, ::2], np.s_[:, 3:-5]):
            for k in (16, 128):
                Check(device, x[index], array[index], "tournament").top_k(k)


@pytest.mark.parametrize("dtype", ["uint16", "float32", "int64"])
@pytest.mark.parametrize("tuning", [{"threshold_groups_per_unit": 0}, SHARED_LISTS], ids=["1", "n"])
def test_threshold_with_data_built_against_its_sample(device, dtype, tuning):
    """In the first row the sample has all the best, and in the second none of them."""
    length, stratum = 60_416, 118  # for a sample of 512
    places = np.arange(512) * stratum + sampler.anywhere(512, stratum)
    x = np.tile(np.arange(1000, 1000 + length), (2, 1))
    x[0, places], x[1, places] = 62_000 + np.arange(512), np.arange(512)
    with override("threshold", GPU, **tuning):
        check = Check(device, x.astype(dtype), strategy="threshold")
        check.top_k(1000)
        check.top_k(200, sorted=False)


READERS_OF_LENGTHS = [
    ("short_list", 70, 8),
    ("network", 8, 5),
    ("merge", 700, 300),
    ("team", 700, 40),
    ("threshold", 20_000, 300),
    ("host_lanes", 60, 20),
    ("host_top_k", 20_000, 700),
]


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
@pytest.mark.parametrize(("strategy", "length", "k"), READERS_OF_LENGTHS)
def test_lengths_are_read_in_place(device, strategy, length, k, dtype):
    if strategy.startswith("host") and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    lengths = np.array([0, 1, k - 1, k, k + 1, length // 2, length - 1, length + 5])
    facts = THREADS if strategy.startswith("host") else GPU
    with override(strategy, facts, **SHARED, **SHARED_LISTS):
        for pattern, nan_position, ordered in (
            ("special", "first", True),
            ("sorted", "last", False),
        ):
            x = patterns.make(pattern, (lengths.size, length), dtype)
            plan = sel.explain(sel.top_k, device.put(x), k, lengths=device.put(lengths))
            assert plan.steps[0] == ("top_k", strategy)
            check_top_k(device, x, k, lengths, nan_position=nan_position, sorted=ordered)
