"""Memory bounds, small devices, and hostile arguments."""

import contextlib
import inspect
import math

import numpy as np
import patterns
import pytest
from guard_zones import shift_results
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ARRAY_FUNCTIONS, GPU, Check, assert_same, needs_host

import array_select as sel
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

H100, CPU = DeviceFacts(False, 132), DeviceFacts(True, 16)
FIXED = 5 * 2**20


@needs_host
@pytest.mark.parametrize("facts", [H100, CPU], ids=["gpu", "cpu"])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("length", [8, 140, 1024, 5000, 9000, 50_000, 2**17, 2**22, 2**28])
def test_memory_bounds(facts, length, axis):
    shape = (2**28 // length, length)
    x = np.empty(shape if axis else shape[::-1], np.float32)  # never touched, so never resident
    selection = 0.1 if length > 4096 else 0
    lengths = np.empty(shape[0], np.int32)
    for share, function, *args in (
        (selection, sel.nanmedian),
        (selection, sel.kthvalue, length // 2),
        (selection, sel.top_k, 8),
        (2 * selection, sel.quantile, [0.05, 0.25, 0.5, 0.75, 0.95]),
        (1.1, sel.sort),
        (4.1, sel.argsort),
        (4.1, sel.sort, {"return_indices": True}),
        (selection, sel.top_k, 8, {"lengths": lengths}),
    ):
        options = args.pop() if args and isinstance(args[-1], dict) else {}
        with override(device=facts):
            plan = sel.explain(function, x, *args, axis=axis, **options)
        per_thread = facts.compute_units * 2**19 if facts.is_cpu else 0
        assert plan.workspace_bytes <= share * x.nbytes + FIXED + per_thread, function.__name__


@needs_host
@pytest.mark.parametrize("facts", [H100, CPU], ids=["gpu", "cpu"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "int64"])
def test_memory_of_partitions_distinct_values_and_ranks(facts, dtype):
    x = np.empty(2**28, dtype)
    sorts_in_two_buffers = not facts.is_cpu and dtype not in ("uint8", "int16")
    for share, function, *args in (
        (2.1 if sorts_in_two_buffers else 1.1, sel.unique_values, x),
        (3.1 + 13 / x.itemsize, sel.rankdata, x),
        (3.1 + 17 / x.itemsize, sel.unique_all, x),
        (2 * 2 + 33 / x.itemsize, sel.lexsort, (x, x)),
        (2 * 5 + 33 / x.itemsize, sel.lexsort, (x,) * 5),
        (1.1, sel.partition, x, 2**27),
        (1.1, sel.partition, x, [5, 2**20, 2**27, -1]),
        (1.1, sel.partition, x.reshape(8192, -1), 100, 0),
    ):
        with override(device=facts):
            plan = sel.explain(function, *args)
        per_thread = facts.compute_units * 2**19 if facts.is_cpu else 0
        assert plan.workspace_bytes <= share * x.nbytes + FIXED + per_thread, function.__name__


@needs_host
@pytest.mark.parametrize("facts", [H100, CPU], ids=["gpu", "cpu"])
@pytest.mark.parametrize("size", [2**18, 2**28])
@pytest.mark.parametrize("length", [1, 12, 5000])
def test_memory_of_ragged_rows(facts, size, length):
    x, rows = np.empty(size, np.float32), size // length
    offsets, labels = np.empty(rows + 1, np.int32), np.empty(size, np.int32)
    for share, function, *args, options in (
        (1.1, sel.ragged.sort, offsets, {}),
        (4.1, sel.ragged.argsort, offsets, {}),
        (0.1, sel.ragged.top_k, offsets, 16, {}),
        (0.1, sel.ragged.median, offsets, {}),
        (0.2, sel.ragged.quantile, offsets, [0.05, 0.25, 0.5, 0.75, 0.95], {}),
        (1.1 + facts.is_cpu, sel.group_top_k, labels, 8, {"groups": rows}),
    ):
        with override(device=facts):
            plan = sel.explain(function, x, *args, **options)
        each = 20 if function is sel.group_top_k else 16
        fixed = FIXED + each * rows + (facts.compute_units * 2**19 if facts.is_cpu else 0)
        assert plan.workspace_bytes <= share * x.nbytes + fixed, function.__name__


@pytest.mark.unguarded
def test_an_impossible_allocation_is_a_prompt_error(library):
    one = library.put(np.ones(1, np.float32))
    broadcast = (
        one.__array_namespace__() if library.family == "usm" else __import__(library.family)
    ).broadcast_to
    for size in (2**44, 2**60):
        with pytest.raises(MemoryError, match="sort: cannot allocate"):
            sel.sort(broadcast(one, (size // 4, 4)))
    assert library.get(sel.median(one)) == 1


@needs_host
def test_a_result_whose_size_passes_int64():
    x = np.broadcast_to(np.float32(1), (2**59, 2))
    for call in (
        lambda: sel.quantile(x, np.linspace(0, 1, 64), axis=1),
        lambda: sel.group_median(x.T, [0, 1], axis=0, groups=2**30),
        lambda: sel.rolling_quantile(x, 2, np.linspace(0, 1, 64)),
    ):
        with pytest.raises(MemoryError, match=r"cannot allocate \d+ bytes"):
            call()


@needs_host
@pytest.mark.parametrize("rows", [1, 3])
def test_many_quantiles_take_memory_for_each_slice_and_not_for_each_thread(rows):
    x, q = np.empty((rows, 2**24), np.float32), np.linspace(0, 1, 21)
    for share, function, args, options in (
        (6, sel.quantile, (q,), {"weights": x, "method": "inverted_cdf"}),
        (1, sel.nanquantile, (q,), {"where": np.empty(x.shape, bool)}),
        (2, sel.group_quantile, (np.empty(2**24, np.int32), q), {"groups": 100}),
    ):
        with override(device=DeviceFacts(True, 64)):
            plan = sel.explain(function, x, *args, axis=1, **options)
        assert plan.workspace_bytes <= share * x.nbytes + FIXED + 64 * 2**19, function.__name__


@pytest.mark.parametrize("length", [7, 300, 9000, 70_000])
def test_small_devices_without_float64(usm, length):
    with override(device=DeviceFacts(False, 2, 32768, 256, has_float64=False)):
        for dtype in ("uint16", "int64", "float32"):
            check = Check(usm, patterns.make("random", (2, length), dtype))
            check.quantile([0.3, 0.5], axis=1, method="median_unbiased")
            check.argsort()
            check.top_k(5)


@pytest.mark.parametrize("facts", [GPU._replace(local_bytes=32767), GPU._replace(max_group=255)])
def test_a_device_that_is_too_small_is_refused(device, facts):
    with (
        override(device=facts),
        pytest.raises(ValueError, match="32 KB of local memory and groups of 256"),
    ):
        sel.sort(device.put(np.ones(100, np.float32)))


@pytest.mark.parametrize("shift", [-1, 12])
def test_the_guard_zones_catch_a_planted_overrun(device, monkeypatch, shift):
    shift_results(monkeypatch, shift)
    with pytest.raises(AssertionError, match="outside the buffer 'values'"):
        sel.sort(device.put(np.ones(12, np.float32)))


PUBLIC = [sel.explain, *ARRAY_FUNCTIONS.values()]
LOW = [getattr(sel.lowlevel, name) for name in sel.lowlevel.__all__]
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    3,
    2**31,
    2**63,
    -(2**63) - 1,
    10**400,
    0.5,
    math.nan,
    1j,
    "",
    "lower",
    "first",
    "int32",
    b"x",
    (),
    (0, 1),
    [0, [1]],
    {},
    object(),
    sel.sort,
]


@settings(max_examples=600)
@given(data=st.data())
def test_no_argument_crashes_the_interpreter(library, data):
    arrays = [
        library.put(patterns.make("special", shape, dtype))
        for shape, dtype in (
            ((), "int64"),
            ((0,), "float32"),
            ((3,), "int64"),
            ((3,), "float32"),
            ((3, 4), "float32"),
            ((3, 4), "int32"),
            ((2, 0), "bool"),
            ((3,), "complex64"),
        )
    ]
    arrays += [arrays[4][:, ::2], arrays[4].T, np.ones(3)]
    anything = st.one_of(st.sampled_from(arrays), st.sampled_from(ODD), st.integers(-2, 3))
    function = data.draw(st.sampled_from(PUBLIC + LOW * (library.family == "usm")))
    args, options = [data.draw(st.one_of(st.sampled_from(arrays), anything))], {}
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        if parameter.name == "sycl_queue":
            args.append(data.draw(st.one_of(st.just(arrays[0].sycl_queue), anything)))
        elif parameter.default is parameter.empty:
            args.append(data.draw(anything))
        elif data.draw(st.integers(0, 3)) == 0:
            options[parameter.name] = data.draw(st.one_of(anything, st.tuples(anything, anything)))
    with contextlib.suppress(TypeError, ValueError, IndexError):
        function(*args, **options)
    assert_same(library.get(sel.sort(library.put(np.int32([2, 1])))), np.int32([1, 2]))


@needs_host
@pytest.mark.parametrize("facts", [H100, CPU], ids=["gpu", "cpu"])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("length", [8, 140, 2000, 9000, 2**17, 2**22, 2**28])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_memory_of_stack_statistics(facts, length, axis, dtype):
    shape = (2**28 // length, length)
    x = np.empty(shape if axis else shape[::-1], dtype)
    where, labels = np.empty(x.shape, bool), np.empty(length, np.int32)
    for share, function, args, options in (
        (0.2, sel.nanmedian, (), {"where": where, "weights": x}),
        (0.2, sel.nanquantile, ([0.05, 0.25, 0.5, 0.75, 0.95],), {"where": where}),
        (0.2, sel.median_abs_deviation, (), {}),
        (0.2, sel.sigma_clipped_stats, (), {"where": where}),
        (2.1, sel.group_median, (labels,), {"groups": 100_000, "where": where}),
    ):
        with override(device=facts):
            plan = sel.explain(function, x, *args, axis=axis, **options)
        per_thread = facts.compute_units * 2**19 if facts.is_cpu else 0
        assert plan.workspace_bytes <= share * x.nbytes + FIXED + per_thread, function.__name__
