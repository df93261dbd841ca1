"""The lazy forms of the moving windows, and of mode."""

import numpy as np
import patterns
import pytest
from support import assert_same, needs_host
from window_oracle import MODES, drawn_footprint

import array_select as sel

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pytestmark = [needs_host, pytest.mark.unguarded]

from test_dask_stacks import compare  # noqa: E402

CHUNKS = [(5, 7), (1, 40), ((0, 9, 1, 0, 13), (2, 30, 8))]


def awkward(kind):
    x = patterns.make("special", (23, 40), kind.removeprefix("masked "))
    mask = np.random.default_rng(0).random(x.shape) < 0.5
    return np.ma.array(x, mask=mask) if kind.startswith("masked") else x


@pytest.mark.parametrize("chunks", CHUNKS, ids=str)
@pytest.mark.parametrize("kind", ["float32", "uint8", "masked int16"])
def test_rolling(chunks, kind):
    x = awkward(kind)
    for window, axis, center in [(1, 0, False), (4, 0, True), (11, 1, False), (99, 1, True)]:
        compare(sel.rolling_median, x, chunks, window, axis, center=center)
        options = {"min_count": 1, "center": center, "method": "nearest", "nodata": 1}
        compare(sel.rolling_quantile, x, chunks, window, [0.2, 0.5], axis, **options)


@pytest.mark.parametrize("chunks", CHUNKS, ids=str)
@pytest.mark.parametrize("mode", MODES)
def test_filter(chunks, mode):
    for kind, size in [
        ("float32", 3),
        ("uint8", (2, 10)),
        ("masked int16", (6, 1)),
        ("i8", (60, 4)),
    ]:
        compare(sel.median_filter, awkward(kind), chunks, size, mode=mode, cval=2)


@pytest.mark.parametrize("chunks", CHUNKS, ids=str)
@pytest.mark.parametrize("mode", MODES)
def test_footprints_and_origins(chunks, mode):
    footprint = drawn_footprint(np.random.default_rng(0), (4, 7), 11)
    for kind, origin in [("uint8", (-2, 3)), ("masked int16", (1, -3)), ("i8", 0)]:
        options = {"footprint": footprint, "origin": origin, "mode": mode, "lazy_beside": False}
        compare(sel.percentile_filter, awkward(kind), chunks, 20, **options)
        compare(sel.mode_filter, awkward(kind), chunks, axes=(1, 0), **options)


@pytest.mark.parametrize("chunks", CHUNKS, ids=str)
@pytest.mark.parametrize("kind", ["float32", "masked int16"])
def test_mode(chunks, kind):
    for axis in (0, 1, None):
        compare(sel.mode, awkward(kind), chunks, axis)
        compare(sel.mode, awkward(kind), chunks, axis, where=np.arange(40) % 3 > 0, keepdims=True)


def test_chunks_stay_unless_they_are_shorter_than_the_window():
    x = da.zeros((20, 100), chunks=(3, 10))
    assert sel.rolling_median(x, 10).chunks == x.chunks
    assert sel.rolling_median(x, 25).chunks == (x.chunks[0], (30, 30, 40))


def test_a_block_reads_only_its_neighbours():
    def block(block_id):
        assert block_id[0] in (4, 5, 6)
        return np.arange(10.0) + 10 * block_id[0]

    x = da.map_blocks(block, chunks=((10,) * 9,), meta=np.empty(0))
    assert_same(sel.median_filter(x, 9).blocks[5].compute(), np.arange(50.0, 60))


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_empty_and_0d_arrays(shape):
    compare(sel.rolling_median, np.ones(shape), 2, 3, min_count=1)
    compare(sel.median_filter, np.ones(shape), 2, 3)
