"""What the lazy forms hold at once. tracemalloc sees NumPy's arrays and our temporaries."""

import tracemalloc

import numpy as np
import pytest
from support import needs_host

import array_select as sel

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pytestmark = [needs_host, pytest.mark.unguarded]

BLOCKS, LENGTH = 32, 100_000


def measured(result):
    """Its value, and the most bytes that computing it took."""
    tracemalloc.start()
    try:
        return result.compute(scheduler="sync"), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def load(number):
    return np.random.default_rng(number).random(LENGTH)


def generated(_):
    return da.random.default_rng(0).random(BLOCKS * LENGTH, chunks=LENGTH)


def delayed(_):
    blocks = [da.from_delayed(dask.delayed(load)(i), (LENGTH,), float) for i in range(BLOCKS)]
    return da.concatenate(blocks)


def opened(folder):
    xr = pytest.importorskip("xarray")
    xr.Dataset({"a": ("t", generated(None).compute())}).to_netcdf(
        folder / "a.nc", engine="h5netcdf"
    )
    return xr.open_dataset(folder / "a.nc", engine="h5netcdf", chunks={"t": LENGTH}).a[1:].data


INPUTS = {
    "sliced": lambda _: generated(_)[1:],
    "rechunked": lambda _: generated(_).rechunk(LENGTH * 3 // 4),
    "reshaped": lambda _: generated(_).reshape(-1, 1000),
    "masked": lambda _: da.ma.masked_less(generated(_)[::-1], 0.1),
    "from_delayed": delayed,
    "open_dataset": opened,
}


@pytest.mark.parametrize("make", INPUTS.values(), ids=INPUTS)
def test_no_pass_keeps_its_input(make, tmp_path):
    x = make(tmp_path)
    values = np.ma.compressed(x.compute())
    wanted = np.quantile(values, 0.5, method="lower")
    median = sel.median(x, method="lower", return_indices=True).values
    got, peak = measured(median)
    assert got == wanted
    assert peak < x.nbytes / 3


@pytest.mark.parametrize(
    ("shape", "chunks", "count"),
    [((12, 70_000), (12, 10_000), 99), ((2_000_000,), 200_000, 1001), ((500, 400), (500, 40), 1)],
)
def test_many_quantiles_or_slices_take_what_a_rechunk_does(shape, chunks, count):
    x = np.random.default_rng(0).random(shape, np.float32)
    q = np.linspace(1, 99, count)
    got, peak = measured(sel.percentile(da.from_array(x, chunks), q, -1, method="nearest"))
    np.testing.assert_array_equal(got, np.percentile(np.sort(x), q, -1, method="nearest"))
    assert peak < 3 * x.nbytes + 2**20


def test_several_quantiles_of_a_long_slice_take_a_few_blocks():
    x, q = generated(None), np.linspace(0, 1, 21)
    got, peak = measured(sel.quantile(x, q))
    np.testing.assert_allclose(got, np.quantile(x.compute(), q), rtol=1e-15)
    assert peak < x.nbytes / 3
