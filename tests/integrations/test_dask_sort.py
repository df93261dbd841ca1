"""The lazy sorts, lookups and distinct values, and quantiles of arrays of unknown size."""

import itertools

import numpy as np
import oracle
import patterns
import pytest
import stack_oracle
from support import assert_same, needs_host

import array_select as sel

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pytestmark = [needs_host, pytest.mark.unguarded]

from dask.utils import key_split  # noqa: E402
from test_dask import UNEVEN, never, parts  # noqa: E402

RANK_METHODS = ("average", "min", "max", "dense", "ordinal")


@pytest.fixture(params=["128MiB", "40B"], ids=["joined", "exchanged"])
def block_size(request):
    """With tiny blocks, a slice is too long to join."""
    with dask.config.set({"array.chunk-size": request.param}):
        yield


@pytest.fixture
def tiny_blocks():
    with dask.config.set({"array.chunk-size": "40B"}):
        yield


def check(function, args, options, expected):
    """Returns the names under which dask shows the tasks."""
    with dask.config.set(scheduler=never):
        results = parts(function(*args, **options))
    for lazy, wanted in zip(results, parts(expected), strict=True):
        assert lazy.dtype == wanted.dtype
        blocks = dask.compute(*lazy.to_delayed().ravel(), scheduler="sync")
        if not np.isnan(lazy.size):
            assert [np.shape(b) for b in blocks] == [b.shape for b in lazy.blocks.ravel()]
        assert_same(lazy.compute(scheduler="sync"), wanted, f"{function.__name__} {options}")
    return {key_split(key) for key in results[0].dask}


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("dtype", ["float32", "int64", "complex64", "M8[s]"])
def test_sort_and_argsort(dtype, axis):
    x = patterns.make("special", (11, 2, 12), dtype)
    lazy = da.from_array(x, ((4, 0, 7), 1, 5))
    check(sel.sort, (lazy, axis), {}, oracle.sort(x, axis))
    options = {"descending": True, "nan_position": "first"}
    expected = oracle.argsort(x, axis, **options).astype(np.int32)
    check(sel.argsort, (lazy, axis), {**options, "index_dtype": "int32"}, expected)


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize(
    "pattern", ["random", "sorted", "reversed", "equal", "small_range", "mostly_nan"]
)
def test_an_exchange_is_balanced_whatever_the_values(pattern):
    x = patterns.make(pattern, (70_003,), "float32")
    lazy = da.from_array(x, 10_001)
    assert "argsort-parcel" in check(sel.argsort, (lazy,), {}, np.argsort(x, kind="stable"))
    assert set(sel.sort(lazy).chunks[0]) == {10_000, 10_001}


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize("pattern", ["random", "equal", "two_valued", "special", "mostly_nan"])
@pytest.mark.parametrize("method", RANK_METHODS)
def test_ranks_whose_ties_span_blocks(method, pattern):
    x = patterns.make(pattern, (300,), "float32")
    for policy in ("omit", "propagate"):
        expected = stack_oracle.rankdata(x, method, None, policy).astype(np.float64)
        check(sel.rankdata, (da.from_array(x, 50), method), {"nan_policy": policy}, expected)


@pytest.mark.usefixtures("tiny_blocks")
def test_integer_ranks_along_an_axis_and_a_nan_that_is_refused():
    x = patterns.make("small_range", (60, 2), "int16") // 20
    expected = stack_oracle.rankdata(x, "dense", 0, "omit").astype(np.int64)
    check(sel.rankdata, (da.from_array(x, (9, 2)), "dense"), {"axis": 0}, expected)
    with pytest.raises(ValueError, match="has a NaN"):
        sel.rankdata(da.from_array(np.append(x, np.nan), 30), nan_policy="raise").compute()


@pytest.mark.usefixtures("tiny_blocks")
def test_the_tasks_of_an_exchange_grow_as_the_docs_say():
    for count in (5, 20):
        x = da.zeros(100 * count, chunks=100)
        assert count**2 < len(sel.sort(x).dask) <= count**2 + 14 * count
        assert 2 * count**2 < len(sel.rankdata(x).dask) <= 2 * count**2 + 20 * count


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize(
    "function", [sel.sort, sel.rankdata, lambda x: sel.take_along_axis(x, sel.argsort(x))]
)
def test_a_senders_parcels_are_unpacked_together(function):
    """Otherwise a cluster that spills would read every block back once for each other block."""
    lazy = function(da.zeros(900, chunks=100)) + 1
    (graph,) = (array.dask for array in dask.optimize(lazy))
    order = dask.order.order(dict(graph))
    steps = ("-parcel", "-return", "-question", "-answer")
    senders = [k[:3] for k in sorted(order, key=order.get) if key_split(k).endswith(steps)]
    assert len(senders) >= 81
    assert len(list(itertools.groupby(senders))) <= 2 * len(set(senders))


@pytest.mark.usefixtures("block_size")
def test_a_sort_goes_by_its_real_blocks():
    pieces = [np.arange(30, dtype="i2")[::-1], np.arange(30) + 0.5, np.arange(30, dtype=">f4")]
    x = da.concatenate([da.from_delayed(dask.delayed(p), (30,), np.float64) for p in pieces])
    assert_same(sel.sort(x).compute(), np.sort(np.concatenate(pieces)))


def test_a_long_slice_must_declare_its_mask():
    x = da.arange(90, chunks=30).map_blocks(np.ma.masked_less, 5, meta=np.empty(0, int))
    with dask.config.set({"array.chunk-size": 300}):
        with pytest.raises(TypeError, match=r"does not declare that; pass dask.array.ma"):
            sel.sort(x).compute()
        assert sel.sort(da.ma.masked_array(x)).compute().tolist() == [*range(5, 90), *[None] * 5]


@pytest.mark.parametrize("shape", [(), (0,), (0, 3)])
def test_tiny_arrays(shape):
    x = np.ones(shape, np.float32)
    lazy = da.from_array(x, 2)
    for function, args in ((sel.sort, ()), (sel.unique_counts, ()), (sel.isin, ([1],))):
        check(function, (lazy, *args), {}, function(x, *args))
    check(sel.isin, (np.ones(2), lazy), {}, np.isin(np.ones(2), x))


def either_lazy(first, second, chunks=(4, 3)):
    lazy = da.from_array(first, chunks[0]), da.from_array(second, chunks[1])
    return [lazy, (lazy[0], second), (first, lazy[1])]


@pytest.mark.usefixtures("block_size")
def test_isin():
    x1, x2 = patterns.make("special", (7, 6), "float32"), np.arange(-20, 20).reshape(5, 8)
    for pair in either_lazy(x1, x2):
        check(sel.isin, pair, {}, oracle.isin(x1, x2))
        check(sel.isin, pair, {"invert": True}, ~oracle.isin(x1, x2))
    tenths = da.from_array(np.float32([0.1, 0.2]), 1)
    check(sel.isin, (tenths, 0.1), {}, np.array([True, False]))
    check(sel.isin, (0.1, tenths), {}, np.array(True))
    check(sel.isin, (tenths * 10, {2, 5}), {}, np.array([False, True]))


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("rows", [(), (5,)])
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(rows, side):
    x1 = patterns.make("some_nan", (*rows, 23), "float32").round()
    x2 = patterns.make("some_nan", (5, 7), "float64").round()
    expected = oracle.searchsorted(np.sort(x1), x2, side)
    for pair in either_lazy(np.sort(x1), x2):
        check(sel.searchsorted, (*pair, side), {}, expected)
    for table, order in either_lazy(x1, np.argsort(x1), (12, 15)):
        check(sel.searchsorted, (table, x2, side, order), {}, expected)
    with pytest.raises(ValueError, match="sorter must hold indices from 0 to 22, but has -1"):
        sel.searchsorted(da.from_array(x1, 9), x2, sorter=np.argsort(x1) - 1).compute()


def test_searchsorted_of_times_in_two_units():
    days = da.from_array(np.arange(10).astype("M8[D]"), 3)
    check(sel.searchsorted, (days, "1970-01-03T12"), {}, np.array(3))


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize(
    ("shape", "index_shape", "axis"),
    [
        ((30,), (17,), 0),
        ((5, 14), (20,), None),
        ((14, 5), (6, 5), 0),
        ((5, 14), (1, 6), 1),
        ((1, 14), (5, 6), -1),
    ],
)
def test_take_along_axis(shape, index_shape, axis):
    x = patterns.make("special", shape, "float64")
    length = x.size if axis is None else shape[axis]
    indices = np.random.default_rng(0).integers(-length, length, index_shape).astype(np.int8)
    for pair in either_lazy(x, indices):
        check(sel.take_along_axis, (*pair, axis), {}, np.take_along_axis(x, indices, axis))
    indices.flat[-1] = length
    with pytest.raises(IndexError, match=f"of length {length}, but has {length}"):
        sel.take_along_axis(da.from_array(x, 4), indices, axis).compute()


def test_take_along_axis_with_empty_chunks_on_an_axis_of_one():
    x, indices = da.from_array(np.array([[5, 7]])), da.from_array(np.array([[1]]), ((0, 1, 0), 1))
    check(sel.take_along_axis, (x, indices), {}, np.array([[7]]))


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("dtype", ["float32", "uint8", "complex64"])
def test_distinct_values(dtype):
    x = patterns.make("special", (5, 7, 11), dtype)
    lazy, (values, _, _, counts) = da.from_array(x, UNEVEN), oracle.unique_all(x)
    check(sel.unique_values, (lazy,), {}, values)
    check(sel.unique_counts, (lazy,), {}, (values, counts))
    check(sel.unique, (lazy,), {"return_counts": True}, sel.unique(x, return_counts=True))
    kept = np.random.default_rng(0).random(x.shape) < 0.1
    check(sel.unique_values, (lazy[da.from_array(kept, 4)],), {}, oracle.unique_all(x[kept])[0])


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize("chunks", [(300, 200), (40, 200)])
def test_a_quantile_of_unknown_chunk_sizes(dtype, chunks):
    x = patterns.make("some_nan", (300, 200), dtype).round()
    x[:50] = 9  # so that blocks are left empty
    lazy = da.from_array(x, chunks)
    for choose in (lambda a: a[a != 9], lambda a: a[a[:, 0] != 9], lambda a: a[:0][a[:0] > 0]):
        check(sel.nanquantile, (choose(lazy), [0, 0.3]), {}, sel.nanquantile(choose(x), [0, 0.3]))
        options = {"method": "lower", "keepdims": True, "nodata": 7}
        check(sel.nanmedian, (choose(lazy),), options, sel.nanmedian(choose(x), **options))


def test_the_passes_of_a_search_have_names():
    x = patterns.make("random", (200_000,), "float64")
    names = check(sel.median, (da.from_array(x, 20_000),), {}, np.median(x))
    assert {"median-first-pass", "median-second-pass", "median-first-pass-merge"} <= names
