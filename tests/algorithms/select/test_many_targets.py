"""Many quantiles at once, and the data that crowd the bins of the strategies which count."""

import functools

import numpy as np
import oracle
import patterns
import pytest
from strategy_cases import CASES, THREADS, cases_of
from support import GPU, LIBRARIES, Check, groups_may_wait, held_by, needs_host, without_zero_signs

import array_select as sel
from array_select._check.cases import QUANTILES, SELECTS
from array_select._engine.overrides import override


def forced(device, name):
    strategy, facts, tuning, _ = CASES[name]
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    if facts.groups_progress and not groups_may_wait(device):
        pytest.skip("this device's groups may not wait for each other")
    return override(strategy, facts, **tuning)


@pytest.mark.parametrize("name", cases_of(*SELECTS, *QUANTILES))
def test_every_strategy_takes_many_targets(device, name):
    strategy = CASES[name][0]
    length = {"network, one element": 1, "network": 15, "bitonic": 200}.get(name, 1500)
    q = np.random.default_rng(0).random(12 if strategy == "bracket" else 37).tolist()
    check = Check(device, patterns.make("some_nan", (length, 3)), strategy=strategy)
    with forced(device, name):
        check.nanquantile([*q, q[0], 0, 1], axis=0, method="hazen")
        if strategy in SELECTS:
            check.nanquantile(q, axis=0, method="nearest")


def crowded(kind, shape, dtype):
    rng = np.random.default_rng(shape)
    x = rng.standard_normal(shape)
    is_float = np.dtype(dtype).kind == "f"
    if kind == "rain":  # mostly zeros, of both signs, and then many small values
        x = np.where(x > 0.3, (x - 0.3) ** 4, 0 * x)
    elif kind == "steps":  # each has too many ties to list
        x = np.round(x) + 0.5
    elif kind == "fill":  # one huge value makes every other look alike
        x[rng.random(shape) < 0.1] = np.inf if is_float else 300
    elif kind == "unsampled":  # the start of a column says nothing of the rest
        x *= np.geomspace(1e-3, 30, shape[0])[:, None]
    elif kind == "floor":  # a sample sees only the least key, and little else is there
        x = np.where(x > 3, 100 * x, -np.inf)
    return (x if is_float else np.clip(100 * x, np.iinfo(dtype).min, 32767)).astype(dtype)


@pytest.mark.parametrize("kind", ["rain", "steps", "fill", "unsampled", "floor"])
@pytest.mark.parametrize("name", cases_of("buckets", "host_buckets", "multi_select"))
def test_data_that_crowd_the_bins(device, name, kind):
    strategy = CASES[name][0]
    # More columns than a group or a tile takes, and not a whole number of them.
    shape = (9001, 2) if strategy == "multi_select" else (700, 70)
    with forced(device, name):
        for dtype in held_by(device, ["int16", "int32", "float32", "float64"]):
            check = Check(device, crowded(kind, shape, dtype), strategy=strategy)
            check.quantile([0.01, 0.3, 0.5, 0.7, 0.99], axis=0)
            if strategy in SELECTS:
                check.kthvalue(shape[0] // 2, axis=0)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("name", cases_of(*QUANTILES))
def test_quantiles_of_a_long_row(device, name, dtype):
    q = np.linspace(0, 1, 101)
    with forced(device, name):
        for pattern in ("bits", "special", "mostly_nan"):
            x = patterns.make(pattern, (CASES[name][3][-1],), dtype)
            check = Check(device, x, strategy=CASES[name][0])
            check.nanquantile(q, nodata=oracle.first_as_nodata(x))
            check.quantile(q, method="lower" if x.dtype.kind != "f" else "weibull")


@pytest.mark.parametrize("facts", [GPU, THREADS], ids=["gpu", "threads"])
def test_more_quantiles_than_any_selection_is_good_for_come_from_a_sort(device, facts):
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a plan for CPU queues")
    check, q = Check(device, patterns.make("special", (2, 3000))), np.linspace(0, 1, 1001)
    with override(device=facts, host_split_length=1000):
        steps = sel.explain(sel.nanquantile, check.array, q, axis=1).steps
        assert [operation for operation, _ in steps] == ["sort", "select_sorted"]
        check.nanquantile(q, axis=1)
        check.nanquantile(q, axis=1, method="lower")


@needs_host
@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64", "m8[s]"])
@pytest.mark.parametrize(
    ("shape", "strategy"),
    [((500, 9), "host_read_sorted"), ((1100, 9), None), ((3000, 1), "host_quickselect")],
    ids=str,
)
def test_the_host_reads_many_quantiles_off_sorted_rows(dtype, shape, strategy):
    """More than it interpolates at once, and rows with and without missing elements in turn."""
    x = patterns.make("special", shape, dtype)
    x[:, ::3] = np.arange(shape[0])[:, None]
    check = Check(LIBRARIES[0], x, strategy=strategy)
    with override(workspace_floor=0):  # no room for host_lanes's table of positions
        for count in (40, 301):
            check.nanquantile(np.linspace(0, 1, count), axis=0)
            check.quantile(np.linspace(0, 1, count), axis=0, method="hazen")


@functools.cache
def uneven_lanes(dtype):
    """Tiles without NaNs, with a few in each lane, and with anything from none to all.

    The oracle's answers come with them, since it is slow.
    """
    x = patterns.make("random", (30, 200, 11), dtype)
    rng = np.random.default_rng(0)
    x[10:20][rng.random((10, 200, 11)) < 0.05] = np.nan
    x[20:][rng.random((10, 200, 11)) < rng.uniform(-0.1, 1.1, (10, 1, 11))] = np.nan
    q = np.linspace(0, 1, 40)
    answers = {
        (function, method): oracle.quantile(x, q, 1, method, function is sel.nanquantile)[0]
        for function in (sel.nanquantile, sel.quantile)
        for method in ("linear", "nearest")
    }
    return x, q, answers


@needs_host
@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_lanes_whose_counts_of_nans_change_from_tile_to_tile(dtype, order):
    x, q, answers = uneven_lanes(dtype)
    with override(device=THREADS, host_grain=1000):
        check = Check(LIBRARIES[0], x, x.copy(order), "host_lanes")
        for (function, method), answer in answers.items():
            check.compare(function, (q,), {"axis": 1, "method": method}, answer, without_zero_signs)


@needs_host
@pytest.mark.parametrize("shape", [(101, 99), (513, 194), (2**24, 1)], ids=str)
@pytest.mark.parametrize("count", [9, 30, 99])
def test_a_cpu_sorts_sooner_than_run_a_kernel(shape, count):
    x = np.empty(shape, np.float32)
    steps = sel.explain(sel.quantile, x, np.linspace(0, 1, count), axis=0).steps
    assert all(strategy.startswith("host_") for _, strategy in steps)


@pytest.mark.parametrize(
    ("k", "is_sorted", "first_steps"),
    [(4500, False, ["top_k"]), (4500, True, ["top_k", "copy", "sort"]), (9000, True, ["sort"])],
)
def test_top_k_of_more_than_fits_on_chip(device, k, is_sorted, first_steps):
    check = Check(device, patterns.make("special", (2, 30_001)))
    with override(device=GPU, long_top_k_elements=0):
        steps = sel.explain(sel.top_k, check.array, k, sorted=is_sorted).steps
        assert [operation for operation, _ in steps][: len(first_steps)] == first_steps
        assert is_sorted or len(steps) == 1
        check.top_k(k, sorted=is_sorted)
