import subprocess
import sys

import numpy as np
import patterns
import pytest
from support import assert_same, needs_host

import array_select as sel

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pytestmark = [needs_host, pytest.mark.unguarded]

UNEVEN = ((2, 0, 3), (1, 6), (4, 0, 1, 6))
CALLS = [
    (sel.median, (), {}),
    (sel.nanmedian, (), {"keepdims": True}),
    (sel.nanmedian, (), {"method": "lower", "return_indices": True, "nodata": 1}),
    (sel.median, (), {"method": "higher", "return_indices": True}),
    (sel.nanquantile, ([0, 0.3, 1],), {"nodata": 0}),
    (sel.nanpercentile, ([[10], [75]],), {"method": "nearest", "keepdims": True}),
    (sel.quantile, (0.9,), {"method": "hazen"}),
    (sel.kthvalue, (3,), {"index_dtype": "int32"}),
    (sel.top_k, (4,), {}),
    (sel.top_k, (0,), {}),
    (
        sel.top_k,
        (5,),
        {"mode": "smallest", "sorted": False, "nan_position": "first", "index_dtype": "int32"},
    ),
    (sel.argmax, (), {}),
    (sel.argmin, (), {"keepdims": True, "index_dtype": "int32"}),
    (sel.max_with_index, (), {}),
]


def never(*_, **__):
    raise AssertionError("the call computed something")


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def compare(function, x, lazy, *args, scheduler="sync", **options):
    with dask.config.set(scheduler=never):
        result = function(lazy, *args, **options)
    expected = function(x, *args, **options)
    computed = dask.compute(*parts(result), scheduler=scheduler)
    for promised, got, wanted in zip(parts(result), computed, parts(expected), strict=True):
        assert (promised.shape, promised.dtype) == (wanted.shape, wanted.dtype)
        assert_same(got, wanted, f"{function.__name__} {options}")


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("dtype", ["float32", "uint8", "int64", "bfloat16"])
def test_same_as_in_memory(dtype, axis):
    x = patterns.make("special", (5, 7, 11), dtype)
    for function, args, options in CALLS:
        compare(function, x, da.from_array(x, UNEVEN), *args, axis=axis, **options)


@pytest.mark.parametrize("pattern", ["random", "some_nan", "two_valued", "special"])
def test_long_slices_are_not_shuffled(pattern):
    x = patterns.make(pattern, (600, 3, 500), "float64")
    lazy = da.from_array(x, (128, 2, 400))
    for function, args, options in CALLS[:7]:
        layers = parts(function(lazy, *args, (0, 2), **options))[0].dask.layers
        assert not any("rechunk" in name for name in layers)
        compare(function, x, lazy, *args, axis=(0, 2), **options)


def test_whole_slices_are_not_rechunked():
    result = sel.nanmedian(da.zeros((9, 100, 100), chunks=(9, 10, 30)), axis=0)
    assert result.chunks == ((10,) * 10, (30, 30, 30, 10))


def test_the_tail_of_sorted_data_is_exact():
    x = np.sort(np.random.default_rng(0).lognormal(size=10**6))
    assert sel.percentile(da.from_array(x, 50_000), 99).compute() == pytest.approx(
        np.percentile(x, 99), rel=1e-15
    )


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (3, 0)])
def test_tiny_arrays(shape):
    x = np.ones(shape, np.float32)
    for axis in (None, -1):
        compare(sel.median, x, da.from_array(x, 2), axis=axis)
        compare(sel.top_k, x, da.from_array(x, 2), min(x.size, 1), axis=axis)


def test_big_endian_and_masked_blocks():
    x = patterns.make("random", (6, 50))
    compare(sel.median, x, da.from_array(x.astype(">f4"), (4, 20)), method="lower")
    compare(sel.top_k, x, da.from_array(x.astype(">f4"), (4, 20)), 3)
    masked = np.ma.masked_greater(x, -0.5)
    for axis in (0, None):
        got, wanted = (
            sel.median(da.from_array(masked, (4, 20)), axis).compute(),
            sel.median(masked, axis),
        )
        assert np.ma.asarray(got).tolist() == np.ma.asarray(wanted).tolist()


def test_nanargmax_fails_only_on_a_whole_slice_of_nans():
    x = np.array([[np.nan, np.nan, 1, 5], [np.nan] * 4])
    assert sel.nanargmax(da.from_array(x[0], 2)).compute() == 3
    lazy = sel.nanargmin(da.from_array(x, 2), axis=1)
    with pytest.raises(ValueError, match=r"nanargmin: .*all NaN"):
        lazy.compute()


def test_a_block_of_another_dtype_than_declared():
    x = da.from_array(np.float32([1.5, 2.5, 7, 9, 11]), 3)
    assert_same(sel.nanmedian(x.map_blocks(np.abs, dtype=float)).compute(), np.float64(7))
    assert sel.kthvalue(x.map_blocks(np.abs, dtype=int), 2).values.compute() == 2.5
    huge = da.from_array(2**60 + np.array([3, 1, 2]), 2).map_blocks(np.abs, dtype=float)
    assert int(sel.median(huge, method="lower").compute()) == 2**60 + 2


@pytest.mark.parametrize(
    "blocks",
    [
        (np.array([2**60 + 1]), np.array([0.5])),
        (np.array(["3000"], "M8[Y]"), np.array([1], "M8[ns]")),
    ],
)
def test_blocks_without_an_exact_common_dtype(blocks):
    x = da.concatenate([da.from_delayed(dask.delayed(b), (1,), blocks[1].dtype) for b in blocks])
    for result in (sel.median(x), sel.argmax(x)):
        with pytest.raises(TypeError, match="would change values"):
            result.compute()


def test_an_empty_dimension():
    result = sel.nanmedian(da.ones((0, 4, 6), chunks=2), axis=(0, 1))
    np.testing.assert_array_equal(result.compute(), np.full(6, np.nan), strict=True)


def test_an_input_that_changes_between_passes_is_refused():
    shifts = iter(range(1000))
    x = da.arange(10**6, chunks=10**5).map_blocks(lambda b: b + 10**7 * next(shifts), dtype=int)
    with pytest.raises(ValueError, match="median: x gave other values"):
        sel.median(x).compute(scheduler="sync")


def test_a_search_in_the_result_of_a_search():
    x = patterns.make("random", (200_000,), "float64")
    lazy = da.from_array(x, 20_000)
    spread = sel.median(abs(lazy - sel.median(lazy)))
    assert spread.compute() == np.median(abs(x - np.median(x)))


def test_inputs_of_one_name_and_annotated_inputs():
    x = patterns.make("random", (200_000,), "float64")
    lazy = (da.from_array(x, 20_000) * 2)[1:]
    with dask.annotate(retries=2):
        annotated = (da.from_array(x, 20_000) * 2)[1:] + 0
    results = dask.compute(*map(sel.median, (lazy, lazy.persist(), annotated)))
    assert results == (np.median(2 * x[1:]),) * 3


@pytest.mark.skipif(dask.__version__.startswith("2025.1."), reason="it cannot be turned on")
def test_query_planning_is_named():
    code = """if True:
        import dask, numpy, pytest, array_select as sel
        dask.config.set({"array.query-planning": True})
        import dask.array as da
        for x in (da.ones(4, chunks=2), da.core.from_array(numpy.ones(4), 2)):
            for function, args in ((sel.median, ()), (sel.top_k, (1,)), (sel.argmax, ())):
                with pytest.raises(TypeError, match="array.query-planning"):
                    function(x, *args)
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_errors_come_at_once():
    x = da.ones((4, 4), chunks=2)
    with dask.config.set(scheduler=never):
        for call, error, words in (
            (lambda: sel.sort(x[x > 0]), ValueError, "unknown chunk sizes"),
            (lambda: sel.median(x[x[0] > 0], 0), ValueError, "unknown chunk sizes"),
            (lambda: sel.partition(x, 1), TypeError, "partition: x is a dask array"),
            (lambda: sel.unique_inverse(x), TypeError, "unique_inverse: x is a dask array"),
            (lambda: sel.take_along_axis(np.eye(4), x), TypeError, "indices must hold integers"),
            (lambda: sel.searchsorted(x, np.eye(3)), ValueError, "all but its last must be"),
            (lambda: sel.searchsorted(x, x, "middle"), ValueError, "side must be one of"),
            (lambda: sel.isin(x.astype("m8[s]"), 1), TypeError, "x2 must hold durations"),
            (lambda: sel.explain(sel.isin, [1], x), TypeError, "dask array"),
            (lambda: sel.quantile(np.ones(2), x[0]), TypeError, "q is a dask array"),
            (lambda: sel.explain(sel.median, x), TypeError, "dask array"),
            (lambda: sel.median(x, out=np.ones(())), ValueError, "out"),
            (lambda: sel.kthvalue(x, 5), ValueError, "kthvalue: k"),
            (lambda: sel.argmax(x, axis=2), np.exceptions.AxisError, "argmax"),
        ):
            with pytest.raises(error, match=words):
                call()


def test_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    x = patterns.make("some_nan", (40, 3000))
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        for lazy in (da.from_array(x, (16, 1000)), da.from_array(x, (16, 1000)).persist()):
            for axis in (None, 0):
                for function, args, options in (CALLS[2], CALLS[4], CALLS[8], CALLS[11]):
                    compare(function, x, lazy, *args, scheduler=client, axis=axis, **options)

        # Long slices, also behind a peer-to-peer shuffle, and after their futures' array has gone.
        x = patterns.make("some_nan", (40, 10_000))
        lazy = da.from_array(x, (4, -1))
        for make in (lazy.persist, lambda: lazy.rechunk((-1, 1000), method="p2p")):
            values, indices = sel.nanmedian(make(), method="lower", return_indices=True)
            values, indices = dask.compute(values, indices)
            assert values == x.flat[indices] == np.nanquantile(x, 0.5, method="lower")
        with dask.config.set({"array.rechunk.method": "p2p", "array.chunk-size": "200kB"}):
            masked = lazy.map_blocks(np.ma.masked_invalid, meta=lazy._meta)
            np.testing.assert_array_equal(sel.median(masked, 0).compute(), np.nanmedian(x, 0))

        # The exchanges, and the other graphs that are not reductions.
        x = patterns.make("small_range", (4000,), "float32")
        with dask.config.set({"array.chunk-size": "2kB"}):
            for function in (
                lambda a: sel.take_along_axis(a, sel.argsort(a)),
                lambda a: sel.isin(a, [1, 2]),
                lambda a: sel.median_filter(a, 9),
                sel.rankdata,
            ):
                compare(function, x, da.from_array(x, 1000), scheduler=client)
