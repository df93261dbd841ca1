"""Each strategy for selection, forced, at every key width. Kernels also run on the CPU queue."""

import numpy as np
import oracle
import patterns
import pytest
from forced import cases, inputs
from strategy_cases import THREADS, longest
from support import GPU, NATIVE, Check, held_by, pick

import array_select as sel
from array_select._check.cases import SELECTS
from array_select._engine.overrides import override


@cases(*SELECTS, "short_list")
def test_kthvalue(device, name, width):
    for check, axis, length, rng in inputs(device, name, width):
        depth = int(rng.integers(min(length, 8)))
        middle = [] if name == "short_list" else [int(rng.integers(length)) + 1]
        for k in (depth + 1, length - depth, *middle):
            check.kthvalue(k, axis=axis, index_dtype=pick(rng, "int32", "int64"))


@cases(*SELECTS)
def test_statistics(device, name, width):
    for check, axis, _, rng in inputs(device, name, width):
        nodata = pick(rng, None, oracle.first_as_nodata(check.x))
        check.nanmedian(axis=axis, nodata=nodata)
        check.nanmedian(axis=axis, method="lower", return_indices=True, nodata=nodata)
        check.median(axis=axis, method="higher", return_indices=pick(rng, False, True))
        q = [0.0, rng.random(), 1.0][: pick(rng, 2, 3)]
        pick(rng, check.quantile, check.nanquantile)(
            q, axis=axis, method=pick(rng, *oracle.METHODS)
        )


@pytest.mark.parametrize("method", oracle.METHODS)
@pytest.mark.parametrize(("strategy", "length"), [("network", 32), ("host_lanes", 70)])
def test_a_pruned_network_keeps_every_rank_that_is_needed(device, strategy, length, method):
    if strategy == "host_lanes" and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    rng = np.random.default_rng(length)
    dtype = "float32" if length <= longest(strategy, 32) else "float16"
    x = patterns.make("random", (length, 64 * 3), dtype)
    # Three tiles of lanes: with every count of NaNs, with many, and with none.
    missing = np.concatenate([np.arange(64), rng.integers(length // 2, length, 64), np.zeros(64)])
    x[rng.permuted(np.arange(length)[:, None] < missing, axis=0)] = np.nan
    with override(strategy, GPU if strategy == "network" else THREADS):
        check = Check(device, x, strategy=strategy)
        for q in ([0.11], [0.5, 0.23], [0.53]):
            check.nanquantile(q, axis=0, method=method)
            check.quantile(q, axis=0, method=method)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("length", [33, 40, 41, 48, 55, 57, 64, 65, 80, 81, 96])
def test_columns_a_little_too_deep_for_a_whole_network(device, dtype, length):
    x = patterns.make("special", (length, 300), dtype)
    half = "network" if NATIVE.policy == "nvidia" else "bitonic"
    with override(device=GPU):
        Check(device, x, strategy=half).nanmedian(axis=0, nodata=oracle.first_as_nodata(x))
        Check(device, x, strategy=half).quantile([0.1, 0.5], axis=0, method="higher")
        Check(device, x, strategy="bitonic").nanquantile([0.1, 0.9], axis=0)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_columns_so_many_that_a_lane_takes_more_of_each(device, dtype):
    width = 8 * np.dtype(dtype).itemsize
    lengths = [
        n for n in (33, 41, 55, 64, 97, 129, 190, 257, 500) if n <= longest("bitonic", width)
    ]
    with override("bitonic", GPU, item_rows=0):
        for length in lengths if dtype not in device.lacks else ():
            x = patterns.make("some_nan", (length, 40), dtype)
            Check(device, x, strategy="bitonic").nanquantile([0.1, 0.5, 1], axis=0)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int16", "uint16"])
def test_a_bracket_takes_every_16_bit_value_in_either_half_of_a_word(device, dtype):
    bits = np.random.default_rng(0).permutation(2**16).astype(np.uint16)
    for held in held_by(device, [dtype]):
        x = np.concatenate([bits, bits[::-1]]).view(held)
        check = Check(device, x, strategy="bracket")
        with override("bracket", GPU):
            check.nanmedian(method="lower", return_indices=True)
            for k in (1000, x.size - 3000):
                check.kthvalue(k)
            check.top_k(5000)
            check.top_k(3000, nan_position="first")


@pytest.mark.parametrize("facts", [GPU, THREADS, None], ids=["gpu", "threads", "native"])
def test_selection_over_a_long_row_never_sorts_it(device, facts):
    if facts is THREADS and device.is_gpu:
        pytest.skip("a plan for CPU queues")
    x = device.put(np.zeros(1 << 23, np.float32))
    calls = [
        (sel.median,),
        (sel.kthvalue, 7),
        (sel.top_k, 2048),
        (sel.quantile, np.linspace(0, 1, 11)),
    ]
    with override(device=facts):
        for function, *args in calls:
            plan = sel.explain(function, x, *args)
            assert "sort" not in dict(plan.steps)
            # A strategy may sort inside its own step, but it would need room for the row's keys.
            assert plan.workspace_bytes < x.nbytes / 2
