"""`where`, `nodata`, masks, `default` and `dtype`, as users pass them."""

import tracemalloc

import numpy as np
import patterns
import pytest
from stack_support import StackCheck
from support import LIBRARIES, assert_same, needs_host

import array_select as sel


def test_one_cloud_mask_serves_all_bands(library):
    rng = np.random.default_rng(0)
    bands = rng.integers(0, 2**16, (9, 3, 20, 70), np.uint16)
    bands[:, :, 0] = 2**16 - 1  # no value is left over to mark a missing one
    clear = rng.random((9, 1, 20, 70)) < 0.3
    expected = np.ma.median(np.ma.array(bands, mask=np.broadcast_to(~clear, bands.shape)), 0)
    got = sel.nanmedian(library.put(bands), 0, where=library.put(clear), dtype=np.float32)
    assert_same(library.get(got), expected.filled(np.nan).astype(np.float32))


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (1, 2), ()])
@pytest.mark.parametrize("where_shape", [(), (7,), (5, 1), (6, 1, 7), (6, 5, 7)])
def test_where_broadcasts(device, axis, where_shape):
    x = patterns.make("some_nan", (6, 5, 7))
    where = np.asarray(np.random.default_rng(1).random(where_shape) < 0.7)
    check = StackCheck(device, x, axis, where=where)
    check.quantile(None, "lower")
    check.quantile([0.2, 0.9], "linear")
    check.extreme(largest=True)


@needs_host
def test_arrays_as_users_hold_them():
    """The last has too many strides to be read in place."""
    rng = np.random.default_rng(2)
    x, where = rng.normal(size=(4,) * 9), rng.random((4,) * 9) < 0.6
    weights = rng.integers(0, 4, (4,) * 9).astype(np.int32)
    cropped = (slice(3),) * 9
    forms = [
        lambda a: np.asfortranarray(a[cropped]),
        lambda a: np.flip(np.flip(a[cropped]).copy()),
        lambda a: a[cropped].astype(a.dtype.newbyteorder(">")),
        lambda a: a[cropped],
    ]
    clean = [a[cropped].copy() for a in (x, where, weights)]
    for axis in (0, (1, 4), (0, 2, 4, 6), None):

        def results(x, where, weights, axis=axis):
            return (
                *sel.nanmedian(
                    x, axis, where=where, weights=weights, method="lower", return_indices=True
                ),
                sel.nanmedian(x, axis, where=where),
                sel.median_abs_deviation(x, axis, where=where),
                sel.sigma_clipped_stats(x, axis, where=where, sigma=1.5).count,
            )

        for form in forms:
            for changed in range(3):
                given = list(clean)
                given[changed] = form((x, where, weights)[changed])
                for got, wanted in zip(results(*given), results(*clean), strict=True):
                    assert_same(got, wanted)


@needs_host
def test_any_byte_but_zero_is_true():
    where = np.uint8([0, 2, 255, 0]).view(bool)
    for x in (np.float32([1, 2, 4, 8]), np.tile(np.float32([1, 2, 4, 8]), (100, 1))):
        assert (sel.nanmedian(x, -1, where=where) == 3).all()


def test_an_integer_result_cannot_be_missing_without_nodata(library):
    x, where = library.put(np.int16([[3, 4], [5, 6]])), library.put(np.array([[True], [False]]))
    out = library.put(np.int16([7, 7]))
    with pytest.raises(ValueError, match=r"nanmedian: .*nothing valid.*pass nodata"):
        sel.nanmedian(x, 1, method="lower", where=where, out=out)
    assert library.get(out).tolist() == [7, 7]
    assert library.get(sel.nanmedian(x, 1, method="lower", where=where, nodata=-1)).tolist() == [
        3,
        -1,
    ]
    assert sel.nanmedian(x, 0, method="lower", where=where, out=out) is out
    assert library.get(out).tolist() == [3, 4]


def test_nanargmax_raises_or_gives_the_default(library):
    x = library.put(np.float32([[np.nan, -9, 2, 7], [np.nan, -9, np.nan, -9]]))
    with pytest.raises(ValueError, match=r"nanargmin: .*pass default"):
        sel.nanargmin(x, 1, nodata=-9)
    assert library.get(sel.nanargmin(x, 1, nodata=-9, default=99)).tolist() == [2, 99]
    found = sel.nanargmax(x, 0, default=-1, index_dtype="int32", keepdims=True)
    assert_same(library.get(found), np.int32([[-1, 0, 0, 0]]))
    assert library.get(sel.nanargmax(x[:, :0], 1, default=-1)).tolist() == [-1, -1]
    assert "wait" not in dict(sel.explain(sel.nanargmax, x, 1, default=0).steps).values()


@needs_host
def test_a_mask_and_where_together():
    x = np.ma.masked_equal([[1, 99, 4, 8], [99, 99, 5, 99]], 99)
    where = np.array([True, True, False, True])
    assert sel.nanmedian(x, 1, where=where).tolist() == [4.5, None]
    assert sel.nanargmax(x, 1, where=where, default=-1).tolist() == [3, -1]
    assert sel.median(x, 1, weights=[5, 9, 1, 1]).tolist() == [1, 5]
    assert sel.group_median(x, [0, 1, 0, 2], 1, method="lower").tolist() == [
        [1, None, 8],
        [5, None, None],
    ]
    assert_same(sel.median_abs_deviation(x, 1, where=where), np.array([3.5, np.nan]))
    assert sel.sigma_clipped_stats(x, 1).count.tolist() == [3, 1]


@needs_host
@pytest.mark.unguarded
def test_a_masked_array_is_not_copied():
    data = patterns.make("random", (32, 2**17), "uint16")
    x = np.ma.array(data, mask=data < 20_000)
    tracemalloc.start()
    sel.median(x, 0, dtype="float32")
    sel.argmax(x, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes / 3


def test_dtype_is_that_of_interpolated_integers(library):
    x = library.put(np.int32([2**24 + 1, 2**24 + 4]))
    assert_same(library.get(sel.median(x, dtype="float32")), np.float32(2**24 + 2))
    assert_same(library.get(sel.nanpercentile(x, [0], dtype=np.float32)), np.float32([2**24]))
    if library.holds("float64"):
        assert_same(library.get(sel.quantile(x, 0.5, dtype=float)), np.float64(2**24 + 2.5))


X = np.zeros((2, 3), np.float32)


@needs_host
@pytest.mark.parametrize(
    ("function", "x", "options", "error", "message"),
    [
        (
            sel.nanmedian,
            X,
            {"where": np.ones(3)},
            TypeError,
            "where must hold bools, but has dtype float64",
        ),
        (
            sel.nanmedian,
            X,
            {"where": np.ones(2, bool)},
            ValueError,
            r"where must broadcast.*\(2,\)",
        ),
        (sel.nanmedian, X, {"where": np.ones((1, 2, 3), bool)}, ValueError, "where must broadcast"),
        (
            sel.nanmedian,
            np.ma.array(X),
            {"where": np.ones(2, bool)},
            ValueError,
            "where must broadcast",
        ),
        (sel.median, X, {"dtype": "float64"}, ValueError, "keeps the dtype of x, float32"),
        (sel.median, [1, 2], {"dtype": "int32"}, ValueError, "dtype must be float32 or float64"),
        (
            sel.nanargmax,
            X,
            {"default": 2**31, "index_dtype": "int32"},
            ValueError,
            "default must fit in int32",
        ),
        (sel.nanargmax, X, {"default": 0.5}, TypeError, "default must be an integer"),
        (sel.nanargmax, [1j], {"default": 0}, TypeError, "x must be real"),
        (sel.nanargmax, np.uint8([1]), {"nodata": -1}, ValueError, "nodata must fit in uint8"),
    ],
)
def test_errors(function, x, options, error, message):
    with pytest.raises(error, match=message):
        function(x, **options)
    with pytest.raises(error, match=message):
        sel.explain(function, x, **options)


@needs_host
def test_out_may_not_overlap_the_weights():
    weights = np.ones((2, 3), np.float32)
    with pytest.raises(ValueError, match="overlaps the input"):
        sel.median(X, 0, weights=weights, out=weights[0])


@needs_host
def test_calls_that_differ_only_in_their_sizes():
    """After a few, they are no longer lowered: see test_families.py."""
    rng = np.random.default_rng(3)
    for rows, length in rng.integers(1, 90, (40, 2)).tolist():
        x, where = rng.normal(size=(length, rows)), rng.random((length, 1)) < 0.7
        counts = rng.integers(0, 3, (length, rows))
        check = StackCheck(LIBRARIES[0], x, 0, where=where)
        check.quantile(rng.random(), "inverted_cdf", counts, counts)
        check.group_quantile(counts[:, :1], 0.5, 2, "lower")
        check.median_abs_deviation()
        assert_same(sel.rankdata(x, "min", axis=0), x.argsort(0).argsort(0) + 1.0)
        assert_same(sel.lexsort((x, counts), 0), np.lexsort((x, counts), 0))
