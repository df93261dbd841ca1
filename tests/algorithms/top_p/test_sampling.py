"""keep_top, and top_k with lengths, as users call them."""

from fractions import Fraction

import numpy as np
import patterns
import pytest
import sampling_oracle
from sampling_oracle import check_keep_top, check_top_k
from support import (
    COMPLEX,
    FLOATS,
    GPU,
    LIBRARIES,
    REALS,
    TIMES,
    assert_same,
    held_by,
    is_on_host,
    needs_host,
)

import array_select as sel
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

INF = np.inf


def normal(*shape, dtype="float32"):
    return (3 * np.random.default_rng(shape).standard_normal(shape)).astype(dtype)


@pytest.mark.parametrize(
    ("row", "options", "expected"),
    [
        ([1, 3, 2, 3], {"k": 1}, [-INF, 3, -INF, -INF]),
        ([1, 3, 2, 3], {"k": 0}, [1, 3, 2, 3]),
        ([1, 3, 2, 3], {"k": -1, "p": 0.5}, [-INF, 3, -INF, 3]),
        ([1, 3, 2, 3], {"k": 10**30}, [1, 3, 2, 3]),
        ([1, 3, 2, 3], {}, [1, 3, 2, 3]),
        ([1, 3, 2, 3], {"p": 0, "fill": 0}, [0, 3, 0, 0]),
        ([4, 4, 4, 4], {"p": 0.5}, [4, 4, -INF, -INF]),
        ([4, 4, 4, 4], {"p": 0.5001}, [4, 4, 4, -INF]),
        ([4, 4, 4, 4], {"k": 2, "p": Fraction(1, 2)}, [4, -INF, -INF, -INF]),
        ([0] * 10, {"p": 0.1}, [0] + [-INF] * 9),
        ([0] * 10, {"p": 0.3}, [0] * 3 + [-INF] * 7),
        ([0, -1e30, np.nan, -INF], {"p": 1, "fill": 7}, [0, -1e30, 7, 7]),
        ([np.nan, 0, -INF, np.nan], {"k": 3, "fill": 7}, [np.nan, 0, -INF, 7]),
        ([np.nan, -INF, -INF], {"p": 0.9, "fill": 7}, [7, -INF, 7]),
        ([1, INF, INF, INF], {"p": 0.6}, [-INF, INF, INF, -INF]),
        ([-0.0, 0.0, -0.0], {"k": 2, "fill": 1}, [-0.0, 0.0, 1]),
    ],
)
def test_known_cuts(library, row, options, expected):
    got = sel.keep_top(library.put(np.float32(row)), **options)
    assert_same(library.get(got), np.float32(expected))


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_vocabulary_is_cut_where_the_true_softmax_reaches_p(device, dtype):
    if not held_by(device, [dtype]):
        pytest.skip("the library lacks this dtype")
    x, p = normal(6, 131072, dtype=dtype), np.float32([0.1, 0.5, 0.9, 0.95, 0.99, 0.99999])
    kept = device.get(sel.keep_top(device.put(x), p=device.put(p))).astype(np.float64)
    chances = np.exp(x.astype(np.float64))
    chances /= chances.sum(-1, keepdims=True)
    reached = np.where(kept > -INF, chances, 0).sum(-1)
    last = np.where(kept > -INF, chances, 1).min(-1)
    assert np.all(reached >= p - 1e-6)
    assert np.all(reached - last < p + 1e-6)
    check_keep_top(device, x, 50, p)


def test_a_row_does_not_depend_on_its_batch(device):
    x = normal(300, 20_000)
    x[7] = x[7].round()
    array = device.put(x)
    whole = device.get(sel.keep_top(array, k=9000, p=0.95))
    assert_same(whole[5:9], sampling_oracle.keep_top(x[5:9], 9000, 0.95))
    for rows in (slice(7, 8), slice(5, 9), slice(0, 70)):
        assert_same(device.get(sel.keep_top(array[rows], k=9000, p=0.95)), whole[rows])


def test_a_row_that_gets_fewer_bits(device):
    x = np.zeros(2**23 + 2, np.float16)
    assert device.get(sel.keep_top(device.put(x), p=0.5, fill=1)).argmax() == 2**22 + 1


def test_k_and_p_for_each_row(library):
    x, rng = normal(3, 4, 50), np.random.default_rng(0)
    for axis, rows in ((-1, (3, 4)), (0, (4, 50)), (1, (3, 50)), (None, ())):
        for shape in (rows, rows[1:], rows[:1] + (1,) * len(rows[1:]), ()):
            k, p = np.asarray(rng.integers(0, 9, shape, "u1")), np.asarray(rng.random(shape), "f2")
            check_keep_top(library, x, k, p, axis)
    k = rng.integers(1, 9, (3, 4))
    got = sel.keep_top(library.put(x), k=library.put(k[..., None]))
    assert_same(library.get(got), sampling_oracle.keep_top(x, k))
    got = sel.keep_top(library.put(x), k=library.put(k.T.copy()).T, p=np.float32(0.5))
    assert_same(library.get(got), sampling_oracle.keep_top(x, k, 0.5))


@pytest.mark.parametrize("shape", [(), (0,), (0, 5), (5, 0), (1, 1), (2, 1, 2, 1, 2, 3)])
def test_odd_shapes(library, shape):
    x = normal(*shape) if shape else np.array(3, np.float32)
    got = library.get(sel.keep_top(library.put(x), k=2, p=0.9))
    assert_same(got, sampling_oracle.keep_top(x, 2, 0.9) if x.size else x)


@pytest.mark.parametrize("length", [40, 20_000])
def test_in_place(library, length):
    x = normal(3, 2, length)
    for fill in (-INF, 5):  # the second lies among the logits that stay
        array = library.put(x)
        last = array[:, -1]
        assert sel.keep_top(last, p=0.9, fill=fill, out=last) is last
        expected = np.stack([x[:, 0], sampling_oracle.keep_top(x[:, 1], p=0.9, fill=fill)], 1)
        assert_same(library.get(array), expected)
    array = library.put(x)
    sel.keep_top(array[:, :, ::2], k=7, axis=None, out=array[:, :, ::2])
    assert_same(library.get(array)[:, :, ::2], sampling_oracle.keep_top(x[:, :, ::2], 7, axis=None))
    for source, out in ((array[:2], array[1:]), (array[:2, :, 0], array[:2, :, 0].T)):
        with pytest.raises(ValueError, match="out overlaps the input"):
            sel.keep_top(source, k=1, out=out)


@needs_host
def test_arrays_as_users_hold_them():
    x, k = normal(4, 70), np.array([1, 5, 9, 70])
    expected = sampling_oracle.keep_top(x, k)
    swapped = x.astype(">f4")
    sel.keep_top(swapped, k=k.astype(">i2"), out=swapped)
    assert_same(swapped.astype("f4"), expected)
    assert_same(sel.keep_top(np.ma.array(x), k=k.tolist()), expected)


@needs_host
def test_the_sign_of_a_zero_that_is_written():
    x = np.float32([[2, 1]])
    for zero in (0.0, -0.0):
        assert_same(sel.keep_top(x, k=1, fill=zero), np.float32([[2, zero]]))
        assert_same(
            sel.median_filter(x[:, :1], 3, mode="constant", cval=zero), np.float32([[zero]])
        )


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"k": -2}, ValueError, "k must be positive, or 0 or -1 for no limit, but is -2"),
        ({"k": 1.5}, TypeError, "k must be an integer"),
        ({"p": 90}, ValueError, "p must be from 0 to 1, but is 90"),
        ({"p": np.nan}, ValueError, "p must be from 0 to 1, but is nan"),
        ({"p": "0.9"}, TypeError, "p must be a real number"),
        ({"k": np.ones(2, "f4")}, TypeError, "k must hold integers, but has dtype float32"),
        ({"p": np.ones(2, bool)}, TypeError, "p must hold real numbers"),
        ({"k": np.ones(3, int)}, ValueError, r"one value for each row.*\(2,\).*shape \(3,\)"),
        ({"p": np.ones((2, 3), "f4")}, ValueError, "one value for each row"),
        ({"fill": -1e9}, ValueError, "fill must fit in float16"),
        ({"axis": 2}, np.exceptions.AxisError, "axis 2"),
        ({"dim": 1}, TypeError, "torch's keyword; pass axis"),
    ],
)
def test_errors(library, options, error, message):
    options = {n: library.put(v) if isinstance(v, np.ndarray) else v for n, v in options.items()}
    with pytest.raises(error, match=message):
        sel.keep_top(library.put(np.ones((2, 3), np.float16)), **options)


@pytest.mark.parametrize(
    ("name", "values", "message", "clamped"),
    [
        ("p", np.float32([0.5, 90]), "p must be from 0 to 1, but has 90.0", [0.5, 1]),
        ("p", np.float16([-1, 0.5]), "p must be from 0 to 1, but has -1.0", [0, 0.5]),
        ("p", np.float32([0.5, np.nan]), "p must be from 0 to 1, but has nan", [0.5, 1]),
        ("k", np.int8([2, -2]), "k must be positive, or 0 or -1 for no limit, but has -2", [2, 0]),
        ("lengths", np.int32([3, -1]), "lengths must not be negative, but has -1", [3, 0]),
    ],
)
def test_the_host_refuses_a_bad_value_for_a_row_and_a_device_clamps_it(
    library, name, values, message, clamped
):
    x = library.put(normal(2, 6))

    def call(each):
        options = {name: library.put(each)}
        found = (
            sel.top_k(x, 2, **options).indices if name == "lengths" else sel.keep_top(x, **options)
        )
        return library.get(found)

    expected = call(np.array(clamped, values.dtype))  # so the next is a repeated call
    if is_on_host(library):
        with pytest.raises(ValueError, match=message):
            call(values)
    else:
        assert_same(call(values), expected)


def test_a_row_with_a_k_of_zero_or_minus_one_has_no_limit(library):
    x, k = np.tile(np.float32([1, 4, 2, 3]), (3, 1)), np.int32([0, -1, 1])
    got = sel.keep_top(library.put(x), k=library.put(k))
    assert_same(library.get(got), np.float32([x[0], x[0], [-INF, 4, -INF, -INF]]))


def test_logits_are_floats(library):
    with pytest.raises(TypeError, match="x must hold floats, but has dtype int32"):
        sel.keep_top(library.put(np.ones(3, np.int32)), k=1)


@needs_host
@pytest.mark.parametrize("facts", [GPU._replace(compute_units=132), DeviceFacts(True, 16)])
@pytest.mark.parametrize("shape", [(1, 2**26), (64, 131072), (250, 8192), (2**20, 64)])
def test_keep_top_neither_sorts_nor_waits_and_takes_little_memory(facts, shape):
    x, rows = np.empty(shape, np.float16), np.empty(shape[0], np.int32)
    with override(device=facts):
        plan = sel.explain(sel.keep_top, x, k=rows, p=0.9, out=x)
    assert [operation for operation, _ in plan.steps] == ["keep_top"]
    assert plan.workspace_bytes <= 0.2 * x.nbytes + 2**22


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("k", [3, 200])
def test_a_small_k_alone_is_a_top_k(device, dtype, k):
    if not held_by(device, [dtype]):
        pytest.skip("the library lacks this dtype")
    x = patterns.make("special", (3, 70_001), dtype)
    x[1], x[2, 100:] = normal(70_001), np.nan
    expected = sampling_oracle.keep_top(x, k, fill=5)
    for facts in (None, GPU):
        array = device.put(x)
        with override(device=facts):
            assert sel.explain(sel.keep_top, array, k=k).steps[-1][0] == "fill_around"
            assert_same(device.get(sel.keep_top(array, k=k, fill=5)), expected)
            sel.keep_top(array[::2], k=k, fill=5, out=array[::2])
        assert_same(device.get(array), np.stack([expected[0], x[1], expected[2]]))


@pytest.mark.parametrize("dtype", REALS + COMPLEX + TIMES)
def test_lengths_for_every_dtype(device, dtype):
    if not held_by(device, [dtype]):
        pytest.skip("the library lacks this dtype")
    x = patterns.make("special", (8, 40), dtype)
    lengths = np.array([0 if is_on_host(device) else -2, 0, 1, 5, 6, 39, 40, 99])
    for mode in ("largest", "smallest"):
        for nan_position in ("first", "last"):
            check_top_k(device, x, 6, lengths, mode=mode, nan_position=nan_position)
            check_top_k(device, x, 40, lengths, mode=mode, nan_position=nan_position, sorted=False)


def test_lengths_of_long_and_strided_rows(library):
    x, rng = normal(5, 70_000), np.random.default_rng(0)
    check_top_k(library, x, 2048, rng.integers(0, 5000, 5, np.int32))
    check_top_k(library, x.T[::2], 9, np.uint8([0, 3, 9, 10, 255]), library.put(x).T[::2], axis=0)
    check_top_k(library, x, 3, np.array(70_002), axis=None)
    found = sel.top_k(library.put(x), 2, lengths=library.put(np.int8([1])), index_dtype="int32")
    assert_same(library.get(found.indices), np.int32([[0, -1]] * 5))
    with pytest.raises(ValueError, match="lengths must have one value for each row"):
        sel.top_k(library.put(x), 2, lengths=library.put(np.arange(4)))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "complex128"])
@needs_host
def test_lengths_as_kernels_on_the_cpu_queue(dtype):
    with override(device=GPU):
        check_top_k(LIBRARIES[0], patterns.make("special", (3, 20), dtype), 4, np.array([2, 20, 9]))


@needs_host
@pytest.mark.parametrize("chunks", [-1, (2, 3, 7), 1])
def test_lazy_forms(chunks):
    da = pytest.importorskip("dask.array")
    x, rng = normal(3, 4, 9), np.random.default_rng(0)
    lazy = da.from_array(x, chunks)
    for axis, rows in ((-1, (3, 4)), (0, (9,)), (None, ())):
        k, p = np.asarray(rng.integers(0, 5, rows)), np.asarray(rng.random(rows))
        got = sel.keep_top(lazy, k=da.from_array(k, 2), p=p, axis=axis)
        assert_same(got.compute(), sampling_oracle.keep_top(x, k, p, axis))
        found = sel.top_k(lazy, 3, axis, lengths=k)
        for got, wanted in zip(found, sampling_oracle.top_k(x, 3, k, axis), strict=True):
            assert_same(got.compute(), wanted)
    assert sel.keep_top(lazy[:0], k=np.arange(4)).compute().shape == (0, 4, 9)
