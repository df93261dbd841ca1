"""Every strategy, forced, at every key width. The GPU-shaped ones run on the CPU queue too."""

import itertools

import numpy as np
import oracle
import patterns
import pytest
from strategy_cases import CASES, THREADS, cases_of, longest
from support import GPU, NATIVE, WIDTHS, Check, assert_same, groups_may_wait, held_by

import array_select as sel
from array_select._check.cases import EXTREMES, SELECTS, SORTS, TOP_KS
from array_select._engine.overrides import override


def inputs(device, name, width):
    """Yields each length as rows and as columns, through all patterns and dtypes."""
    strategy, facts, tuning, lengths = CASES[name]
    if strategy.startswith("host") and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    if facts.groups_progress and not groups_may_wait(device):
        pytest.skip("this device's groups may not wait for each other")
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


def pick(rng, *options):
    return options[rng.integers(len(options))]


@cases(*SORTS)
def test_sort(device, name, width):
    for check, axis, length, rng in inputs(device, name, width):
        options = {"descending": pick(rng, False, True), "nan_position": pick(rng, "last", "first")}
        check.sort(axis=axis, **options)
        if has_indices(name, width, length):
            check.argsort(axis=axis, index_dtype=pick(rng, "int32", "int64"), **options)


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


@cases(*EXTREMES)
def test_extremes(device, name, width):
    for check, axis, _, _ in inputs(device, name, width):
        check.extremes(axis)


@pytest.mark.parametrize("step", [1, 2])
def test_extremes_of_so_many_rows_that_a_sub_group_takes_each(device, step):
    x = patterns.make("some_nan", (600, 1100 * step))
    with override(device=GPU):
        Check(device, x[:, ::step], device.put(x)[:, ::step], "reduce").extremes(1)


@pytest.mark.parametrize("shape", [(1, 4096), (9, 700), (300, 13)], ids=str)
@pytest.mark.parametrize("strategy", ["merge", "host_sort"])
def test_wide_keys_that_differ_only_in_their_last_bits(device, shape, strategy):
    if strategy == "host_sort" and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    rng = np.random.default_rng(0)
    shape = shape[0], min(shape[1], longest(strategy, 64))
    x = rng.integers(-2, 2, shape) * 4096 + rng.integers(-3, 3, shape)
    x[-1] = np.iinfo(np.int64).max - rng.integers(0, 3, shape[1])  # next to the padding
    with override(strategy, GPU if strategy == "merge" else THREADS):
        for array, axis in ((x, 1), (x.T.copy(), 0)):
            check = Check(device, array, strategy=strategy)
            check.sort(axis=axis)
            check.argsort(axis=axis, descending=not axis)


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


@pytest.mark.once
def test_items_of_a_brief_kernel_take_several_elements(device):
    """Packing the keys is one."""
    keys = np.random.default_rng(0).integers(0, 256, (2, 2**21 + 5), np.uint8)
    with override(None, GPU):
        got = sel.lexsort([device.put(key) for key in keys])
    assert_same(device.get(got), np.lexsort(keys))


def test_radix_sort_scans_many_chunks_with_a_whole_group(device):
    x = patterns.make("random", (257 * 7680 + 5,), "uint8")
    with override("radix_sort", GPU, radix_chunk_tiles=1):
        Check(device, x, strategy="radix_sort").argsort()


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
