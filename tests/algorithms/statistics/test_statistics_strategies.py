"""Masks, weights, groups, ranks and robust statistics: each way, forced, at every key width.

The kernels run on the CPU queue too.
"""

import bisect
import itertools
from fractions import Fraction

import numpy as np
import oracle
import patterns
import pytest
import stack_oracle
from stack_support import StackCheck
from strategy_cases import THREADS
from support import GPU, WIDTHS, assert_same, held_by

import array_select as sel
from array_select._check.cases import SHARED
from array_select._engine.overrides import override

NO_LANES = {"host_lanes_rows": 10**9}
NO_SORT = {**NO_LANES, "host_summary_sort_length": 0}
GIANT = {"summary_length": 8, "summary_part": 16, "summary_giants": 4, "summary_rounds": 2}
QUEUES = {"host_open_groups": 0}

# name: device facts, tuning, and shapes as (rows, length)
WAYS = {
    "on chip": (
        GPU,
        {},
        [(70, 1), (9, 5), (70, 16), (33, 17), (9, 33), (5, 130), (2, 500), (1, 2048)],
    ),
    "a group's passes": (GPU, {"summary_length": 8}, [(3, 9), (2, 300), (1, 2500)]),
    "shared passes": (GPU, GIANT, [(2, 70), (1, 2500)]),
    "host, in lanes": (
        THREADS,
        {**SHARED, "host_lanes_rows": 1},
        [(70, 1), (130, 5), (64, 16), (70, 33), (3, 130)],
    ),
    "host, sorted": (
        THREADS,
        {**SHARED, **NO_LANES},
        [(3, 1), (9, 2), (9, 33), (5, 130), (30, 1100)],
    ),
    "host, a thread's passes": (THREADS, NO_SORT, [(3, 1), (9, 33), (2, 300), (1, 2500)]),
    "host, shared passes": (
        THREADS,
        {**SHARED, **NO_SORT, **QUEUES},
        [(2, 70), (1, 2500), (2, 5000)],
    ),
}
WEIGHT_DTYPES = ["float32", "int64", "uint8", "float64", "float16", "bool", "int16", "bfloat16"]


def pick(rng, *options):
    return options[rng.integers(len(options))]


def inputs(device, way, width, seed, dtypes=None):
    """Yields each shape as rows or as columns, through the patterns, dtypes and kinds of mask."""
    facts, tuning, shapes = WAYS[way]
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    if "passes" in way and not (facts.is_cpu or device.is_gpu) and width != 32:
        pytest.skip("a CPU compiles these slowly; test_check.py has 64 bits too")
    rng = np.random.default_rng([width, seed, list(WAYS).index(way)])
    dtypes = dtypes or held_by(device, WIDTHS[width])
    # A device without float64 has kernels of its own for integers.
    has_float64 = width == 64 or seed % 2 == 0
    repeats = 3 if facts.is_cpu or device.is_gpu else 1
    with override(None, facts._replace(has_float64=has_float64), **tuning):
        for rows, length in shapes * repeats:
            axis = pick(rng, 0, 1)
            shape = (rows, length) if axis else (length, rows)
            pattern = pick(rng, *patterns.PATTERNS, "special", "two_valued", "small_range")
            x = patterns.make(pattern, shape, pick(rng, *dtypes), seed=length + seed)
            where = rng.random(pick(rng, shape, shape, (shape[0], 1), (1, shape[1]))) < pick(
                rng, 0.1, 0.7, 1
            )
            nodata = pick(rng, None, oracle.first_as_nodata(x))
            yield StackCheck(device, x, axis, nodata, where), rng


def ways(test):
    return pytest.mark.parametrize("way", WAYS)(pytest.mark.parametrize("width", WIDTHS)(test))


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


@ways
def test_groups(device, way, width):
    for check, rng in inputs(device, way, width, 4):
        shape = tuple(n if a == check.axis else 1 for a, n in enumerate(check.x.shape))
        # One group has most of the elements, and one has none.
        labels = rng.choice([-1, 0, 1, 3, 4, 5], shape, p=[0.03, 0.02, 0.7, 0.2, 0.02, 0.03])
        labels = labels.astype(pick(rng, "int8", "int16", "int32", "int64"))
        groups = pick(rng, 2, 5)
        check.group_quantile(
            labels, pick(rng, 0.5, [0.1, 1]), groups, pick(rng, "linear", "nearest")
        )


@pytest.mark.parametrize("dtype", ["int16", "float32", "int64"])
def test_more_groups_than_a_tile_has_seats(device, dtype):
    """int64 keeps its turns from the count. int16 takes them as it moves, and so do the indices
    that stand in for a picked float."""
    rng = np.random.default_rng(0)
    x, groups = patterns.make("random", (20001,), dtype), 2500
    labels = rng.integers(-5, groups + 5, x.size)
    if dtype == "float32":  # these three are long enough to be searched for
        labels[: x.size // 2] = rng.choice([0, 1057, groups - 1], x.size // 2)
    labels[-groups:] = np.arange(groups)
    labels = rng.permutation(labels)
    with override(None, GPU):
        got = sel.group_quantile(
            device.put(x), device.put(labels), 0.5, groups=groups, method="lower"
        )
    members = (np.sort(x[labels == group]) for group in range(groups))
    assert_same(device.get(got), np.array([own[(own.size - 1) // 2] for own in members]))


@pytest.mark.parametrize("pattern", ["random", "sorted", "two_valued", "special"])
@pytest.mark.parametrize("percent", [2, 100])
def test_later_passes_read_the_survivors_that_fit(device, pattern, percent):
    """In sorted data, they overflow the lists of some parts alone."""
    rng = np.random.default_rng(0)
    x = patterns.make(pattern, (2, 20001), "float32")
    repeats = rng.integers(0, 4, x.shape)
    facts = GPU._replace(compute_units=8)
    with override(None, facts, summary_part=2048, survivors_percent=percent):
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


def check_ranks(device, facts, width):
    rng = np.random.default_rng(width)
    shapes = [(70, 1), (130, 7), (3, 64), (9, 65), (2, 700)]
    methods = ("average", "min", "max", "dense", "ordinal")
    real = np.float64 if "float64" not in device.lacks and width != 16 else np.float32
    with override(
        None, facts._replace(has_float64=real is np.float64), **SHARED, host_rank_chunk=24
    ):
        for (rows, length), method in itertools.product(shapes, methods):
            axis, policy = pick(rng, 0, 1), pick(rng, "omit", "omit", "propagate")
            pattern = pick(
                rng, "random", "special", "two_valued", "small_range", "some_nan", "equal"
            )
            dtype = np.dtype(pick(rng, *held_by(device, WIDTHS[width])))
            x = patterns.make(pattern, (rows, length) if axis else (length, rows), dtype, length)
            is_whole = dtype.kind in "biu" and method != "average"
            expected = stack_oracle.rankdata(x, method, axis, policy).astype(
                np.int64 if is_whole else real
            )
            got = sel.rankdata(device.put(x), method, axis=axis, nan_policy=policy)
            assert_same(device.get(got), expected, f"{dtype}{x.shape}, {method}, {policy}")


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("facts", [GPU, THREADS], ids=["kernels", "host"])
def test_ranks(device, facts, width):
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    check_ranks(device, facts, width)


@pytest.mark.parametrize("facts", [GPU, THREADS], ids=["kernels", "host"])
@pytest.mark.parametrize(
    "dtypes",
    [
        "int32,float32",
        "bool,int8,float16",
        "int16,float32,int32",
        "int64,uint8,complex64,int8,int8",
    ],
)
def test_lexsort(device, facts, dtypes):
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    rng = np.random.default_rng(len(dtypes))
    for shape, axis in (((300,), 0), ((40, 3), 0), ((3, 40), -1)):
        keys = [
            patterns.make("special", shape, dtype, seed)
            for seed, dtype in enumerate(dtypes.split(","))
        ]
        keys[-1] = np.resize(keys[-1].ravel()[:3], shape)  # so that every key has a say
        flags = (rng.random(len(keys)) < 0.5).tolist()
        with override(None, facts, **SHARED):
            got = sel.lexsort([device.put(key) for key in keys], axis, descending=flags)
        assert_same(device.get(got), stack_oracle.lexsort(keys, axis, flags))


@pytest.mark.parametrize("width", WIDTHS)
def test_ranks_with_every_instruction_set(device, instruction_set, width):
    if device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    check_ranks(device, THREADS, width)
