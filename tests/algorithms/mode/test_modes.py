"""mode, with each strategy forced and as users call it, against window_oracle.py and SciPy."""

import layouts
import numpy as np
import oracle
import patterns
import pytest
import strided
from layouts import pick
from support import (
    GPU,
    IS_SIMULATED,
    LIBRARIES,
    REALS,
    TIMES,
    WIDTHS,
    assert_same,
    held_by,
    needs_host,
)
from window_cases import PATTERNS, forced
from window_oracle import check_mode, modes

import array_select as sel
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

STRATEGIES = ["mode", "host_mode"]
SHAPES = [
    *(((length, 70), 0) for length in (1, 2, 8, 9, 16, 17, 32, 33, 255, 256)),
    ((130, 7), 1),
    ((5, 1500), 1),
    ((9000,), None),
    ((4, 9, 5), (0, 2)),
    ((30, 5, 20), (2, 0)),
]


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy(device, strategy, width):
    rng = np.random.default_rng([width, len(strategy)])
    for shape, axis in SHAPES * (3 if strategy == "host_mode" else 1):
        dtype = pick(rng, *held_by(device, WIDTHS[width]))
        x = patterns.make(pick(rng, *PATTERNS), shape, dtype, int(rng.integers(2**31)))
        where = pick(
            rng, None, rng.random(shape) < pick(rng, 0.1, 0.9), rng.random(shape[-1]) < 0.7
        )
        with forced(device, strategy, mode_part=pick(rng, 2, 64)):
            assert ("mode", strategy) in sel.explain(sel.mode, device.put(x), axis).steps
            check_mode(device, x, axis, pick(rng, None, oracle.first_as_nodata(x)), where)


@pytest.mark.parametrize("length", [8, 3000])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_dropped_elements_do_not_count_as_the_greatest_integer(device, strategy, length):
    x = np.tile(
        np.uint8([[255, 255, 3, 3, 3, 9, 9, 9], [255, 255, 255, 3, 3, 9, 9, 9]]), length // 8
    )
    with forced(device, strategy):
        got = sel.mode(device.put(x), 1, where=device.put(x != 9))
    assert device.get(got.values).tolist() == [3, 255]
    assert device.get(got.counts).tolist() == [3 * length // 8] * 2


@pytest.mark.parametrize("facts", [GPU, None], ids=["kernels", "native"])
def test_long_rows_are_sorted_in_batches(device, facts):
    x = patterns.make("small_range", (300, 2, 47), "uint8")
    with override(device=facts, workspace_floor=0):
        steps = sel.explain(sel.mode, device.put(x), 0).steps
        assert [request for request, _ in steps].count("sort") > 10
        check_mode(device, x, 0)
        check_mode(device, x, 0, where=x % 3 > 0)


@pytest.mark.parametrize(
    ("shape", "axis"), [((32, 300, 400), 0), ((700, 900), 0), ((400, 2000), 1), ((900, 901), None)]
)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_it_equals_scipys(device, shape, axis, dtype):
    stats = pytest.importorskip("scipy.stats")
    x = patterns.make("small_range", shape, dtype)[..., :: 30 if IS_SIMULATED else 1]
    got, expected = sel.mode(device.put(x), axis, keepdims=True), stats.mode(x, axis, keepdims=True)
    assert isinstance(got, sel.ValuesCounts)
    assert_same(device.get(got.values), expected.mode)
    assert_same(device.get(got.counts), expected.count.astype(np.int64))


@pytest.mark.parametrize("dtype", REALS + TIMES)
def test_every_library_and_dtype(library, dtype):
    if not library.holds(dtype):
        pytest.skip("the library lacks this dtype")
    x = patterns.make("special", (9, 140), dtype)
    check_mode(library, x, 0)
    check_mode(library, x, None)


@pytest.mark.parametrize("kind", layouts.NEAR + layouts.FAR, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("length", [13, 300])
@pytest.mark.parametrize(
    "library", [one for one in LIBRARIES if one.name in ("numpy", "cupy")], ids=str
)
def test_any_layout(library, length, kind):
    rng = np.random.default_rng([length, len(kind.__name__)])
    with strided.drawn(library, kind, rng, length, (24, 40)) as (layout, x, array):
        check_mode(library, x, layout.axes, array=array)
        check_mode(library, x, layout.axes, where=rng.random(x.shape) < 0.7, array=array)


def test_long_rows_with_too_many_strides_are_copied_and_sorted(device):
    x = patterns.make("small_range", (3, 3, 3, 3, 3, 3, 300), "uint8")
    cut = (slice(2),) * 6
    check_mode(device, x[cut], -1, array=device.put(x)[cut])


@pytest.mark.parametrize(
    ("dtype", "nodata", "value"), [("float32", None, np.nan), ("int8", -9, -9), ("int8", None, 0)]
)
@pytest.mark.parametrize("length", [0, 3, 3000])
def test_a_slice_with_nothing_valid(device, length, dtype, nodata, value):
    x, where = device.put(np.ones((2, length), dtype)), device.put(np.zeros(length, bool))
    values, counts = sel.mode(x, 1, nodata=nodata, where=where)
    assert_same(device.get(values), np.full(2, value, dtype))
    assert device.get(counts).tolist() == [0, 0]


def test_both_zeros_are_one_value(device):
    values, counts = sel.mode(device.put(np.float32([-0.0, -1, -1, 0.0, -0.0])))
    assert_same(device.get(values), np.float32(0))
    assert device.get(counts) == 3


@needs_host
def test_masked_entries_are_skipped():
    data = patterns.make("two_valued", (3, 50), "uint8")
    x = np.ma.array(data, mask=np.random.default_rng(0).random(data.shape) < 0.6)
    got, (values, counts) = sel.mode(x, 0), modes(data.T, present=~x.mask.T)
    assert got.values.mask.any()
    assert_same(got.values.mask, counts == 0)
    assert_same(got.values.compressed(), values[counts > 0])
    assert_same(got.counts, counts)
    assert sel.mode(np.ma.masked_all(3, np.uint8)) == (np.ma.masked, 0)


@needs_host
@pytest.mark.parametrize("facts", [GPU, DeviceFacts(is_cpu=True, compute_units=8)])
@pytest.mark.parametrize("depth", [20, 300, 5000])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_memory(facts, depth, dtype):
    x = np.empty((depth, 400, 2**20 // depth), dtype)
    with override(device=facts):
        for where in (None, np.ones((depth, 1, 1), bool)):
            assert sel.explain(sel.mode, x, 0, where=where).workspace_bytes <= 0.2 * x.nbytes
