"""A repeated call is neither lowered nor planned again, and must not be told from a first one."""

import contextlib
import weakref

import guard_zones
import numpy as np
import oracle
import patterns
import pytest
from support import assert_same, needs_host

import array_select as sel
from array_select._engine import calls, runner
from array_select._engine.builder import Builder

pytestmark = pytest.mark.unguarded

CALLS = [
    (sel.sort, (), {"descending": True}),
    (sel.argsort, (), {"axis": 0, "index_dtype": np.int32}),
    (sel.top_k, (3,), {"sorted": False}),
    (sel.top_k, (3,), {"axis": None}),
    (sel.kthvalue, (2,), {"axis": None}),
    (sel.argmax, (), {}),
    (sel.argmin, (), {"axis": 1, "keepdims": True}),
    (sel.max_with_index, (), {"axis": 0}),
    (sel.median, (), {}),
    (sel.nanmedian, ((0, 1),), {"method": "lower", "return_indices": True}),
    (sel.nanmedian, (0,), {"nodata": 0}),
    (sel.quantile, ([0.25, 0.5],), {"axis": 1}),
    (sel.nanpercentile, ((10, 90.0),), {}),
    # Arguments that are not plain Python values.
    (sel.top_k, (np.int64(3),), {}),
    (sel.nanquantile, (np.array([0.1, 0.9]),), {"nodata": np.float32(0)}),
    # Several launches.
    (sel.quantile, (np.linspace(0, 1, 14),), {"axis": 1}),
    (sel.quantile, (np.linspace(0, 1, 40),), {}),
    (sel.partition, ([5, 4000],), {"axis": None}),
    (sel.isin, (7,), {}),
    # Several stages.
    (sel.nanargmax, (), {"axis": 1}),
]


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def first_call(function, *args, **options):
    calls.forget()
    return function(*args, **options)


@contextlib.contextmanager
def only_replays():
    with pytest.MonkeyPatch.context() as patched:
        patched.delattr(Builder, "launch")
        yield


def assert_results_same(library, result, wanted):
    assert type(result) is type(wanted)
    for got, part in zip(parts(result), parts(wanted), strict=True):
        assert type(got) is type(part)
        assert_same(library.get(got), library.get(part))


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize(("function", "args", "options"), CALLS)
def test_a_replay_gives_new_arrays_with_a_first_calls_answer(
    library, function, args, options, dtype
):
    arrays = [library.put(patterns.make("some_nan", (9, 700), dtype, seed)) for seed in range(3)]
    expected = [first_call(function, x, *args, **options) for x in arrays]
    with only_replays():
        results = [function(x, *args, **options) for x in arrays]
    for result, wanted in zip(results, expected, strict=True):
        assert_results_same(library, result, wanted)


@pytest.mark.parametrize("step", [1, 2])
def test_a_call_with_out_is_replayed(library, step):
    def out():
        bases = np.zeros((9, 3 * step), np.float32), np.zeros((9, 3 * step), np.int64)
        return tuple(library.put(base)[:, ::step] for base in bases)

    first, second = (patterns.make("random", (9, 700), seed=seed) for seed in range(2))
    sel.top_k(library.put(first), 3, out=out())
    given = out()
    with only_replays():
        returned = sel.top_k(library.put(second), 3, out=given)
    for got, array, wanted in zip(returned, given, oracle.top_k(second, 3), strict=True):
        assert got is array
        assert_same(library.get(array), wanted)


def test_a_replay_still_sees_where_out_lies(library):
    base = library.put(np.arange(30, dtype=np.float32))
    sel.sort(base[:10], out=base[10:20])
    with only_replays(), pytest.raises(ValueError, match="overlaps the input"):
        sel.sort(base[:10], out=base[9:19])


@needs_host
def test_a_replay_still_refuses_an_out_that_only_looks_like_an_array():
    x, frozen = np.array([2.0, 1.0]), np.zeros(2)
    frozen.flags.writeable = False
    sel.sort(x, out=np.zeros(2))
    with pytest.raises(TypeError, match="out must be a NumPy array"):
        sel.sort(x, out=[0.0, 0.0])
    with pytest.raises(ValueError, match="read-only"):
        sel.sort(x, out=frozen)


def test_calls_of_several_arrays_are_replayed(library):
    x, order, needles = np.int32([5, 1, 3]), np.int64([1, 2, 0]), np.int32([0, 3, 4])
    sel.searchsorted(library.put(-x), library.put(-needles), sorter=library.put(order[::-1]))
    with only_replays():
        places = sel.searchsorted(library.put(x), library.put(needles), sorter=library.put(order))
        assert library.get(places).tolist() == [0, 1, 2]
        with pytest.raises(ValueError, match="but has 3"):
            sel.searchsorted(library.put(x), library.put(needles), sorter=library.put(order + 1))


def test_the_stage_after_a_wait_follows_the_data(library):
    for values in ([3, 1, 3, 1], [2, 2, 2, 2], [4, 3, 2, 1], [3, 1, 3, 1]):
        x = np.int32(values)
        for got, wanted in zip(sel.unique_all(library.put(x)), oracle.unique_all(x), strict=True):
            assert_same(library.get(got), wanted)
    with only_replays():
        assert library.get(sel.unique_all(library.put(-x)).values).tolist() == [-3, -1]


def test_each_layout_and_dtype_has_its_own_program(library):
    x = patterns.make("random", (12, 12))
    for source in (x, x.view(np.int32)):
        array = library.put(source)
        for index in (np.s_[:6, :6], np.s_[6:, 6:], np.s_[::2, :6], np.s_[:6, ::2], np.s_[:6]):
            sel.sort(array[index])
            assert_same(library.get(sel.sort(array[index])), np.sort(source[index]))


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        (sel.top_k, 1, True),
        (sel.top_k, 1, 1.0),
        (sel.median, (1,), (True,)),
        (sel.median, [0, 1], [0, 1.0]),
    ],
)
def test_an_equal_argument_of_a_wrong_type_is_still_refused(library, function, good, bad):
    x = library.put(np.ones((3, 3), np.float32))
    function(x, good)
    with pytest.raises(TypeError, match="must be an integer"):
        function(x, bad)


def test_a_changed_list_is_read_again(library):
    x, q = library.put(np.arange(5, dtype=np.float32)), [0.0]
    sel.quantile(x, q)
    q[0] = 1.0
    assert library.get(sel.quantile(x, q)).tolist() == [4]


def test_calls_that_are_more_or_less_than_one_launch_repeat(library):
    x = np.arange(40, dtype=np.float32)[::-1].copy()
    array, empty, q = library.put(x), library.put(x[:0]), np.linspace(0, 1, 14)
    pairs = library.put(np.array([1 + 1j, 1 - 1j], np.complex64))
    for _ in range(3):
        assert library.get(sel.quantile(array, q, method="nearest")).tolist() == [*range(0, 40, 3)]
        assert library.get(sel.sort(pairs)).tolist() == [1 - 1j, 1 + 1j]
        assert np.isnan(library.get(sel.median(empty)))
        assert library.get(sel.top_k(array, 0).values).shape == (0,)


def test_an_array_that_needs_a_copy_gets_one(library):
    if library.name != "numpy":
        pytest.skip("only NumPy has such arrays")
    x = np.array([3, 1, 256], np.int32)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.int32, offset=1)
    for array in (x, x.astype(">i4"), unaligned):
        sel.sort(array)
        assert sel.sort(array).tolist() == [1, 3, 256]


def test_a_tensors_gradient_and_pending_sign_are_still_seen(library):
    if library.family != "torch":
        pytest.skip("only torch has these")
    import torch

    x = library.put(np.array([1, 2], np.float32))
    tracked = x.clone().requires_grad_()
    sel.sort(x)
    with torch.no_grad():
        sel.sort(tracked)
    assert sel.sort(tracked).requires_grad
    z = torch.complex(x, x)
    sel.sort(z.imag)
    assert sel.sort(z.conj().imag).tolist() == [-2, -1]


def test_a_failed_allocation_is_named(library, monkeypatch):
    plain, failing = runner.allocation, []

    def allocation(place, buffer):
        def allocate():
            if failing:
                raise MemoryError
            return guard_zones.allocated(plain(place, buffer)[1])

        return buffer, allocate

    monkeypatch.setattr(runner, "allocation", allocation)
    x = library.put(np.ones(5, np.float32))
    for _ in range(3):  # the last failure is in a call that native code knows
        failing.clear()
        sel.sort(x)
        failing.append(True)
        with pytest.raises(MemoryError, match="sort: cannot allocate 20 bytes"):
            sel.sort(x)


def test_a_program_keeps_no_array_alive(library):
    if library.family not in ("numpy", "torch"):
        pytest.skip("the others have no weak references")
    x = library.put(np.ones(5, np.float32))
    results = [sel.sort(x) for _ in range(3)]
    references = [weakref.ref(array) for array in (x, *results)]
    del x, results
    assert [reference() for reference in references] == [None] * 4


def test_only_so_many_calls_are_remembered(library, monkeypatch):
    monkeypatch.setattr(calls, "CAPACITY", 4)
    x = library.put(np.arange(20, dtype=np.int32))
    for k in range(1, 20):
        assert library.get(sel.kthvalue(x, k).values) == k - 1
        assert len(calls._cache) <= 4
    for first in range(3):  # each of these has four launches
        sel.quantile(x, np.linspace(first / 10, 1, 32))
        assert len(calls._cache) == 1
