"""searchsorted and isin with many needles: the guide, the host's tables, and converted members."""

import bisect
import math

import numpy as np
import oracle
import patterns
import pytest
from support import COMPLEX, GPU, REALS, assert_same, held_by, needs_host

import array_select as sel
from array_select._engine.overrides import override

DTYPES = ["bool", "int8", "uint16", "float16", "int32", "float32", "uint64", "float64", "m8[s]"]


@pytest.fixture(params=["own", "kernels"])
def planned(request, device):
    facts = GPU if request.param == "kernels" else None
    with override(device=facts, guide_needles=1, host_guide_needles=1, convert_needles=1):
        yield device


def haystacks(dtype):
    """Over the whole range, crowded into one bucket, and over a few keys at either end."""
    for pattern in ("random", "skewed", "special", "some_nan", "equal"):
        yield patterns.make(pattern, (700,), dtype)
    if dtype.kind in "iu":
        few = np.random.default_rng(0).integers(0, 90, 60).astype(dtype)
        yield from (few + 9, np.iinfo(dtype).min + few, np.iinfo(dtype).max - few)


@pytest.mark.parametrize("dtype", DTYPES)
def test_many_needles(planned, dtype):
    if not planned.holds(dtype):
        pytest.skip("the device lacks this dtype")
    dtype = np.dtype(dtype)
    for members in haystacks(dtype):
        bits = members.view(f"u{dtype.itemsize}")
        near = [(bits + 1).view(dtype), (bits - 1).view(dtype)] if dtype.kind != "b" else []
        others = [patterns.make(name, (1501,), dtype, 1) for name in ("random", "special")]
        needles, row = np.concatenate([members, *near, *others]), oracle.sort(members)
        given, strided = planned.put(needles), planned.put(np.repeat(row, 2))[::2]
        keys, wanted = ([oracle.exact(v) for v in oracle.numbers(a)] for a in (row, needles))
        for side, place_of in (("left", bisect.bisect_left), ("right", bisect.bisect_right)):
            places = np.array([place_of(keys, key) for key in wanted])
            assert_same(planned.get(sel.searchsorted(strided, given, side)), places, side)
        for invert in (False, True):
            found = sel.isin(given, planned.put(members), invert=invert)
            assert_same(planned.get(found), oracle.isin(needles, members) ^ invert)


@pytest.mark.parametrize("dtype", ["int32", "uint64"])
@pytest.mark.parametrize("span_bits", [9, 22, 23, 24, 31])
def test_members_that_fill_their_digests(device, dtype, span_bits):
    """128 buckets share 700 members, so some overflow. Up to 23 bits, a tail tells its key."""
    rng, unsigned = np.random.default_rng(span_bits), f"u{np.dtype(dtype).itemsize}"
    offsets = np.append(rng.integers(0, 2**span_bits, 696), [0, 2**16 - 1, 2**17, 2**span_bits - 1])
    for first in (5, np.iinfo(unsigned).max - 2**span_bits + 1):
        bits = (offsets % 2**span_bits).astype(unsigned) + first
        near = [bits, bits + 1, bits - 1, bits | 0xFFFF, bits + 2**span_bits, bits - 2**16]
        members, needles = bits.view(dtype), np.concatenate(near).view(dtype)
        with override(device=GPU, guide_needles=1, cached_buckets=0):
            for invert in (False, True):
                found = sel.isin(device.put(needles), device.put(members), invert=invert)
                assert_same(device.get(found), oracle.isin(needles, members) ^ invert)


@pytest.mark.parametrize("count", [4096, 4097, 4223])
def test_needles_that_are_close_together_and_far_apart(device, count):
    """There are 4096 buckets. A kernel judges 128 needles by their first and last."""
    row = np.sort(patterns.make("random", (3000,), "int32"))
    scattered = patterns.make("random", (count,), "int32", 1)
    misleading = np.where(np.arange(count) % 128 % 127 == 0, 0, scattered)
    for needles in (scattered, np.sort(scattered), misleading):
        with override(device=GPU, guide_needles=1, needles_per_bucket=1):
            places = sel.searchsorted(device.put(row), device.put(needles))
        assert_same(device.get(places), np.searchsorted(row, needles))


def whole_numbers(x):
    """They order as the elements do, so NumPy can search them whatever the dtype."""
    keys = [oracle.exact(v) for v in oracle.numbers(x.ravel())]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.reshape([ranks[key] for key in keys], x.shape)


@needs_host
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("side", ["left", "right"])
def test_blocks_of_needles_that_lie_close_together(dtype, side):
    """Those of a block may also seem to, and lie all over the row."""
    pool = np.concatenate([patterns.make(name, (6000,), dtype) for name in ("random", "special")])
    ranks = whole_numbers(pool)
    order = np.argsort(ranks, kind="stable")
    row, in_order = np.delete(order, np.s_[::3]), order[::7]
    stirred = in_order.copy()
    stirred[5:100] = np.random.default_rng(0).choice(order, 95)
    for needles in (in_order, in_order[::-1], stirred):
        got = sel.searchsorted(np.repeat(pool[row], 2)[::2], pool[needles], side)
        assert_same(got, np.searchsorted(ranks[row], ranks[needles], side))

    rows = row.reshape(-1, 8).T
    for count in (17, 1100):
        needles = np.random.default_rng(count).choice(order, (8, count))
        expected = [
            np.searchsorted(ranks[r], ranks[n], side) for r, n in zip(rows, needles, strict=True)
        ]
        assert_same(sel.searchsorted(pool[rows], pool[needles], side), np.array(expected))


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_few_members(planned, dtype):
    if not planned.holds(dtype):
        pytest.skip("the device lacks this dtype")
    needles = np.concatenate([patterns.make(name, (150,), dtype) for name in ("special", "bits")])
    for count in (1, 4, 5, 8, 9, 16, 17):
        members, invert = needles[140 : 140 + count], count % 2 == 0
        found = sel.isin(planned.put(needles), planned.put(members), invert=invert)
        assert_same(planned.get(found), oracle.isin(needles, members) ^ invert)


def awkward_numbers(dtype):
    """Those that one dtype holds and the next does not."""
    powers = [2.0**e for e in (-1074, -149, -133, -25, -24, -14, 7, 8, 11, 15, 16, 24, 31, 63, 64)]
    numbers = [sign * (p + d) for p in powers for d in (-1, 0, 0.5, 1) for sign in (1, -1)]
    with np.errstate(all="ignore"):
        cast = np.array([*numbers, math.inf, 65504]).astype(dtype)
    return np.concatenate([cast, patterns.make("special", (60,), dtype)])


@pytest.mark.parametrize("dtype", REALS)
def test_members_of_another_dtype(planned, dtype):
    if not planned.holds(dtype):
        pytest.skip("the device lacks this dtype")
    needles = awkward_numbers(dtype)
    given = planned.put(needles)
    for other in held_by(planned, [name for name in REALS + COMPLEX if name != dtype]):
        every = awkward_numbers(other)
        for members in (every, every[::3], every[10:11]):
            arguments = given, planned.put(members)
            assert "convert_members" in dict(sel.explain(sel.isin, *arguments).steps)
            assert_same(planned.get(sel.isin(*arguments)), oracle.isin(needles, members), other)


def test_large_strided_needles(device):
    rng = np.random.default_rng(0)
    for high in (100_000, 2**40):
        x = rng.integers(-5, high, (1100, 2000))
        row, needles = np.sort(x[:9].ravel()), device.put(x)[:, ::2]
        places = sel.searchsorted(device.put(row), needles)
        assert_same(device.get(places), np.searchsorted(row, x[:, ::2]))
        assert_same(device.get(sel.isin(needles, row.tolist())), np.isin(x[:, ::2], row))


@pytest.mark.parametrize("dtype", ["uint8", "int64"])
def test_a_row_that_is_not_sorted_gives_places_in_range(planned, dtype):
    """So does one that another thread overwrites."""
    for high in (100, np.iinfo(dtype).max):
        x = planned.put(np.random.default_rng(high).integers(0, high, 3000, dtype))
        places = planned.get(sel.searchsorted(x[:500], x))
        assert 0 <= places.min() <= places.max() <= 500
        places = planned.get(sel.searchsorted(x, sel.sort(x), "right"))
        assert 0 <= places.min() <= places.max() <= 3000
