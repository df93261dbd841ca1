"""Masks, weights and robust statistics: each way, forced, at every key width.

The kernels run on the CPU queue too.
"""

import bisect
import itertools
from fractions import Fraction

import numpy as np
import oracle
import patterns
import pytest
from slice_cases import WAYS, inputs, ways
from stack_support import StackCheck
from support import GPU, WIDTHS, assert_same, held_by, pick

import array_select as sel
from array_select._engine.overrides import override

WEIGHT_DTYPES = ["float32", "int64", "uint8", "float64", "float16", "bool", "int16", "bfloat16"]


def numbers_of(device, width):
    return [d for d in held_by(device, WIDTHS[width]) if not patterns.is_time(np.dtype(d))]


@ways
def test_where(device, way, width):
    for check, rng in inputs(device, way, width, 0):
        check.quantile(None, pick(rng, "linear", "lower", "higher"))
        check.quantile(pick(rng, 0.3, [1, 0.77]), pick(rng, *oracle.METHODS))
        check.extreme(pick(rng, True, False))


@ways
def test_weights(device, way, width):
    for check, rng in inputs(device, way, width, 2):
        shape, dtype = check.x.shape, np.dtype(pick(rng, *held_by(device, WEIGHT_DTYPES)))
        along = tuple(n if a == check.axis else 1 for a, n in enumerate(shape))
        repeats = rng.integers(0, 2 if dtype.kind == "b" else 5, pick(rng, shape, shape, along))
        if dtype.kind not in "bu" and rng.random() < 0.3:
            repeats.flat[rng.integers(repeats.size)] = -1
        weights = repeats.astype(dtype)
        if patterns.is_float(dtype):
            bad = pick(rng, -1.0, np.nan, np.inf)
            weights = np.where(repeats < 0, bad, repeats * 2.0 ** rng.integers(-22, 8)).astype(
                dtype
            )
        skips = pick(rng, True, False)
        check = check if skips else StackCheck(device, check.x, check.axis)
        check.quantile(None, pick(rng, "linear", "lower", "higher"), weights, repeats, skips)
        method = pick(rng, "inverted_cdf", "averaged_inverted_cdf")
        check.quantile(pick(rng, 0.3, [0, 1]), method, weights, repeats, skips)


def forced(device, way):
    facts, tuning, _ = WAYS[way]
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    return override(None, facts, **tuning)


def weighted(device, x, weights, q, method):
    """Of one slice, given as enough rows for the host's lanes to take it."""
    rows, weights = device.put(np.tile(x, (2, 1))), device.put(weights)
    first, second = device.get(sel.quantile(rows, q, 1, weights=weights, method=method)).T
    assert_same(first, second)
    return first


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_light_weights_are_summed_as_precisely_as_in_float64(device, way, dtype):
    """Two heavy elements balance each other, so the light ones between them decide.

    At the scale of the largest weight alone, each of those would be rounded up to several times
    its size, and the quantiles would all lie at the middle.
    """
    if not device.holds(dtype):
        pytest.skip("the device has no float64")
    n, rng = 2048, np.random.default_rng(0)
    weights = np.concatenate([[2**60], np.repeat([200, 16, 16, 16], n // 4)[1:-1], [2**60]])
    weights = weights.astype(dtype) if dtype == "int64" else (weights * 2.0**-70).astype(dtype)
    up_to = list(itertools.accumulate(map(Fraction, weights.tolist())))
    order, q = rng.permutation(n), [0.5 + steps * 2.0**-47 for steps in (-3, -1, 0, 1, 3)]
    with forced(device, way):
        found = weighted(device, order.astype("f4"), weights[order], q, "inverted_cdf")
    for p, place in zip(q, found.astype(int), strict=True):
        exact = bisect.bisect_left(up_to, Fraction(p) * up_to[-1])
        assert abs(up_to[place] - up_to[exact]) <= up_to[-1] * Fraction(1, 2**51)


@pytest.mark.parametrize("way", WAYS)
def test_equal_weights_have_a_step_at_a_decimal_q(device, way):
    """Also where some weights that are far too light to count lie just at that step."""
    if not device.holds("float64"):
        pytest.skip("the device has no float64")
    x, q = np.float32(4.0 ** np.arange(10)), np.arange(1, 10) / 10
    light = np.float32([17, 18, 63, 1025, 4000])  # about the steps at 0.3 and 0.6
    for values, steps in ((x, np.arange(9)), (np.concatenate([x, light]), np.array([2, 5]))):
        weights = np.where(np.arange(values.size) < 10, 0.1, 1e-40)
        with forced(device, way):
            assert_same(weighted(device, values, weights, q[steps], "inverted_cdf"), x[steps])
            between = weighted(device, values, weights, q[steps], "averaged_inverted_cdf")
        assert_same(between, (x[steps] + x[steps + 1]) / 2)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("signs", [[0.0], [0.0, -0.0]], ids=["plain zeros", "both zeros"])
def test_many_picks_among_zeros(device, way, signs):
    rng, q = np.random.default_rng(0), np.linspace(0, 1, 13)
    for check, _ in itertools.islice(inputs(device, way, 32, 0, ["float32"]), 1, 3):
        shape, axis = check.x.shape, check.axis
        x = np.where(rng.random(shape) < 0.7, rng.choice(signs, shape), rng.normal(size=shape))
        check = StackCheck(device, x.astype(np.float32), axis, where=rng.random(shape) < 0.8)
        check.quantile(q, "lower")
        labels = rng.integers(0, 2, [n if a == axis else 1 for a, n in enumerate(shape)])
        check.group_quantile(labels, q, 2, "nearest")
        repeats = rng.integers(0, 3, shape)
        check.quantile(q, "inverted_cdf", repeats, repeats)


@pytest.mark.parametrize("way", [way for way in WAYS if "lanes" not in way])
def test_clipping_without_an_axis_only_tightens(device, way):
    x = np.float32([12, 17, 18, 20, 20, 22] * 12)
    with forced(device, way):
        flat, along = (
            sel.sigma_clipped_stats(device.put(x), axis, stdfunc="mad_std") for axis in (None, 0)
        )
    assert device.get(flat.count) == 60 and device.get(flat.lower) > 12
    assert device.get(flat.mean) == pytest.approx(19.4)
    assert device.get(along.count) == 72


@pytest.mark.parametrize("pattern", ["random", "sorted", "two_valued", "special"])
@pytest.mark.parametrize("percent", [2, 100])
def test_later_passes_read_the_survivors_that_fit(device, pattern, percent):
    """In sorted data, they overflow the lists of some parts alone."""
    rng = np.random.default_rng(0)
    x = patterns.make(pattern, (2, 20001), "float32")
    repeats = rng.integers(0, 4, x.shape)
    facts = GPU._replace(compute_units=8)
    with override(None, facts, shared_slice_part=2048, survivors_percent=percent):
        check = StackCheck(device, x, 1, None, rng.random(x.shape) < 0.8)
        check.quantile(None, "lower", repeats.astype(np.float32), repeats)
        check.quantile([0.2, 0.9], "linear")


@ways
def test_robust_statistics(device, way, width):
    for check, rng in inputs(device, way, width, width // 16, numbers_of(device, width)):
        check.median_abs_deviation()
        check.sigma_clipped_stats(
            sigma_lower=pick(rng, 3.0, 1.3),
            sigma_upper=pick(rng, 3.0, 1.7, 0.2),
            maxiters=pick(rng, 1, 3, None),
            cenfunc=pick(rng, "median", "mean"),
            stdfunc=pick(rng, "std", "mad_std"),
        )


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("stdfunc", ["std", "mad_std"])
def test_clipping_takes_the_same_rounds_as_the_oracle(device, way, stdfunc):
    """The outliers lie on many scales, so each round finds more of them."""
    for check, rng in itertools.islice(inputs(device, way, 32, 0, ["float32"]), 1, 4):
        x = rng.normal(30000, 2, check.x.shape) + (
            rng.random(check.x.shape) < 0.2
        ) * 10 ** rng.uniform(0, 6, check.x.shape)
        check = StackCheck(device, x.astype(np.float32), check.axis)
        for maxiters in (2, None):
            assert (
                check.sigma_clipped_stats(maxiters=maxiters, stdfunc=stdfunc, sigma_upper=2.0) > 0
            )
