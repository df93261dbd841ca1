"""xarray's reductions, on the Sentinel-2 cube."""

import numpy as np
import pytest
from support import needs_host

import array_select as sel

pytest.importorskip("xarray")
pytestmark = [needs_host, pytest.mark.filterwarnings("ignore:All-NaN slice")]


@pytest.fixture(scope="module")
def red():
    import sentinel2

    cube = sentinel2.load()
    return cube.B4.astype("float32").where(cube.SCL.isin(sentinel2.CLEAR_CLASSES))[:, :40, :60]


@pytest.mark.parametrize("chunks", [None, {"y": 16}, {"time": 50, "x": 20}])
def test_reduce_coarsen_and_rolling(red, chunks):
    held = red if chunks is None else red.chunk(chunks)
    for reduce in (
        lambda a, f: a.reduce(f, "time"),
        lambda a, f: a.reduce(f, ["y", "x"]),
        lambda a, f: a.coarsen(y=4, x=5).reduce(f),
        lambda a, f: a.rolling(time=5, min_periods=1).reduce(f),
    ):
        result = reduce(held, sel.nanmedian)
        assert (result.chunks is None) == (chunks is None)
        np.testing.assert_array_equal(result, reduce(red, np.nanmedian))


@pytest.mark.parametrize("chunks", [None, {"time": 50}])
def test_uint16_with_nodata(red, chunks):
    raster = red.fillna(65535).astype("uint16")
    raster = raster if chunks is None else raster.chunk(chunks)
    np.testing.assert_array_equal(
        raster.reduce(sel.nanmedian, "time", nodata=65535), red.median("time")
    )


@pytest.mark.parametrize("chunks", [None, {"time": 50, "x": 20}])
def test_keywords_and_tuples_of_axes(red, chunks):
    red = red.fillna(0)
    held = red if chunks is None else red.chunk(chunks)
    np.testing.assert_allclose(
        held.reduce(sel.nanquantile, "time", q=0.3), red.quantile(0.3, "time"), rtol=1e-6
    )
    windows = red.values.reshape(-1, 10, 4, 12, 5).swapaxes(2, 3).reshape(-1, 10, 12, 20)
    result = held.coarsen(y=4, x=5).reduce(sel.argmax)
    assert (result.chunks is None) == (chunks is None)
    np.testing.assert_array_equal(result, windows.argmax(-1))


def test_a_lazy_data_array_is_not_loaded_silently(red):
    assert sel.nanmedian(red) == np.nanmedian(red)
    with pytest.raises(TypeError, match=r"DataArray that wraps a lazy array.*\.data"):
        sel.nanmedian(red.chunk())
