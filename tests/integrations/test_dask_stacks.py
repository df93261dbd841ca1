"""The lazy forms of masks, weights, groups, ranks and the robust statistics."""

import numpy as np
import patterns
import pytest
from support import assert_same, needs_host

import array_select as sel

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pytestmark = [needs_host, pytest.mark.unguarded]

from test_dask import UNEVEN, never, parts  # noqa: E402

from array_select._integrations.dask import cost  # noqa: E402
from array_select._integrations.dask.narrowing import Schedule  # noqa: E402


def compare(function, x, chunks, *args, lazy_beside=True, **options):
    """Other arrays get chunks of their own. Returns the names of the graph's layers."""

    def lazy(value):
        return (
            da.from_array(value, 3 if value.size < 999 else 10_000)
            if isinstance(value, np.ndarray) and lazy_beside
            else value
        )

    with dask.config.set(scheduler=never):
        given = {name: lazy(value) for name, value in options.items()}
        result = parts(function(da.from_array(x, chunks), *map(lazy, args), **given))
    expected = parts(function(x, *args, **options))
    computed = dask.compute(*result, scheduler="sync")
    for promised, got, wanted in zip(result, computed, expected, strict=True):
        assert (promised.shape, promised.dtype) == (wanted.shape, wanted.dtype)
        assert_same(np.ma.getmaskarray(got), np.ma.getmaskarray(wanted))
        assert_same(
            np.ma.filled(got, 0), np.ma.filled(wanted, 0), f"{function.__name__} {list(options)}"
        )
    return " ".join(result[0].dask.layers)


@pytest.mark.parametrize("axis", [None, 0, -1, (2, 0)])
@pytest.mark.parametrize("kind", ["float32", "uint8", "masked"])
def test_same_as_in_memory(axis, kind):
    rng = np.random.default_rng(0)
    x = patterns.make(
        "special" if kind == "uint8" else "some_nan", (5, 7, 11), kind.replace("masked", "f8")
    )
    x = np.ma.array(x, mask=rng.random(x.shape) < 0.3) if kind == "masked" else x
    reduced = x.shape if axis is None else tuple(x.shape[a] for a in np.atleast_1d(axis))
    where, labels = rng.random((5, 1, 11)) < 0.6, rng.integers(-1, 4, reduced)
    for function, args, options in [
        (sel.nanmedian, (), {"where": where, "keepdims": True}),
        (
            sel.nanmedian,
            (),
            {"where": where[0, 0], "method": "lower", "return_indices": True, "nodata": 1},
        ),
        (sel.median, (), {"weights": rng.random(reduced)}),
        (
            sel.nanquantile,
            ([0.2, 1],),
            {"weights": labels + 1, "where": where, "method": "averaged_inverted_cdf"},
        ),
        (sel.nanargmax, (), {"where": where, "nodata": 255, "default": -3, "index_dtype": "int32"}),
        (sel.median_abs_deviation, (), {"where": where, "keepdims": True}),
        (sel.sigma_clipped_stats, (), {"where": where, "sigma": 1.5}),
        (sel.group_median, (labels,), {"groups": 5, "where": where}),
        (
            sel.group_quantile,
            (labels, [[0.1], [0.6]]),
            {"groups": 3, "method": "nearest", "nodata": 2},
        ),
    ]:
        compare(function, x, UNEVEN, *args, axis=axis, lazy_beside=axis != 0, **options)


@pytest.mark.parametrize("axis", [0, -1])
def test_ranks_and_several_keys(axis):
    x = patterns.make("special", (5, 7, 11))
    compare(sel.rankdata, x, UNEVEN, axis=axis, nan_policy="omit")
    compare(sel.rankdata, x.view(np.int32), UNEVEN, "dense", axis=None)
    compare(sel.lexsort, x, UNEVEN, axis=axis)
    keys = [da.from_array(x, UNEVEN), da.from_array(x > 0, 4), x.view(np.int32) % 2]
    assert_same(sel.lexsort(keys, axis).compute(), np.lexsort(dask.compute(*keys), axis))


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (3, 0)])
def test_tiny_arrays(shape):
    x = np.ones(shape, np.float32)
    for axis in (None, -1):
        labels = np.zeros(shape if axis is None else shape[-1:], int)
        compare(sel.nanmedian, x, 2, axis=axis, where=np.asarray(x > 0), weights=x)
        compare(sel.nanargmin, x, 2, axis=axis, default=5)
        compare(sel.sigma_clipped_stats, x, 2, axis=axis)
        compare(sel.group_median, x, 2, labels, axis=axis, groups=2)
        compare(sel.rankdata, x, 2, axis=axis)


def test_the_number_of_groups_comes_from_the_labels():
    x, labels = da.arange(10.0, chunks=3), np.arange(10) % 3
    with dask.config.set(scheduler=never):
        assert sel.group_median(x, labels).shape == (3,)
    assert sel.group_median(x, da.from_array(labels, 4)).compute().tolist() == [4.5, 4, 5]


def test_a_long_slice_with_where_and_weights_is_not_moved():
    rng = np.random.default_rng(1)
    x = patterns.make("some_nan", (2_000_000,))
    where, weights = rng.random(x.shape) < 0.8, rng.lognormal(size=x.shape)
    for options in ({"where": where}, {"where": where, "weights": weights}):
        layers = compare(sel.nanmedian, x, 50_000, lazy_beside=False, **options)
        assert "second-pass" in layers
        assert "rechunk" not in layers


@pytest.mark.parametrize("pattern", ["random", "special", "two_valued"])
@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_searches_with_small_samples(monkeypatch, pattern, dtype):
    """Ties, zeros of both signs, and each kind of weight, in a search that needs all its passes."""
    monkeypatch.setattr(cost, "schedule", lambda *_: Schedule(3, 8))
    rng = np.random.default_rng(2)
    x, where = patterns.make(pattern, (4, 300), dtype), rng.random((4, 300)) < 0.7
    where[1] = False
    counts = rng.integers(0, 3, x.shape)
    chunks, options = (3, 110), {"axis": 1, "lazy_beside": False}
    for weights in (
        None,
        counts,
        counts * 2**60,
        counts > 0,
        rng.lognormal(0, 9, 300).astype("f4"),
        np.full(300, 0.1),
    ):
        skipping = {"where": where, "weights": weights, "nodata": 1, **options}
        assert "third-pass" in compare(
            sel.nanmedian, x, chunks, method="higher", return_indices=True, **skipping
        )
        compare(sel.nanquantile, x, chunks, [0, 0.3, 1], method="averaged_inverted_cdf", **skipping)
        compare(sel.median, x, chunks, weights=weights, dtype="float32", **options)


@pytest.mark.parametrize("dtype", ["float64", "uint64"])
def test_a_search_refines_the_scale_of_weights_as_the_eager_call_does(monkeypatch, dtype):
    """The first and the last weight balance, so the light ones decide."""
    monkeypatch.setattr(cost, "schedule", lambda *_: Schedule(3, 64))
    weights = np.random.default_rng(3).integers(1, 300, 5000).astype(dtype)
    weights[[0, -1]] = 2**63
    q = [0.5 + steps * 2.0**-47 for steps in range(-2, 3)]
    options = {"weights": weights, "method": "inverted_cdf", "lazy_beside": False}
    assert "third-pass" in compare(sel.quantile, np.arange(5000), 1000, q, **options)
    with pytest.raises(ValueError, match=r"median: weights must be finite .* has -1$"):
        sel.median(da.arange(4, chunks=2), weights=[1, 1, -1, 1]).compute()


@pytest.mark.parametrize("axis", [1, (1, 0)])
@pytest.mark.parametrize("chunks", [20, 25])
def test_groups_that_follow_each_other_read_only_their_own_blocks(axis, chunks):
    x, read = patterns.make("some_nan", (3, 100)), []
    labels = np.repeat([0, 1, 2, 4, 5, 6, -1, 7, 8, 9], 10)
    labels = labels if axis == 1 else np.broadcast_to(labels[:, None], (100, 3))
    options = {"axis": axis, "where": x > -1, "lazy_beside": False}
    compare(sel.group_quantile, x, (2, chunks), labels, [0.2, 0.5], **options)

    def noted(block, block_id=None):
        read.append(block_id[1])
        return block

    lazy = da.from_array(x, (3, chunks)).map_blocks(noted, meta=x)
    sel.group_median(lazy, labels, axis)[..., -1].compute(scheduler="sync")
    assert read == [100 // chunks - 1]


def test_errors_are_those_of_the_eager_call():
    x = da.ones((4, 6), dtype=int, chunks=2)
    with pytest.raises(ValueError, match="where must broadcast"):
        sel.nanmedian(x, where=da.ones(4, dtype=bool))
    with pytest.raises(TypeError, match="weights is a dask array"):
        sel.median(np.ones(4), weights=da.ones(4))
    for lazy in (sel.nanargmax(x, 1, nodata=1), sel.nanmedian(x, where=x < 0, method="lower")):
        with pytest.raises(ValueError, match=r"all NaN|nothing valid"):
            lazy.compute()
