"""The accessor `order` beside xarray's own methods, on the Sentinel-2 cube."""

import contextlib
import doctest

import numpy as np
import pytest
from support import needs_host

import array_select as sel

xr = pytest.importorskip("xarray")
dask = pytest.importorskip("dask")
pytestmark = [
    needs_host,
    pytest.mark.unguarded,
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]

from test_dask import never  # noqa: E402
from xarray.groupers import BinGrouper, TimeResampler, UniqueGrouper  # noqa: E402

import array_select.xarray  # noqa: E402

NODATA = 65535
UNITS = {"units": "reflectance"}


@pytest.fixture(autouse=True)
def plain_xarray():
    """Its optional libraries take long to compile, and order some dimensions otherwise."""
    with xr.set_options(use_flox=False, use_numbagg=False, keep_attrs=True):
        yield


@pytest.fixture(scope="module")
def cube():
    """Floats, with NaN under the clouds. `slope` has no time, and `zone` has a gap."""
    import sentinel2

    whole = sentinel2.load().isel(y=slice(12), x=slice(10))
    bands = whole[["B4", "B3"]].where(whole.SCL.isin(sentinel2.CLEAR_CLASSES)).astype("float32")
    bands["B3"] = bands.B3.transpose("y", "time", "x")
    bands["slope"] = bands.B4.max("time")
    for band in bands.data_vars.values():
        band.attrs = dict(UNITS)
    zones = np.random.default_rng(0).choice([3, 7, 8, np.nan], (12, 10))
    return bands.assign_coords(zone=(("y", "x"), zones), site="forest")


def as_raster(array):
    return array.fillna(NODATA).astype("uint16").assign_attrs(nodata=NODATA)


@pytest.fixture(params=["float32", "uint16", "float32 in dask", "uint16 in dask"])
def compare(request, cube):
    def run(ours, theirs, names=("B3", None), attrs=UNITS):
        """For a DataArray, and for the Dataset."""
        held = (
            cube.assign(B4=as_raster(cube.B4), B3=as_raster(cube.B3))
            if "uint16" in request.param
            else cube
        )
        is_lazy = "dask" in request.param
        if is_lazy:
            held = held.chunk(time=50, x=6).assign_coords(cube.coords)
        for name in names:
            with dask.config.set(scheduler=never) if is_lazy else contextlib.nullcontext():
                got = ours(held[name] if name else held)
            assert bool((got if name else got.B4).chunks is not None) == is_lazy
            expected = theirs(cube[name] if name else cube)
            xr.testing.assert_allclose(got, expected, rtol=1e-6)
            flags = got.compute().isnull(), expected.isnull()
            xr.testing.assert_identical(*(own if attrs else own.drop_attrs() for own in flags))
            assert (got if name else got.B4).attrs == attrs

    return run


@pytest.mark.parametrize("dim", ["time", ["y", "x"], None, ...])
def test_median_and_quantile(compare, dim):
    compare(lambda o: o.order.median(dim), lambda o: o.median(dim))
    compare(lambda o: o.order.quantile([0.1, 0.9], dim), lambda o: o.quantile([0.1, 0.9], dim))
    compare(
        lambda o: o.order.quantile(0.3, dim, method="hazen"),
        lambda o: o.quantile(0.3, dim, method="hazen"),
    )


GROUPINGS = {
    "a name": (lambda o: "time.month", lambda o: o.groupby("time.month")),
    "labels": (lambda o: o.time.dt.season, lambda o: o.groupby(o.time.dt.season)),
    "zones": (lambda o: o.zone, lambda o: o.groupby("zone")),
    "months": (lambda o: TimeResampler("MS"), lambda o: o.groupby(time=TimeResampler("MS"))),
    "two names": (
        lambda o: ["time.year", "time.month"],
        lambda o: o.groupby(["time.year", "time.month"]),
    ),
    "two groupers": (
        lambda o: {"zone": BinGrouper([0, 5, 9]), "time.year": UniqueGrouper()},
        lambda o: o.groupby({"zone": BinGrouper([0, 5, 9]), "time.year": UniqueGrouper()}),
    ),
    "bins": (
        lambda o: {"zone": BinGrouper([0, 5, 6, 9])},
        lambda o: o.groupby(zone=BinGrouper([0, 5, 6, 9])),
    ),
}


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_groups(compare, grouping):
    if grouping == "months" and xr.__version__.startswith("2025.1."):
        pytest.skip("this xarray's own result lacks some coordinates")
    by, grouped = GROUPINGS[grouping]
    compare(lambda o: o.order.median(by=by(o)), lambda o: grouped(o).median())
    compare(
        lambda o: o.order.quantile([0.2, 0.5], by=by(o)),
        lambda o: grouped(o).quantile([0.2, 0.5]),
        ["B3"],
    )


def test_groups_over_further_dimensions(compare):
    for dim in (["time", "y"], ...):
        compare(
            lambda o, dim=dim: o.order.median(dim, by="time.year"),
            lambda o, dim=dim: o.groupby("time.year").median(dim),
            ["B3"],
        )


@pytest.mark.parametrize("options", [{}, {"min_periods": 2, "center": True}])
def test_rolling_median(compare, options):
    compare(
        lambda o: o.order.rolling_median("time", 4, **options),
        lambda o: o.rolling(time=4, **options).median(),
    )


@pytest.mark.parametrize("q", [0.25, [0.1, 0.9]])
def test_rolling_quantile(compare, q):
    def theirs(o):
        windows = o.rolling(time=4, center=True).construct("window")
        return windows.quantile(q, "window", keep_attrs=True).assign_coords(o.coords)

    compare(lambda o: o.order.rolling_quantile("time", 4, q, min_periods=1, center=True), theirs)


def test_mode(cube):
    stats = pytest.importorskip("scipy.stats")
    classes = (cube.B4.fillna(0) // 100).astype(np.uint8)
    early = cube.time.dt.year < 2019
    values, counts = classes.order.mode("time", where=early)
    expected = stats.mode(classes.isel(time=early))
    assert values.dims == counts.dims == ("y", "x")
    np.testing.assert_array_equal(values, expected.mode)
    np.testing.assert_array_equal(counts, expected.count)


def test_rank(compare):
    compare(lambda o: o.order.rank("time"), lambda o: o.rank("time"), attrs={})


def test_sigma_clipped_stats(compare, cube):
    astropy = pytest.importorskip("astropy.stats")
    early = cube.time.dt.year < 2019

    def theirs(x, axis):
        return astropy.sigma_clipped_stats(
            np.ma.masked_invalid(x.astype("f8")), sigma=2, axis=axis
        )[1]

    compare(
        lambda o: o.order.sigma_clipped_stats("time", sigma=2, where=early).median,
        lambda o: o.isel(time=early).reduce(theirs, "time"),
    )


def test_weights_are_matched_by_name(cube):
    repeats = xr.DataArray(np.arange(cube.time.size) % 3, {"time": cube.time})
    repeated = cube.isel(time=np.repeat(np.arange(cube.time.size), repeats))
    xr.testing.assert_allclose(cube.order.median("time", weights=repeats), repeated.median("time"))
    for band in (cube.B3, cube.B3.chunk(time=50)):
        got = band.order.median(by="time.year", weights=repeats)
        xr.testing.assert_allclose(got, repeated.B3.groupby("time.year").median())


def test_nodata_comes_from_the_argument_and_then_the_attributes():
    x = xr.DataArray(np.uint8([0, 0, 0, 5, 9]), dims="t", attrs={"_FillValue": 0})
    assert x.order.median().item() == 7
    assert x.order.median(nodata=9).item() == 0
    np.testing.assert_array_equal(x.order.rank("t"), [np.nan, np.nan, np.nan, 1, 2])
    assert x.order.quantile(0.5, method="lower").attrs == {"_FillValue": 0}


@pytest.mark.parametrize(
    "attrs",
    [
        {"_FillValue": -9999},
        {"nodata": np.float32(-9999)},
        {"missing_value": "-9999."},
        {"missing_value": np.array([-1, -9999]), "_FillValue": np.nan, "nodata": 1e40},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_every_declared_gap_is_skipped(attrs, dtype):
    x = xr.DataArray(np.array([-9999, -9999, 1], dtype), dims="t", attrs=attrs)
    for held in (x, x.chunk(2)):
        assert held.order.median() == 1 and held.to_dataset(name="a").order.quantile(0).a == 1
        assert held.order.median(by=[0, 0, 0]) == 1 and held.order.sigma_clipped_stats().count == 1
        np.testing.assert_array_equal(held.order.rank("t"), [np.nan, np.nan, 1])
        rolled = held.order.rolling_median("t", 2, min_periods=1)
        np.testing.assert_array_equal(rolled, [np.nan, np.nan, 1])
        assert rolled.attrs.keys() == ({"_FillValue"} if len(attrs) > 1 else set())


@pytest.mark.parametrize("is_lazy", [False, True])
def test_values_keep_their_unit_and_ranks_and_counts_lose_it(is_lazy):
    units = pytest.importorskip("pint").UnitRegistry()
    data = np.array([1.0, -1.0, 3.0, -2.0])
    x = xr.DataArray(units.Quantity(data, "km"), dims="t", attrs={"missing_value": [-1, -2]})
    x = x.chunk(2) if is_lazy else x
    weights = xr.DataArray(units.Quantity(np.ones(4), "m**2"), dims="t")
    for found in (
        x.order.median(),
        x.order.quantile(0.5, by=[0, 0, 0, 0]),
        x.order.median(by=[0, 0, 0, 0], weights=weights),
        x.order.rolling_median("t", 4, min_periods=1)[-1],
        x.order.sigma_clipped_stats().mean,
    ):
        assert found.compute().data.to("m").magnitude == 2000
    np.testing.assert_array_equal(x.order.rank("t").compute().data, [1, np.nan, 2, np.nan])
    stats = xr.DataArray(data, attrs={"units": "km"}).order.sigma_clipped_stats()
    assert (stats.std.attrs, stats.count.attrs) == ({"units": "km"}, {})


def test_a_nullable_variable_stays_in_a_dataset():
    pd = pytest.importorskip("pandas")
    data = xr.Dataset({"rain": ("t", pd.array([0.5, None, 4.5], "Float64"))})
    counts = xr.DataArray(pd.array([1, 1, None], "Int64"), dims="t")
    assert data.order.quantile(0.5).rain == 2.5
    assert data.order.median(weights=counts).rain == 0.5
    np.testing.assert_array_equal(data.order.median(by=[0, 1, 0]).rain, [2.5, np.nan])
    np.testing.assert_array_equal(data.order.rank("t").rain, [1, np.nan, 2])
    data["serial"] = "t", pd.array([2**60 + 1, None, 2**60 + 3], "Int64")
    data["zoned"] = "t", pd.date_range("2020", periods=3, tz="UTC")
    least = data.order.quantile(0, method="lower")
    assert (least.serial.item(), list(least)) == (2**60 + 1, ["rain", "serial"])


def test_what_stands_beside_the_data_is_aligned():
    x = xr.DataArray([1.0, 2.0, 3.0], {"lat": [10, 20, 30]})
    weights = xr.DataArray([1, 1, 9, 9], {"lat": [30, 20, 10, 0]})
    assert x.order.median(weights=weights) == 1
    assert x.order.median(weights=weights[:2]) == 2.5
    assert x.order.sigma_clipped_stats(where=weights > 1).mean == 1
    assert x.order.median(by=weights).values.tolist() == [2.5, 1]
    with pytest.raises(ValueError, match=r"weights does not line up .* no label along 'lat'"):
        x.order.median(weights=weights[3:])


def test_an_auxiliary_variable_does_not_stop_a_dataset():
    data = xr.Dataset(
        {
            "tas": (("lat", "lon"), [[0.0, 1.0], [5.0, 7.0]]),
            "lon_bnds": (("lon", "bnds"), [[0.0, 2.0], [2.0, 4.0]]),
            "seen": ("lat", np.array([0, 2], "M8[s]")),
            "flag": ("lat", np.uint8([1, 3])),
        }
    )
    found = data.order.median(["lat", "lon"], weights=xr.DataArray([1, 3], dims="lat"))
    assert found.tas == 5 and found.lon_bnds.values.tolist() == [1, 3]
    assert data.order.median(nodata=0).tas == 5
    assert data.order.median(nodata=0).seen == np.datetime64(1, "s")
    assert data.order.rolling_median("lat", 2, nodata=-9999).flag[1] == 2


def test_clipping_of_all_dimensions_is_that_without_an_axis():
    x = xr.DataArray([12.0, 17, 18, 20, 20, 22], dims="t")
    for held in (x, x.chunk(2)):
        assert held.order.sigma_clipped_stats(stdfunc="mad_std").count == 5
        assert held.order.sigma_clipped_stats("t", stdfunc="mad_std").count == 6


def test_one_month_of_a_lazy_record_reads_one_block():
    days, read = np.arange("1990", "2021", dtype="M8[D]").astype("M8[ns]"), []
    x = xr.DataArray(np.arange(days.size, dtype=float), {"time": days})
    yearly = x.chunk(time=TimeResampler("YS"))
    yearly.data = yearly.data.map_blocks(lambda b: read.append(b[0]) or b, meta=x.data)
    assert yearly.order.median(by=TimeResampler("MS"))[12].compute() == 365 + 15
    assert read == [365]


def test_labels_without_a_name_and_lazy_labels():
    x = xr.DataArray([1.0, 5.0, 3.0], dims="t")
    expected = xr.DataArray([2.0, 5.0], {"group": ["a", "b"]})
    xr.testing.assert_identical(x.order.median(by=["a", "b", "a"]), expected)
    lazy = x.assign_coords(group=("t", ["a", "b", "a"])).chunk(2)
    with pytest.raises(ValueError, match="by is lazy"):
        lazy.order.median(by="group")
    got = lazy.order.median(by={"group": UniqueGrouper(labels=np.array(["a", "b"]))})
    xr.testing.assert_identical(got, expected)


def test_what_has_no_order_is_dropped():
    data = xr.Dataset(
        {"name": ("t", ["a", "b"]), "day": ("t", np.array([0, 2], "M8[s]")), "site": "x"}
    )
    xr.testing.assert_identical(
        data.order.median("t"), xr.Dataset({"day": np.datetime64(1, "s"), "site": "x"})
    )


def test_errors_name_the_cause(cube):
    band = cube.B4
    for call, error, words in (
        (lambda: band.order.median("band"), ValueError, "dim must be among .* has 'band'"),
        (lambda: cube.order.rank("band"), ValueError, "rank: dim must be among"),
        (lambda: band.order.median("x", by="time.month"), ValueError, "must include the dim"),
        (lambda: band.order.median(by=[1, 2]), ValueError, "which dimension it groups"),
        (lambda: band.order.median(weights=np.ones(140)), TypeError, "must be a DataArray"),
        (lambda: band.order.median(by={}), ValueError, "by must have a key"),
        (lambda: band.order.quantile([[0.5]]), ValueError, "at most one dimension"),
        (lambda: band.order.sigma_clipped_stats(axis=0), TypeError, "do not pass axis"),
    ):
        with pytest.raises(error, match=words):
            call()


def test_the_docstring():
    assert doctest.testmod(sel.xarray) == (0, 4)
