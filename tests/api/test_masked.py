"""NumPy's masked arrays. The reference drops a slice's masked entries, and asks NumPy."""

import numpy as np
import patterns
import pytest
from support import needs_host

import array_select as sel

pytestmark = needs_host

REALS = ["bool", "uint8", "int16", "int64", "uint64", "float16", "float32", ">f8", ">i2"]
ROWS = 30


def masked_rows(dtype):
    """From no masked entry to no valid one, with the dtype's ends, infinities and NaNs."""
    data = patterns.make("special", (ROWS, 12), np.dtype(dtype).newbyteorder("=")).astype(dtype)
    mask = np.random.default_rng(0).random(data.shape) < np.linspace(0, 1.2, ROWS)[:, None]
    return np.ma.MaskedArray(data, mask)


def valid_places(row, skips_nans):
    return np.flatnonzero(~(row.mask | (np.isnan(row.data) & skips_nans)))


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("function", [sel.median, sel.nanmedian])
def test_the_lower_median_and_its_index(function, dtype):
    x = masked_rows(dtype)
    values, indices = function(x, 1, method="lower", return_indices=True)
    assert values.dtype == x.dtype.newbyteorder("=") and type(indices) is np.ndarray
    for number, row in enumerate(x):
        places = valid_places(row, function is sel.nanmedian)
        assert values.mask[number] == (places.size == 0)
        if places.size:
            kept = row.data[places]
            middle = np.argsort(kept, kind="stable")[(kept.size - 1) // 2]
            place = places[np.isnan(kept).argmax() if np.isnan(kept).any() else middle]
            assert indices[number] == place
            np.testing.assert_array_equal(values[number], row.data[place])


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", ">f8"])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
def test_interpolated_medians_are_those_of_numpy_ma(axis, dtype):
    random = np.random.default_rng(1)
    data = random.choice([0, 1, 7, 100, 255], (4, 5, 3)).astype(dtype)
    x = np.ma.MaskedArray(data, random.random(data.shape) < 0.6)
    for keepdims in (False, True):
        expected = np.ma.median(x.astype(float), axis, keepdims=keepdims)
        assert sel.median(x, axis, keepdims=keepdims).tolist() == expected.tolist()


def test_quantiles_nodata_and_out():
    x = np.ma.MaskedArray([[1, 9, 3, 5], [9, 9, 2, 2]], [[0, 0, 0, 1], [0, 0, 1, 1]])
    assert sel.nanquantile(x, [0, 1], 1, nodata=9).tolist() == [[1, None], [3, None]]
    assert sel.median(x) == 9 and sel.median(x[1, 2:]) is np.ma.masked
    out = np.ma.zeros(4)
    assert sel.median(x, 0, out=out) is out and out.tolist() == [5, 9, 3, None]
    assert sel.median(np.ma.zeros((2, 0), np.uint8), 1, method="lower").tolist() == [None, None]


def stable_order(row, descending=False):
    """Masked entries tie with NaNs, after all numbers."""
    last = row.mask | (row.data != row.data)
    valid = np.flatnonzero(~last).tolist()
    return (
        sorted(valid, key=row.data.__getitem__, reverse=descending) + np.flatnonzero(last).tolist()
    )


def assert_entries(got, expected):
    assert got.dtype == expected.dtype.newbyteorder("=")
    np.testing.assert_array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(expected))
    np.testing.assert_array_equal(got.compressed(), expected.compressed())


@pytest.mark.parametrize("dtype", [*REALS, "datetime64[s]"])
def test_a_masked_entry_is_ordered_as_nan_is_and_stays_masked(dtype):
    x = masked_rows(dtype)
    for descending in (False, True):
        order = np.array([stable_order(row, descending) for row in x])
        expected = np.take_along_axis(x, order, 1)
        assert sel.argsort(x, descending=descending).tolist() == order.tolist()
        assert_entries(sel.sort(x.T, 0, descending=descending), expected.T)
        values, indices = sel.top_k(x, 5, mode="largest" if descending else "smallest")
        assert indices.tolist() == order[:, :5].tolist()
        assert_entries(values, expected[:, :5])
        both = sel.sort(x, descending=descending, return_indices=True)
        assert_entries(both.values, expected)
        assert both.indices.tolist() == order.tolist()
        assert sel.lexsort([x], descending=descending).tolist() == order.tolist()
    assert_entries(sel.kthvalue(x, 7).values, sel.sort(x)[:, 6])
    assert_entries(sel.partition(x, 6)[:, 6], sel.sort(x)[:, 6])


def test_the_options_of_an_ordering():
    x = np.ma.MaskedArray([[5, 1, 3]], [[0, 1, 0]], fill_value=-9)
    assert sel.sort(x).filled().tolist() == [[3, 5, -9]]
    assert sel.isin(x, [1, 3]).filled().tolist() == [[False, False, True]]
    assert sel.sort(x, None, nan_position="first").tolist() == [None, 3, 5]
    assert sel.kthvalue(x, 3, None).values is np.ma.masked
    assert sel.top_k(x, 3, lengths=[2]).values.tolist() == [[5, None, 0]]
    assert sel.top_k(x, 0).values.shape == (1, 0) and sel.sort(x[0, 1:2].reshape(())).mask
    out = np.ma.zeros((1, 3), int)
    assert sel.sort(x, out=out) is out and out.tolist() == [[3, 5, None]]
    logits = x / 2
    assert sel.keep_top(logits, k=1, fill=0, out=logits).tolist() == [[2.5, None, 0]]
    for run in (lambda f, *args, **kwargs: f(*args, **kwargs), sel.explain):
        with pytest.raises(TypeError, match="out must hold a masked array"):
            run(sel.sort, x, out=np.zeros((1, 3), int))
        with pytest.raises(TypeError, match="x must hold floats"):
            run(sel.keep_top, x, k=1)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_search_among_masked_integers_is_exact(side):
    table = np.ma.MaskedArray([2**60, 2**60 + 1, 2**63 - 1, 0], [0, 0, 0, 1])
    places = sel.searchsorted(table, [2**60 + 1, 2**63 - 1], side)
    assert places.tolist() == ([1, 2] if side == "left" else [2, 3])
    assert sel.searchsorted(table, np.nan, side) == (3 if side == "left" else 4)
    assert sel.isin(table, [0, 2**60], invert=True).data.tolist() == [False, True, True, True]


def test_a_where_that_was_made_from_a_masked_x():
    x = np.ma.MaskedArray([1, 99, 3, 5], [0, 1, 0, 0])
    assert sel.nanmedian(x, where=x > 2) == 4


@pytest.mark.parametrize("dtype", [*REALS, "complex64"])
@pytest.mark.parametrize(
    ("plain", "pair", "skipping", "reference"),
    [
        (sel.argmax, sel.max_with_index, sel.nanargmax, np.argmax),
        (sel.argmin, sel.min_with_index, sel.nanargmin, np.argmin),
    ],
)
def test_the_argmax_family(plain, pair, skipping, reference, dtype):
    x = masked_rows(dtype)
    values, indices = pair(x, axis=1)
    assert plain(x.T, axis=0).tolist() == indices.tolist()
    for number, row in enumerate(x):
        places = valid_places(row, False)
        assert values.mask[number] == (places.size == 0)
        assert indices[number] == (places[reference(row.data[places])] if places.size else 0)
        if places.size:
            with np.errstate(invalid="ignore"):  # a signalling NaN
                np.testing.assert_array_equal(values[number], row.data[indices[number]])

        places = valid_places(row, True)
        if places.size:
            assert skipping(row) == places[reference(row.data[places])]
        else:
            with pytest.raises(ValueError, match="all NaN or masked"):
                skipping(row)


@pytest.mark.parametrize(
    ("least", "greatest"),
    [
        (False, True),
        (np.int8(-128), np.int8(127)),
        (np.uint64(0), np.uint64(2**64 - 1)),
        (-np.inf, np.inf),
        (complex(-np.inf, -np.inf), complex(np.inf, np.inf)),
    ],
)
def test_a_masked_entry_never_wins_a_tie(least, greatest):
    mask = [1, 1, 0, 1, 0]
    for function in (sel.argmax, sel.nanargmax):
        assert function(np.ma.MaskedArray([greatest, *[least] * 4], mask)) == 2
    for function in (sel.argmin, sel.nanargmin):
        assert function(np.ma.MaskedArray([least, *[greatest] * 4], mask)) == 2


def test_the_options_of_an_extreme():
    x = np.ma.masked_equal([[0, 5, 3], [0, 0, 0]], 0)
    assert sel.argmin(x[0]) == 2 and type(sel.argmin(x)) is np.int64
    assert sel.max_with_index(x[1]).values is np.ma.masked
    assert sel.argmax(np.ma.masked) == 0 and sel.argmax(np.ma.array([1, 4])) == 1
    narrow = sel.argmin(x, axis=1, keepdims=True, index_dtype=np.int32)
    assert narrow.tolist() == [[2], [0]] and narrow.dtype == np.int32

    for indices in (np.full(2, -1), np.ma.masked_all(2, int)):
        assert sel.argmin(x, axis=1, out=indices) is indices and indices.tolist() == [2, 0]
        values = np.ma.masked_all(2, int)
        assert sel.max_with_index(x, axis=1, out=(values, indices)).values is values
        assert (values.tolist(), indices.tolist()) == ([5, None], [1, 0])


def test_explain_raises_what_the_call_would():
    x = np.ma.masked_equal([[0.0, 5, 3], [0, 0, 0]], 0)
    assert sel.explain(sel.argmin, x, axis=1).strategy == "host_statistics"
    for function, out, error, message in (
        (sel.median, np.zeros(2), TypeError, "out must hold a masked array"),
        (sel.median, np.ma.zeros(3), ValueError, "out must have shape"),
        (sel.median, x[:, 0], ValueError, "overlaps the input"),
        (sel.argmin, np.zeros(2), ValueError, "out must have dtype int64"),
    ):
        with pytest.raises(error, match=message):
            function(x, axis=1, out=out)
        with pytest.raises(error, match=message):
            sel.explain(function, x, axis=1, out=out)
