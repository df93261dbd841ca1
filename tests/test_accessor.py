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
        band.attrs = {"units": "reflectance"}
    zones = np.random.default_rng(0).choice([3, 7, 8, np.nan], (12, 10))
    return bands.assign_coords(zone=(("y", "x"), zones), site="forest")


def as_raster(array):
    return array.fillna(NODATA).astype("uint16").assign_attrs(nodata=NODATA)


@pytest.fixture(params=["float32", "uint16", "float32 in dask", "uint16 in dask"])
def compare(request, cube):
    def run(ours, theirs, names=("B3", None)):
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
            xr.testing.assert_identical(got.compute().isnull(), expected.isnull())
            assert (got if name else got.B4).attrs == {"units": "reflectance"}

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
    "bins": (
        lambda o: {"zone": BinGrouper([0, 5, 6, 9])},
        lambda o: o.groupby(zone=BinGrouper([0, 5, 6, 9])),
    ),
}


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_groups(compare, grouping):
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


def test_rank(compare):
    compare(lambda o: o.order.rank("time"), lambda o: o.rank("time"))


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
    assert x.astype("f4").order.median().item() == 0
    np.testing.assert_array_equal(x.order.rank("t"), [np.nan, np.nan, np.nan, 1, 2])
    assert x.order.quantile(0.5, method="lower").attrs == {"_FillValue": 0}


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
        (lambda: band.order.median(weights=band[::-1]), ValueError, "weights does not line up"),
        (lambda: band.order.quantile([[0.5]]), ValueError, "at most one dimension"),
        (lambda: band.order.sigma_clipped_stats(axis=0), TypeError, "do not pass axis"),
    ):
        with pytest.raises(error, match=words):
            call()


def test_the_docstring():
    assert doctest.testmod(sel.xarray) == (0, 4)
