"""An input that another thread overwrites gives any answer, but every index stays in range.

Results start poisoned between guard zones, so an unwritten index or a stray write fails too.
"""

import contextlib
import functools

import numpy as np
import pytest
from guard_zones import POISON
from overwriting import assert_in_range, being_overwritten, fillings
from strategy_cases import CASES
from support import GPU, LIBRARIES, needs_host

import array_select as sel
from array_select._check.cases import (
    DEALT,
    QUANTILES,
    SELECTS,
    SHARED,
    SHARED_SLICES,
    SHARED_TOP_P,
    SORTS,
    TOP_KS,
    UNSORTED,
)
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

EIGHT_CORES = DeviceFacts(is_cpu=True, compute_units=8)
DTYPES = ["uint8", "float16", "float32", "float64", "datetime64[s]"]


@pytest.fixture(
    params=[found for found in LIBRARIES if found.name in ("numpy", "torch:cuda")], ids=str
)
def library(request):
    """Kernels that are forced on NumPy's arrays run on the CPU queue."""
    return request.param


def use_strategy(library, strategy, x):
    length = x.shape[-1]
    in_range = functools.partial(assert_in_range, library, length=length)
    if strategy in SORTS:
        sel.sort(x)
        in_range(sel.argsort(x))
    if strategy in TOP_KS:
        for k in {1, min(length, 5 if strategy == "short_list" else 100)}:
            in_range(sel.top_k(x, k, mode="smallest").indices)
    if strategy in SELECTS:
        in_range(sel.kthvalue(x, (length + 1) // 2).indices)
        in_range(sel.nanmedian(x, axis=-1, method="lower", return_indices=True).indices)
    if strategy in SELECTS + QUANTILES:
        sel.nanquantile(x, [0.1, 0.9], axis=-1)
    if strategy.endswith("reduce"):
        in_range(sel.max_with_index(x, axis=-1).indices)


def dtypes_for(library, facts):
    if library.is_gpu and facts.is_cpu:
        pytest.skip("a plan for the host")
    if library.is_gpu:
        return DTYPES[:-1]
    return DTYPES if facts.is_cpu else ["float32"]  # a CPU compiles kernels slowly


def marked(value, facts, name):
    return pytest.param(value, marks=() if facts.is_cpu else pytest.mark.sycl, id=name)


@pytest.mark.parametrize("case", [marked(case, case[1], name) for name, case in CASES.items()])
def test_every_strategy(library, case):
    strategy, facts, tuning, lengths = case
    is_emulated = not (facts.is_cpu or library.is_gpu)
    length = min(max(lengths), 4096 if strategy == "team" else 20_011)
    shape = (max(1, (2**13 if is_emulated else 2**16) // length), length)
    for dtype in dtypes_for(library, facts):
        with (
            override(strategy, facts, **tuning),
            being_overwritten(library, shape, dtype) as x,
        ):
            for _ in range(5):
                use_strategy(library, strategy, x)


@needs_host
@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", ["int16", "int64", "float64"])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_hosts_shortcuts(dtype, threads):
    """Each pass may see other contents than the one that chose the way, or that counted them."""
    length, rng = 30_011, np.random.default_rng(0)
    ramp = np.arange(length)
    contents = [rng.integers(0, top, length) for top in (100, 3000, 30_000)]
    contents += [ramp, ramp[::-1] // 7, ramp[::-1] // 3000]
    host = LIBRARIES[0]
    with (
        override(device=DeviceFacts(True, threads), **SHARED, **DEALT),
        being_overwritten(host, (length,), dtype, [x.astype(dtype) for x in contents]) as x,
    ):
        for _ in range(10):
            sel.sort(x)
            assert_in_range(host, sel.argsort(x), length)
            for k in (length // 8, length // 2):
                assert_in_range(host, sel.top_k(x, k, sorted=False).indices, length)
                assert_in_range(host, sel.kthvalue(x, k).indices, length)
            sel.quantile(x, [0, 0.5, 1], method="lower")


@pytest.mark.parametrize(
    "facts", [marked(f, f, n) for f, n in [(EIGHT_CORES, "cpu"), (GPU, "gpu")]]
)
def test_functions_of_several_launches(library, facts):
    """There one launch's indices and counts steer the next."""
    length = 2**18 if facts.is_cpu or library.is_gpu else 2**14
    in_range = functools.partial(assert_in_range, library, length=length)
    for dtype in dtypes_for(library, facts):
        with override(device=facts, **UNSORTED), being_overwritten(library, (length,), dtype) as x:
            for _ in range(3):
                sel.unique_counts(x)
                sel.isin(x[:100], x)
                sel.nanquantile(x, np.linspace(0, 1, 40))
                found = sel.unique_all(x)
                in_range(found.indices)
                assert_in_range(library, found.inverse_indices, len(found.values))
                in_range(sel.sort(x, return_indices=True).indices)
                sel.rankdata(x)
                in_range(sel.argpartition(x, [7, length // 2]))
                in_range(sel.top_k(x, 5000).indices)
                assert_in_range(library, sel.searchsorted(x, x[:100]), length + 1)


@pytest.mark.parametrize(
    "facts", [marked(f, f, n) for f, n in [(EIGHT_CORES, "cpu"), (GPU, "gpu")]]
)
def test_large_windows_write_every_result(library, facts):
    """Their kernels read an element again, with bounds and counts from an earlier read."""
    poison = np.frombuffer(bytes([POISON] * 4), np.float32)
    dtypes_for(library, facts)
    shape = (40, 50) if not (facts.is_cpu or library.is_gpu) else (300, 300)
    with override(device=facts), being_overwritten(library, shape, "float32") as x:
        for _ in range(3):
            assert poison not in library.get(sel.percentile_filter(x, 30, 41))
            assert poison not in library.get(sel.rolling_median(x.reshape(-1), 1800, min_count=1))
            assert poison not in library.get(sel.mode(x, 1).values)


@pytest.mark.parametrize(
    "facts", [marked(f, f, n) for f, n in [(EIGHT_CORES, "cpu"), (GPU, "gpu")]]
)
def test_keep_top_writes_every_result_and_nothing_else(library, facts):
    poison = np.frombuffer(bytes([POISON] * 4), np.float32)
    dtypes_for(library, facts)
    with (
        override(device=facts, **SHARED, **SHARED_TOP_P),
        being_overwritten(library, (2, 20_000), "float32") as x,
    ):
        for k, p in [(None, 0.9), (9000, None), (20, None), (9000, 0.5), (20, 0.5)] * 3:
            assert poison not in library.get(sel.keep_top(x, k=k, p=p))


@pytest.mark.parametrize(
    "facts", [marked(f, f, n) for f, n in [(EIGHT_CORES, "cpu"), (GPU, "gpu")]]
)
@pytest.mark.parametrize("rows", [1, 70])
def test_masks_weights_and_labels(library, facts, rows):
    """They change too, between the passes of a search and between counting and moving."""
    if not (facts.is_cpu or library.is_gpu):
        pytest.skip("the CPU queue is too slow beside three writers")
    shape = (rows, 2**16 // rows)
    in_range = functools.partial(assert_in_range, library, length=shape[1])
    labelings = [np.arange(shape[1]) % 5, np.zeros(shape[1], int), np.full(shape[1], -1)]
    weighings = fillings(shape, "float32")
    if not library.is_gpu:  # the host refuses bad weights
        weighings = [np.nan_to_num(np.abs(weights)) for weights in weighings]
    tuning = {**SHARED_SLICES, **SHARED, "host_slice_sort_length": 1000, "host_open_groups": 0}
    tuning["seated_groups"] = 0
    for dtype in dtypes_for(library, facts)[:4]:
        with (
            override(device=facts, **tuning),
            being_overwritten(library, shape, dtype) as x,
            being_overwritten(library, shape, "float32", weighings) as weights,
            being_overwritten(library, shape[1:], "int64", labelings) as labels,
        ):
            for _ in range(3):
                picking = {"axis": 1, "method": "lower", "nodata": 1}
                in_range(sel.nanmedian(x, weights=weights, return_indices=True, **picking).indices)
                in_range(sel.nanargmax(x, 1, where=labels >= 0, default=0))
                in_range(sel.lexsort((x, weights, x)))
                sel.group_median(x, labels, groups=4, **picking)
                sel.group_median(x, labels, 1, groups=4)
                sel.sigma_clipped_stats(x, 1, maxiters=2)
                sel.rankdata(x, "dense", axis=1)


@pytest.mark.parametrize(
    "facts", [marked(f, f, n) for f, n in [(EIGHT_CORES, "cpu"), (GPU, "gpu")]]
)
def test_ragged_rows_and_their_offsets(library, facts):
    """A mixture of two good sets of offsets may fall, which the host refuses."""
    if not (facts.is_cpu or library.is_gpu):
        pytest.skip("the CPU queue is too slow beside three writers")
    length = 2**16
    in_range = functools.partial(assert_in_range, library, length=length)
    cuts = [(length * np.linspace(0, 1, 3001) ** power).astype(int) for power in (1, 40, 3000)]
    labelings = [np.arange(length) % 5, np.zeros(length, int), np.full(length, -1)]
    for dtype in dtypes_for(library, facts)[:4]:
        with (
            override(device=facts, **SHARED),
            being_overwritten(library, (length,), dtype) as x,
            being_overwritten(library, (3001,), "int64", cuts) as changing,
            being_overwritten(library, (length,), "int64", labelings) as labels,
        ):
            for offsets in [*map(library.put, cuts), changing, changing]:
                with contextlib.suppress(*([ValueError] if offsets is changing else [])):
                    sel.ragged.sort(x, offsets)
                    sel.ragged.quantile(x, offsets, [0.1, 0.5], method="lower", nodata=1)
                    in_range(sel.ragged.argsort(x, offsets))
                    tops = sel.ragged.top_k(x, offsets, 3), sel.group_top_k(x, labels, 3, groups=4)
                    for top in tops:
                        assert_in_range(library, top.indices + 1, length + 1)
