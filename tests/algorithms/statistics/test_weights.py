"""Weighted medians and quantiles, against NumPy and against exact sums."""

import functools
import itertools
from fractions import Fraction

import numpy as np
import patterns
import pytest
from strategy_cases import THREADS
from support import GPU, assert_same, is_on_host, needs_host

import array_select as sel
from array_select._engine.overrides import override

Q = [0, 0.1, 0.5, 0.83, 1]


@pytest.mark.parametrize(
    ("shape", "axis"), [((1_000_003,), 0), ((31, 900), 0), ((6, 5000), 1), ((4, 5, 6), (2, 0))]
)
def test_float_weights_give_numpys_answer(library, shape, axis):
    """The largest weight is far above most, so the first pass over a long slice guesses wrong."""
    rng = np.random.default_rng(0)
    x = patterns.make("random", shape)
    for weight_shape in (shape, tuple(shape[a] for a in np.atleast_1d(axis))):
        weights = rng.lognormal(size=weight_shape).astype(np.float32)
        expected = np.quantile(x, Q, axis, weights=weights.astype(float), method="inverted_cdf")
        got = sel.quantile(
            library.put(x), Q, axis, weights=library.put(weights), method="inverted_cdf"
        )
        assert_same(library.get(got), expected)


@pytest.mark.parametrize("weight", [1, 0.1, 3e38, 1e-44, True])
@pytest.mark.parametrize("shape", [(70, 10), (2, 3000), (1, 70_000)])
def test_equal_weights_give_the_ordinary_median(device, weight, shape):
    x = device.put(patterns.make("random", shape))
    weights = device.put(np.full((1, 1), weight, np.float32 if type(weight) is float else None))
    for method in ("linear", "lower", "higher"):
        got, wanted = (sel.median(x, 1, method=method, weights=w) for w in (weights, None))
        assert_same(device.get(got), device.get(wanted))


def exact_ranks(weights, q):
    """The two elements that "averaged_inverted_cdf" lies between, for ascending x."""
    up_to = list(itertools.accumulate(map(Fraction, weights)))
    wanted = Fraction(q) * up_to[-1]
    low = next(i for i, mass in enumerate(up_to) if mass >= wanted and mass > 0)
    return low, next((i for i, mass in enumerate(up_to) if mass > wanted), low)


@pytest.mark.parametrize(
    "weights",
    [
        np.int64([2**59 + 1, 0, 2**59, 0]),
        np.int64([2**59, 0, 2**59 - 1, 1]),
        np.uint64([2**58, 2**58, 2**58, 2**58]),
        np.uint64([2**62, 2**60, 2**61, 2**60]),
        np.uint64([2**64 - 64, 2**62, 2**62, 2**62]),
        np.uint32([2**32 - 1, 2**32 - 1, 2**32 - 2, 1]),
        np.float32([1, 2**-24, 0, 1]),
        np.float64([1e-320, 3e-320, 1e-320, 1e-320]),
        np.float64([1e308, 1.5e308, 1e308, -0.0]),
    ],
    ids=str,
)
@pytest.mark.parametrize("rows", [1, 70])
def test_weights_at_the_ends_of_their_range(device, weights, rows):
    if not device.holds(weights.dtype.name):
        pytest.skip("the device has no float64")
    q = [0, 0.25, 0.5, 0.7, 1]
    x = device.put(np.tile(np.arange(4, dtype=np.float32), (rows, 1)))
    expected = np.float32([[sum(exact_ranks(weights.tolist(), p)) / 2] * rows for p in q])
    passes = {"on_chip_slice_length": 1, "host_slice_sort_length": 0}
    for facts, tuning in itertools.product(
        [GPU] if device.is_gpu else [GPU, THREADS], ({}, passes)
    ):
        with override(None, facts, **tuning):
            got = sel.quantile(x, q, 1, weights=device.put(weights), method="averaged_inverted_cdf")
        assert_same(device.get(got), expected)


@needs_host
def test_no_positive_weight_is_too_small_to_count():
    x, weights = np.arange(3.0), np.array([1e-300, 1, 1e-300])
    assert sel.quantile(x, [0, 1], weights=weights, method="inverted_cdf").tolist() == [0, 2]


@needs_host
def test_what_is_skipped_has_no_say():
    x, nan = np.array([1, np.nan, 3, 5]), np.nan
    assert sel.nanmedian(x, weights=[1, nan, 1, 3]) == 5
    assert sel.nanmedian(x, weights=[1, 1, 2, -1], where=[True, True, True, False]) == 3
    assert sel.median(x, weights=[1, 0, 1, 0]) == 2
    for weights in ([1, 1, 1, 1], [0, 0, 0, 0]):
        assert np.isnan(sel.median(x, weights=weights))


@pytest.mark.parametrize("shape", [(3,), (70, 9), (2, 3000), (300_000,)])
@pytest.mark.parametrize(
    "bad", [np.float32(-3e-17), np.float32(np.nan), np.float16(np.inf), np.int8(-2)], ids=str
)
def test_the_host_refuses_a_bad_weight_and_a_device_empties_its_slice(library, shape, bad):
    x, weights = patterns.make("random", shape), np.ones(shape, bad.dtype)
    weights.flat[-1] = bad
    out = library.put(np.full(shape[:-1], 7, np.float32))
    call = functools.partial(sel.median, library.put(x), -1, weights=library.put(weights), out=out)
    if is_on_host(library):
        with pytest.raises(ValueError, match=f"median: weights must be .* but has {bad:g}$"):
            call()
        assert np.all(library.get(out) == 7)
    else:
        expected = np.array(np.median(x, -1))
        expected.flat[-1] = np.nan
        np.testing.assert_allclose(library.get(call()), expected, 1e-6)


def test_tiny_weights_do_not_outvote_the_real_ones(device):
    rows, columns = np.ogrid[:3000, :3000]
    weights = (((rows - 1500.3) ** 2 + (columns - 1500.3) ** 2) ** -2).astype(np.float32)
    x = device.put(np.broadcast_to(columns, weights.shape).astype(np.int16))
    got = sel.quantile(x, [0.005, 0.5, 0.995], weights=device.put(weights), method="inverted_cdf")
    assert device.get(got).tolist() == [1498, 1500, 1502]


@pytest.mark.huge
def test_one_weight_outvotes_a_hundred_million_tiny_ones(device):
    weights = np.full(10**8, 1e-30, np.float32)
    weights[-1] = 1
    x = device.put(np.arange(weights.size, dtype=np.int32))
    assert device.get(sel.median(x, weights=device.put(weights), method="lower")) == 10**8 - 1


@needs_host
def test_times():
    x = np.array(["2020-01-01", "NaT", "2020-01-05", "2020-01-31"], "datetime64[D]")
    assert sel.nanmedian(x, weights=[1, 5, 1, 2]) == np.datetime64("2020-01-18")
    assert np.isnat(sel.nanmedian(x, weights=[0, 5, 0, 0]))


@needs_host
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (
            {"method": "linear"},
            ValueError,
            "with weights, method must be one of 'inverted_cdf', 'averaged_inverted_cdf'",
        ),
        (
            {"weights": np.ones(3)},
            ValueError,
            r"shape of the reduced axes, \(2,\), or have the rank of x",
        ),
        ({"weights": np.ones((2, 2))}, ValueError, r"but has shape \(2, 2\)"),
        ({"weights": np.ones(2, complex)}, TypeError, "weights must hold real numbers"),
    ],
)
def test_errors(options, error, message):
    options = {"method": "inverted_cdf", "weights": np.ones(2), **options}
    with pytest.raises(error, match=message):
        sel.percentile(np.zeros((2, 3)), 50, 0, **options)
