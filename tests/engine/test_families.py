"""A call that is new only in its sizes, `k` or `q` is not lowered, and must not show it."""

import math

import numpy as np
import oracle
import patterns
import pytest
from support import LIBRARIES, assert_same, needs_host
from window_oracle import WindowCheck

import array_select as sel
from array_select._engine import calls, family
from array_select._engine.builder import Builder
from array_select._engine.trace import Trace


@pytest.fixture
def lowerings(monkeypatch):
    """Grows with each lowering. A family is traced as soon as it has had two more members."""
    counted, finish = [], Builder.finish
    monkeypatch.setattr(Builder, "finish", lambda builder: counted.append(1) or finish(builder))
    monkeypatch.setattr(family, "PATIENCE", 2)
    return counted


def assert_all_same(library, result, wanted):
    pairs = zip(*(r if isinstance(r, tuple) else (r,) for r in (result, wanted)), strict=True)
    for got, part in pairs:
        assert_same(library.get(got), part)


# For each function, its further arguments for an axis of length n.
CALLS = {
    "sort": lambda n: (),
    "argsort": lambda n: (),
    "argmax": lambda n: (),
    "median": lambda n: (),
    "nanquantile": lambda n: ([1 / n, 0.5],),
    "kthvalue": lambda n: (n // 3 + 1,),
    "top_k": lambda n: (n // 7 + 2,),
}


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", CALLS)
def test_new_sizes_are_not_lowered(library, lowerings, name, axis):
    source = patterns.make("some_nan", (120, 120))
    array = library.put(source)
    for n in range(20, 40):
        for index in (np.s_[:n, : n + 3], np.s_[: 2 * n : 2, 1 : 50 - n]):
            arguments = CALLS[name](source[index].shape[axis])
            result = getattr(sel, name)(array[index], *arguments, axis=axis)
            assert_all_same(library, result, reference(name, source[index], arguments, axis))
    assert len(lowerings) < 20  # of 40


def test_moving_windows_of_new_sizes(library, lowerings):
    source = patterns.make("some_nan", (40, 50))
    array = library.put(source)
    for n in range(2, 22):
        check = WindowCheck(library, source[:n, : n + 3], array[:n, : n + 3])
        check.rolling(9, 1 / n, axis=0, center=True)
        check.filter((3, 4))
    assert len(lowerings) < 20  # of 40


def reference(name, x, arguments, axis):
    if name in ("median", "nanquantile"):
        return oracle.quantile(x, *arguments or [0.5], axis=axis, skip_nans=name != "median")[0]
    if name == "argmax":
        return np.argmax(x, axis)
    return getattr(oracle, name)(x, *arguments, axis=axis)


@needs_host
@pytest.mark.parametrize("name", CALLS)
def test_each_size_gets_its_own_strategy_and_workspace(lowerings, name):
    source = patterns.make("random", (400_000,))
    for n in (30, 40, 50, 60, 3000, 200_000, 70, 20_000, 7):
        x = source[: 2 * n][::-2]
        result = getattr(sel, name)(x, *CALLS[name](n), axis=0)
        wanted = reference(name, x, CALLS[name](n), 0)
        assert_all_same(LIBRARIES[0], result, wanted)


def test_sizes_that_take_other_steps_or_are_refused(library, lowerings):
    array = library.put(np.arange(40, dtype=np.float32))
    for n in range(10, 20):
        sel.median(array[:n]), sel.top_k(array[:n], n // 2), sel.argmax(array[:n])
    assert np.isnan(library.get(sel.median(array[:0])))
    assert library.get(sel.top_k(array[:30], 0).values).shape == (0,)
    with pytest.raises(ValueError, match="top_k: k must be from 0 to the axis length, 5, but is 6"):
        sel.top_k(array[:5], 6)
    with pytest.raises(ValueError, match=r"argmax: x has shape \(0,\)"):
        sel.argmax(array[:0])


def test_a_member_that_is_repeated_is_replayed(library, lowerings, monkeypatch):
    array = library.put(np.arange(40, dtype=np.float32))
    for n in (10, 11, 12, 13, 13):
        sel.median(array[:n])
    monkeypatch.delattr(family.Family, "executable")
    assert library.get(sel.median(array[:13])) == 6


def test_functions_of_two_arrays(library, lowerings):
    haystack, needles = np.arange(0, 300, 3, dtype=np.int32), np.arange(100, dtype=np.int32)[::-1]
    arrays = library.put(haystack), library.put(needles)
    for n in range(99, -1, -3):
        own, plain = ((a[:n], b[: 100 - n]) for a, b in (arrays, (haystack, needles)))
        assert_same(library.get(sel.searchsorted(*own)), np.searchsorted(*plain))
        assert_same(library.get(sel.isin(*own)), np.isin(*plain))


@needs_host
def test_a_member_that_needs_a_copy_gets_one(lowerings):
    x = patterns.make("random", (200,), "complex64")
    for n in range(10, 20):
        sel.sort(x[: n * n : n])
    halfway = np.lib.stride_tricks.as_strided(x, (9,), (12,))
    assert_same(sel.sort(halfway), np.sort(halfway))
    swapped = np.arange(300, dtype=">i4")[::-2]
    for n in range(10, 20):
        assert_same(sel.argsort(swapped[:n]), np.argsort(swapped[:n]))


@needs_host
def test_only_so_many_families_are_remembered(monkeypatch):
    monkeypatch.setattr(calls, "FAMILIES", 3)
    for rank in range(1, 9):
        sel.sort(np.ones((1,) * rank))
        assert len(calls._cache.families) <= 3


@pytest.mark.parametrize(
    ("code", "same", "other"),
    [
        (lambda n: (3 - n) * 2 // 3 % -n, [8, 100], []),
        (lambda n: min(n, 9) + math.prod((n, 0)), [2, 9], [10]),
        (lambda n: (n + 1, 2) if n else None, [1], [0]),
        (lambda n: 0 in (n, 3), [5], [0]),
        (lambda n: sum(range(n)), [], [8]),
        (lambda n: math.sqrt(n), [], [8]),
        (lambda n: n.bit_length(), [], [8]),
        (lambda n: len([0] * n), [], [8]),
    ],
)
def test_a_trace_repeats_the_code_or_gives_up(code, same, other):
    trace = Trace([7], [True])
    repeat = trace.finish((code(*trace.inputs),))
    assert [repeat(n) for n in (7, *same)] == [(code(n),) for n in (7, *same)]
    assert [repeat(n) for n in other] == [None] * len(other)


def test_a_number_that_a_constant_hides_is_not_read_later():
    trace = Trace([7], [True])
    hidden = trace.finish(trace.inputs)(8)
    with pytest.raises(RuntimeError, match="outlived"):
        int(hidden[0])
