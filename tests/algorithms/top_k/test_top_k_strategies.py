"""Each strategy for top_k, forced, at every key width. Kernels also run on the CPU queue."""

import numpy as np
import pytest
from forced import cases, has_indices, inputs
from strategy_cases import CASES, THREADS
from support import (
    GPU,
    LIBRARIES,
    Check,
    needs_host,
    pick,
)

from array_select._check.cases import SHARED, TOP_KS
from array_select._engine.overrides import override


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
        most = min(length, {"short_list": 8, "tournament": 256}.get(CASES[name][0], length))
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
