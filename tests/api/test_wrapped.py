"""Each library's masks, nulls, exact integers, units, labels and order of categories."""

import collections
import decimal
import tracemalloc

import numpy as np
import pytest
from support import assert_same, needs_host

import array_select as sel

pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")
pint = pytest.importorskip("pint")
pl = pytest.importorskip("polars")
u = pytest.importorskip("astropy.units")
xr = pytest.importorskip("xarray")
from astropy.nddata import CCDData  # noqa: E402
from astropy.table import Column, MaskedColumn  # noqa: E402
from astropy.utils.masked import Masked  # noqa: E402

pytestmark = needs_host

BIG = 2**60
PINT = pint.UnitRegistry()


def each(forms):
    return pytest.mark.parametrize("form", forms.values(), ids=forms)


def listed(result):
    """Without its unit, and with None for each masked entry."""
    result = getattr(result, "magnitude", result)
    return np.ma.MaskedArray(np.asarray(result), getattr(result, "mask", False)).tolist()


# Masks


class Variable:
    """As netCDF4's is."""

    def __init__(self, data, mask):
        self.stored = np.ma.MaskedArray(data, mask)

    def __array__(self, dtype=None, copy=None):
        return self.stored


MASKED = {
    "astropy": Masked,
    "quantity": lambda data, mask: Masked(data * u.km, mask),
    "column": lambda data, mask: MaskedColumn(data, mask=mask),
    "image": lambda data, mask: CCDData(data, mask=mask, unit="adu"),
    "pint": lambda data, mask: PINT.Quantity(np.ma.MaskedArray(data, mask), "km"),
    "variable": Variable,
    "list": lambda data, mask: list(np.ma.MaskedArray(data, mask)),
    "deque": lambda data, mask: collections.deque(Masked(data, mask)),
    "scalars": lambda data, mask: [tuple(row) for row in np.ma.MaskedArray(data, mask)],
    "mixed": lambda data, mask: [data[0].tolist(), *map(Variable, data[1:], mask[1:])],
}
DATA = np.array([[10, 900], [20, 901], [902, 7], [60, 903]])
MASK = np.array([[0, 0], [0, 1], [1, 0], [0, 1]], bool)


@each(MASKED)
def test_every_mask_is_honoured(form):
    x = form(DATA, MASK)
    for median in (sel.median, sel.nanmedian):
        assert listed(median(x, axis=0)) == [20, 453.5]
    assert listed(sel.quantile(x, [0, 1])) == [7, 900]
    assert sel.argmax(x, axis=0).tolist() == [3, 0]
    assert sel.explain(sel.median, x).workspace_bytes >= DATA.nbytes
    assert listed(sel.sort(x)) == [[10, 900], [20, None], [7, None], [60, None]]
    assert listed(sel.unique(x)) == [7, 10, 20, 60, 900, None]
    assert sel.isin(DATA, x).tolist() == (~MASK).tolist()


@each(MASKED)
def test_a_wrapped_mask_that_hides_nothing_changes_nothing(form):
    x = form(DATA, np.zeros_like(MASK))
    assert listed(sel.sort(x)) == np.sort(DATA).tolist()
    assert np.ma.isMaskedArray(sel.median(x, 0)) == np.ma.isMaskedArray(x)


def test_masks_in_other_arguments():
    for call, name in (
        (lambda a: sel.quantile(DATA, a), "q"),
        (lambda a: sel.searchsorted([1, 2], 1, sorter=a), "sorter"),
        (lambda a: sel.take_along_axis(DATA[0], a), "indices"),
        (lambda a: sel.sort(DATA[0], out=a), "out"),
        (lambda a: sel.nanmedian(DATA, nodata=a[1:]), "nodata"),
    ):
        with pytest.raises(TypeError, match=f"{name} is or holds a masked array"):
            call(Masked(np.array([0, 1]), [False, True]))
    out = Masked(np.zeros(2))
    sel.median(Masked(DATA, [[False, True]] * 4), 0, out=out)
    assert (out.unmasked[0], out.mask.tolist()) == (40, [False, True])


def test_masks_in_dask_blocks():
    da = pytest.importorskip("dask.array")
    lazy = da.from_array(DATA, 2).map_blocks(lambda block: Masked(block, block > 900), dtype=int)
    assert sel.median(lazy, 0).compute().tolist() == [20, 453.5]
    listed = list(da.ma.masked_greater(da.from_array(DATA, 2), 900))
    assert sel.median(listed, 0).tolist() == [20, 453.5]


# Nulls

COLUMNS = {
    "series": lambda values, dtype: pd.Series(values, dtype=dtype.replace("i", "I", 1)),
    "array": lambda values, dtype: pd.array(values, dtype.replace("i", "I", 1)),
    "index": lambda values, dtype: pd.Index(values, dtype.replace("i", "I", 1)),
    "categorical": lambda values, dtype: pd.Categorical(pd.array(values, dtype + "[pyarrow]")),
    "arrow in pandas": lambda values, dtype: pd.Series(values, dtype=dtype + "[pyarrow]"),
    "arrow": pa.array,
    "chunked": lambda values, dtype: pa.chunked_array([values[:2], values[2:]], dtype),
    "dictionary": lambda values, dtype: pa.array(values, dtype).dictionary_encode(),
    "polars": lambda values, dtype: pl.Series(pa.array(values, dtype)),
    "xarray": lambda values, dtype: xr.DataArray(pd.array(values, dtype.replace("i", "I", 1))),
}


@each(COLUMNS)
def test_a_null_acts_as_nan(form):
    x = form([2**30 + 1, None, 1, 2], "int32")
    assert_same(sel.sort(x), np.array([1, 2, 2**30 + 1, np.nan]))
    assert sel.nanmedian(x) == 2 and np.isnan(sel.median(x))
    assert sel.nanargmin(x) == 2
    assert sel.isin(x, [0, 1]).tolist() == [False, False, True, False]


@each(COLUMNS)
def test_wide_integers_beside_nulls_are_not_rounded(form):
    x = form([BIG + 3, None, BIG + 1, BIG + 2], "int64")
    assert int(sel.nanmedian(x, method="lower")) == BIG + 2
    assert sel.nanargmin(x) == 2
    assert sel.sort(x).tolist() == [BIG + 1, BIG + 2, BIG + 3, None]
    assert sel.isin([BIG, BIG + 1], x).tolist() == [False, True]
    for call in (sel.argmax, sel.median):
        with pytest.raises(TypeError, match=r"nulls.*would round; drop or fill"):
            call(x)
    assert sel.argsort(form([BIG + 3, BIG + 1, BIG + 2], "int64")).tolist() == [1, 2, 0]


def arrow_column(data, nulls):
    """Unlike one that is made from a list, it keeps the values beneath its nulls."""
    valid = pa.py_buffer(np.packbits(~nulls, bitorder="little"))
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(data.dtype), len(data), [valid, pa.py_buffer(data)]
    )


def pandas_column(data, nulls):
    kind = pd.arrays.FloatingArray if data.dtype.kind == "f" else pd.arrays.IntegerArray
    return pd.Series(kind(data, nulls))


IN_PLACE = {
    "arrow": arrow_column,
    "chunked": lambda *parts: pa.chunked_array([arrow_column(*parts)]),
    "polars": lambda *parts: pl.Series(arrow_column(*parts)),
    "pandas": pandas_column,
    "pandas round arrow": lambda *parts: pd.Series(
        pd.arrays.ArrowExtensionArray(arrow_column(*parts))
    ),
}


@each(IN_PLACE)
@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "float32", "float64"])
def test_what_lies_beneath_a_null_has_no_effect(form, dtype):
    rng = np.random.default_rng(0)
    data, nulls = rng.integers(100, size=1000).astype(dtype), rng.random(1000) < 0.4
    data[nulls] = np.iinfo(dtype).max if data.dtype.kind != "f" else np.inf
    filled = np.where(nulls, np.nan, data)
    labels, weights = np.arange(1000) % 7, rng.random(1000)
    for part in (slice(None), slice(3, 990), slice(17, 18 + np.argmax(nulls[17:]))):
        x, plain = form(data, nulls)[part], filled[part]
        for call in (
            sel.sort,
            sel.median,
            sel.nanmedian,
            lambda x: sel.nanquantile(x, [0.1, 1], method="higher"),
            lambda x: sel.nanmedian(x, weights=weights[part]),  # noqa: B023
            lambda x: sel.nanmedian(x, where=labels[part] > 2),  # noqa: B023
            lambda x: sel.group_median(x, labels[part], groups=8),  # noqa: B023
        ):
            assert_same(call(x), call(plain))


def test_a_column_in_several_chunks():
    chunks = [pa.array(part, "float32") for part in ([5, None], [], [1, 2, 9], [None])]
    joined = pl.concat([pl.Series(chunk) for chunk in chunks], rechunk=False)
    for x in (pa.chunked_array(chunks), joined):
        assert_same(sel.argsort(x), np.array([2, 3, 0, 4, 1, 5]))
        assert sel.nanmedian(x) == 3.5


@each(IN_PLACE)
def test_a_median_does_not_copy_a_column_with_nulls(form):
    data = np.arange(2.0**20)
    x = form(data, data % 2 == 1)
    tracemalloc.start()
    try:
        assert sel.nanmedian(x) == 2**19 - 1
        assert tracemalloc.get_traced_memory()[1] < data.nbytes / 2
    finally:
        tracemalloc.stop()


def test_wide_integers_in_nested_columns():
    pairs = pl.Series([[BIG, None], [BIG + 1, 3]], dtype=pl.Array(pl.Int64, 2))
    for x in (pairs, pl.DataFrame({"a": [BIG, BIG + 1], "b": [0.5, 1]}).to_struct()):
        with pytest.raises(TypeError, match="may round; unnest"):
            sel.argmax(x, axis=0)


def test_nulls_among_bools_and_times():
    for flags in (pd.array([True, None, False, True]), pa.array([True, None, False, True])):
        assert sel.nanmedian(flags) == 1
    times = np.array([10, "NaT", 30], "m8[ms]")
    for column in (pd.Series(times), pa.array(times), pl.Series(times)):
        assert_same(sel.nanmedian(column), np.timedelta64(20, "ms"))
        assert sel.searchsorted(np.array([0, 1], "m8[s]"), column).tolist() == [1, 2, 1]


TABLES = {
    "pandas": lambda table: table.to_pandas(types_mapper={pa.int32(): pd.Int32Dtype()}.get),
    "arrow": lambda table: table,
    "batch": lambda table: table.to_batches()[0],
    "polars": pl.from_arrow,
}


@each(TABLES)
def test_tables(form):
    def table(a, b):
        return form(pa.table({"unit": a, "mask": b}))

    nullable = table(pa.array([1, None, 5], "int32"), pa.array([2, 4, 9], "int32"))
    assert sel.nanmedian(nullable, axis=0).tolist() == [3, 4]
    assert sel.sort(table([1, 4], [2.5, 3.0])).tolist() == [[1, 2.5], [3, 4]]
    assert sel.argmax(table([BIG, BIG + 1], [0, 1]), axis=0).tolist() == [1, 1]
    for other in ([0.5, 1.5], np.uint64([1, 2])):
        with pytest.raises(TypeError, match=r"float64, would change values of int64"):
            sel.argmax(table([BIG, BIG + 1], other), axis=0)


# Exact integers and times


@pytest.mark.parametrize(
    "x",
    [
        [BIG + 1, BIG, 0.5],
        [[2**63 + 1], [-1]],
        (np.int64(BIG + 1), np.uint64(BIG)),
        [np.array([BIG + 1]), np.array([1j])],
        [pd.Series([BIG + 1]), [0.5]],
        [np.datetime64("9999-01-01"), np.datetime64(1, "ns")],
        [np.array([2**62], "m8[s]"), pd.Series(np.array([1], "m8[ms]"))],
    ],
    ids=range(7),
)
def test_a_list_whose_common_dtype_changes_a_value(x):
    with pytest.raises(TypeError, match=r"would change values|Overflow when converting"):
        sel.argsort(x)


def test_a_list_whose_common_dtype_holds_every_value():
    assert sel.sort([BIG, 1e300, 0.5, True]).tolist() == [0.5, 1, BIG, 1e300]
    assert sel.argsort([np.datetime64("2001"), np.datetime64(1, "ns")]).tolist() == [1, 0]
    assert int(sel.median([BIG + 1, np.ma.masked], method="lower")) == BIG + 1


# Units

UNITS = {
    "astropy": u.Quantity,
    "column": lambda values, unit: Column(np.atleast_1d(values), unit=unit),
    "astropy in numpy.ma": lambda values, unit: np.ma.MaskedArray(u.Quantity(values, unit)),
    "pint": PINT.Quantity,
    "pint in xarray": lambda values, unit: xr.DataArray(PINT.Quantity(np.array(values), unit)),
}


@each(UNITS)
def test_two_units_are_refused(form):
    x = form([1.0, 2.0, 3.0], "km")
    for needle in (1.5, form(1.5, "km")):
        assert sel.searchsorted(x, needle) == 1
    assert listed(sel.nanmedian(x, nodata=form(3.0, "km"))) == 1.5
    for call in (
        lambda other: sel.searchsorted(x, other),
        lambda other: sel.isin([other], x),
        lambda other: sel.nanquantile(x, 0.5, nodata=other),
        lambda other: sel.sort([form(1.0, "km"), other]),
        lambda other: sel.median_filter(x, 3, mode="constant", cval=other),
        lambda other: sel.keep_top(x, k=1, fill=other),
    ):
        with pytest.raises(TypeError, match=r"in '(m|meter)'.*(\.to\(|convert)"):
            call(form(3.0, "m"))


def test_the_units_of_out_and_q():
    x = [3.0, 1.0] * u.km
    assert sel.sort(x, out=np.zeros(2) * u.km).value.tolist() == [1, 3]
    assert sel.sort(x, out=np.zeros(2)).unit == u.km
    with pytest.raises(TypeError, match="out is in 'm', but x is in 'km'"):
        sel.sort(x, out=np.zeros(2) * u.m)
    for quantity in (u.Quantity, PINT.Quantity):
        assert (
            sel.percentile(x, quantity(50, "%")) == sel.quantile(x, quantity(0.5, "")) == 2 * u.km
        )
        with pytest.raises(TypeError, match=r"q is in '(%|percent)'; pass bare numbers"):
            sel.quantile(x, quantity(0.5, "%"))


def test_an_angle_stays_an_angle():
    assert float(np.sin(sel.median([10, 30, 50] * u.deg))) == pytest.approx(0.5)


def test_a_spread_has_the_unit_of_a_difference():
    celsius = PINT.Quantity(np.array([10.0, 12.0, 17.0]), "degC")
    stats = sel.sigma_clipped_stats(celsius)
    assert stats.mean.to("K").magnitude == pytest.approx(286.15)
    assert stats.std.to("K").magnitude == pytest.approx(np.std([10, 12, 17]))
    assert sel.median_abs_deviation(celsius).to("K").magnitude == 2
    magnitudes = [20.0, 21.0, 25.0] * u.ABmag
    assert sel.median(magnitudes) == 21 * u.ABmag
    assert sel.median_abs_deviation(magnitudes) == 1 * u.mag
    unknown = Column([1.0, 2.0, 5.0], unit=u.Unit("furlongs", parse_strict="silent"))
    assert sel.median_abs_deviation(unknown).unit == unknown.unit


def test_the_unit_of_a_lazy_array():
    da = pytest.importorskip("dask.array")
    data = np.array([3.0, 1.0, 2.0])
    lazy = sel.median(PINT.Quantity(da.from_array(data, 2), "km"))
    assert isinstance(lazy.magnitude, da.Array) and lazy.compute() == 2 * PINT.km
    for unit in (u.km, PINT.km):
        assert sel.median(da.from_array(data * unit, 2)).compute() == 2 * unit


def test_a_number_that_counts_has_no_unit():
    x = [1.0, 2.0, 3.0] * u.km
    for call in (
        lambda: sel.sigma_clipped_stats(x, sigma=3 * u.km),
        lambda: sel.keep_top(x, p=0.5 * u.percent),
        lambda: sel.rolling_median(x, u.Quantity(2, "s", dtype=int)),
    ):
        with pytest.raises(TypeError, match="pass bare numbers"):
            call()


def test_a_label_is_no_unit_or_mask():
    x = xr.DataArray([1, 2], coords={"dim_0": [0, 1], "unit": 5, "mask": ("dim_0", [True, False])})
    assert sel.isin(x, pd.Series([2, 3], ["unit", "mask"])).tolist() == [False, True]
    assert sel.median(x) == 1.5


def test_time_zones_are_refused():
    zoned = pd.date_range("2020", periods=2, tz="Asia/Tokyo")
    for x in (zoned, pd.Series(zoned), pa.array(zoned), pl.Series(pa.array(zoned))):
        with pytest.raises(TypeError, match="x has a time zone"):
            sel.median(x)


# Labels


def test_arguments_are_not_paired_against_their_labels():
    incomes, households = pd.Series([90, 20, 35]), pd.Series([10, 1, 1])
    assert sel.median(incomes, weights=households) == 90
    with pytest.raises(ValueError, match=r"x and weights have different labels.*align them"):
        sel.median(incomes.sort_values(), weights=households)
    with pytest.raises(ValueError, match="where and weights have different labels"):
        sel.nanmedian(np.ones(3), where=incomes.sort_values() > 0, weights=households)

    image = xr.DataArray(np.arange(4.0).reshape(2, 2), dims=["y", "x"])
    for call in (
        lambda: sel.nanmedian(image, where=image.y > 0),
        lambda: sel.median(image, 0, weights=image.x + 1),
        lambda: sel.take_along_axis(image, image.astype(int).T % 2),
        lambda: sel.searchsorted(image, image.T),
    ):
        with pytest.raises(ValueError, match=r"have the dimensions '[xy]' and '[xy]'"):
            call()
    assert sel.nanmedian(image, where=image.x > 0) == 2


def test_the_parts_of_a_list_are_not_paired_against_their_labels():
    parts = [pd.Series([1, 5], ["a", "b"]), pd.Series([7, 3], ["b", "a"])]
    with pytest.raises(ValueError, match="the parts of x have different labels"):
        sel.median(parts, axis=0)
    assert sel.median(parts) == 4 and sel.median(parts, axis=1).tolist() == [3, 5]


@each(TABLES)
def test_a_table_is_rolled_only_along_a_named_axis(form):
    x = form(pa.table({"a": [1.0, 3.0], "b": [10.0, 30.0]}))
    for call in (sel.rolling_median, lambda *args, **kw: sel.rolling_quantile(*args, q=0.5, **kw)):
        with pytest.raises(TypeError, match="x is a table, so pass axis: 0 rolls down"):
            call(x, 2)
        assert call(x, 2, axis=0)[1].tolist() == [2, 20]
        assert call(x, 2, axis=-1)[:, 1].tolist() == [5.5, 16.5]


def test_dim_points_an_xarray_user_to_the_accessor():
    for x in (xr.DataArray([1, 2], dims="t"), xr.Dataset({"a": ("t", [1, 2])})):
        with pytest.raises(TypeError, match="dim is for the accessor"):
            sel.median(x, dim="t")


# What holds no numbers


def test_an_error_names_what_was_passed_and_the_way_out():
    x = np.arange(3.0)
    for call, words in (
        (lambda: sel.group_median(x, pd.cut(x, 2)), "Interval objects.*codes of a categorical"),
        (lambda: sel.group_median(x, ["a", "b", "a"]), "str_? objects.*factorize"),
        (lambda: sel.group_median(x, pd.Series(["a", None, "b"])), "str objects.*factorize"),
        (lambda: sel.group_median(x, x), "dtype float64.*factorize"),
        (lambda: sel.median([decimal.Decimal(1)]), r"Decimal objects.*asarray\(x, float\)"),
        (lambda: sel.median(pa.array([None, decimal.Decimal(1)])), "Decimal objects"),
        (lambda: sel.sort(pl.Series(["b", None])), "str_? objects"),
    ):
        with pytest.raises(TypeError, match=words):
            call()


def test_none_in_a_list_is_a_null():
    assert sel.nanmedian([1.0, None]) == 1 and np.isnan(sel.median([1.0, None]))
    assert sel.nanmedian([1 * u.km, None, 2 * u.km]) == 1.5 * u.km
    assert sel.nanmedian([[1, pd.NA], [3, 4]], axis=0).tolist() == [2, 4]


# Categories

CATEGORIES = {
    "categorical": lambda ranked: ranked,
    "series": pd.Series,
    "index": pd.Index,
    "frame": lambda ranked: pd.DataFrame({"grade": ranked}),
    "arrow": pa.array,
    "arrow in pandas": lambda ranked: pd.arrays.ArrowExtensionArray(pa.array(ranked)),
    "xarray": xr.DataArray,
}


@each(CATEGORIES)
def test_category_order(form):
    for categories, ordered in (([1, 2, 3], True), ([3, 1, 2], False)):
        assert sel.argmax(form(pd.Categorical([1, 3, 2], categories, ordered))) == 1
    x = form(pd.Categorical([1, 3, 2], [3, 1, 2], ordered=True))
    for call in (sel.argmax, sel.sort, sel.median, lambda a: sel.searchsorted([1], a)):
        with pytest.raises(TypeError, match=r"ordered categories.*codes"):
            call(x)
    assert sel.isin(x, [3]).ravel().tolist() == [False, True, False]


@pytest.mark.parametrize(
    "offers", [{"__dlpack_device__": lambda _: (2, 0)}, {"__cuda_array_interface__": {}}]
)
def test_an_unknown_array_on_a_device_is_never_copied(offers):
    copies = {"__array__": lambda *_, **__: np.float32([3, 1, 2])}
    on_device = type("Foreign", (), copies | offers)()
    for call in (sel.sort, lambda a: sel.sort([a]), lambda a: sel.median(np.ones(3), weights=a)):
        with pytest.raises(TypeError, match=r"is or holds a \w+\.Foreign on a device"):
            call(on_device)
    on_host = type("Foreign", (), copies | {"__dlpack_device__": lambda _: (1, 0)})()
    assert sel.median(on_host) == 2
