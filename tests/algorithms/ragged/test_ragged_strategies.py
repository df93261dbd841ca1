"""Each way to take a ragged row, forced, at every key width. Kernels also run on the CPU queue."""

import itertools

import numpy as np
import oracle
import patterns
import pytest
import ragged_oracle
from ragged_oracle import RaggedCheck, offsets_of
from strategy_cases import THREADS
from support import GPU, INSTRUCTION_SETS, WIDTHS, assert_same, held_by, needs_host, pick

import array_select as sel
from array_select._check.cases import SHARED
from array_select._engine.overrides import override

WAYS = {
    "ragged": (GPU, {}),
    "ragged, in small shares": (GPU, {"ragged_share": 40, "ragged_short_length": 20}),
    "host_ragged": (THREADS, {}),
    "host_ragged, shared": (
        THREADS,
        {**SHARED, "host_ragged_lanes_length": 20, "host_bracket_length": 600},
    ),
}
KINDS = ("special", "random", "some_nan", "two_valued", "reversed", "mostly_nan", "skewed")


def around(*lengths):
    return [length + step for length in lengths for step in (-1, 0, 1)]


def drawn_lengths(rng, device):
    """Both policies' limits, and those of the host's classes, are among these."""
    yield rng.integers(0, 5, 300)
    yield rng.integers(0, 70, 100) * rng.integers(0, 2, 100)
    yield rng.permutation(around(1, 4, 8, 16, 20, 24, 32, 48, 64, 128, 256, 512))
    yield np.array([600, 700, 0, 3, 0, 900, *[0] * 70, 9])
    tiles = around(2048, 4096, 8192, 16384) if device.is_gpu else around(pick(rng, 2048, 4096))
    yield rng.permutation(
        [*tiles, 5, 0, pick(rng, 20_000, 41_000, 70_000) if device.is_gpu else 17_000]
    )


def checks(device, way, width, seed):
    facts, tuning = WAYS[way]
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    if way == "ragged, in small shares" and not device.is_gpu and width != 32:
        pytest.skip("a CPU runs kernels slowly, and the shares do not depend on the width")
    rng = np.random.default_rng([width, seed, list(WAYS).index(way)])
    kinds = itertools.cycle(np.roll(KINDS, rng.integers(len(KINDS))))
    with override(None, facts._replace(has_float64=width == 64 or seed % 2 == 0), **tuning):
        for lengths, is_special in itertools.product(drawn_lengths(rng, device), (True, False)):
            dtypes = held_by(device, WIDTHS[width])
            offsets = offsets_of(lengths, pick(rng, 0, 45), pick(rng, "int32", "int64", "uint32"))
            size, dtype = (
                int(offsets[-1]) + pick(rng, 0, 70),
                dtypes[0] if is_special else pick(rng, *dtypes),
            )
            x = patterns.make("special" if is_special else next(kinds), (2 * size,), dtype, seed)
            step = pick(rng, 1, 1, 2)
            taken = slice(0, size * step, step)
            yield RaggedCheck(device, x[taken], offsets, device.put(x)[taken]), rng


def ways(test):
    return pytest.mark.parametrize("way", WAYS)(pytest.mark.parametrize("width", WIDTHS)(test))


@ways
def test_sorts(device, way, width):
    for check, rng in checks(device, way, width, 0):
        steps = sel.explain(sel.ragged.sort, *check.arrays).steps
        assert {strategy for _, strategy in steps} == {way.partition(",")[0]}
        check.sorts(
            pick(rng, "int32", "int64"),
            descending=pick(rng, False, True),
            nan_position=pick(rng, "last", "first"),
        )


@ways
def test_top_k(device, way, width):
    for check, rng in checks(device, way, width, 1):
        large = (1500, 5000, 9000) if check.x.size > 9000 else (33, 100, 800)
        for k in (pick(rng, 1, 5, 16), pick(rng, *large)):
            check.top_k(
                k,
                pick(rng, "int32", "int64"),
                mode=pick(rng, "largest", "smallest"),
                nan_position=pick(rng, "last", "first"),
            )


@ways
def test_quantiles(device, way, width):
    for check, rng in checks(device, way, width, 2 + (width == 16)):
        nodata = pick(rng, None, oracle.first_as_nodata(check.x))
        check.quantile(pick(rng, 0.5, [0.1, 1]), pick(rng, "linear", "hazen"), nodata)
        many = np.linspace(0, 1, 11).tolist()
        check.quantile(pick(rng, 0.5, many), pick(rng, "lower", "nearest"), nodata)


@pytest.mark.parametrize("way", ["ragged"])
@pytest.mark.parametrize("width", WIDTHS)
def test_many_quantiles_are_read_off_a_sort(device, way, width):
    offsets, q = offsets_of([0, 9000, 3, 70, 0], 2), np.linspace(0, 1, 19).tolist()
    x = patterns.make("special", (9075,), held_by(device, WIDTHS[width])[0])
    for dtype, has_float64 in ((x.dtype, False), (f"u{width // 8}", True)):
        check = RaggedCheck(device, x.view(dtype), offsets)
        with override(None, GPU._replace(has_float64=has_float64)):
            steps = sel.explain(
                sel.ragged.quantile, *check.arrays, q, method="lower", nodata=1
            ).steps
            assert steps[1:] == (("ragged_sort", "ragged"), ("quantiles", "ragged"))
            check.quantile(q, "lower", 1)
            if has_float64 or width < 64:
                check.quantile(q, "linear")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("k", [2, 700])
def test_top_k_of_groups(device, way, k):
    """The rows come through an order, and ties still go to the lower index."""
    facts, tuning = WAYS[way]
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    rng = np.random.default_rng(k)
    x = patterns.make("special", (24_000,))
    labels = (300 * rng.random(x.size) ** 9).astype(np.int16) - rng.integers(0, 20, x.size) // 19
    with override(None, facts, **tuning):
        got = sel.group_top_k(device.put(x), device.put(labels), k, groups=290)
    groups = [np.flatnonzero(labels == group) for group in range(290)]
    for ours, expected in zip(got, ragged_oracle.top_k(x, groups, k), strict=True):
        assert_same(device.get(ours), expected)


def bad_offsets(size):
    """Some fall only where two tiles of the check meet."""
    good = np.linspace(0, size, 5000).astype(np.int64)
    for place, value in [(0, -1), (0, size), (17, -5), (1024, 0), (2048, 0), (4999, size + 1)]:
        yield np.concatenate([good[:place], [value], good[place + 1 :]])
    yield good[::-1].copy()
    yield np.array([0, 2**40, 5])
    yield np.array([0, -128], np.int8)
    yield np.array([3, 2**63], np.uint64)


@pytest.mark.parametrize("way", ["ragged"])
def test_bad_offsets_make_every_row_empty_on_a_device(device, way):
    x = patterns.make("random", (9000,))
    with override(None, GPU):
        for offsets in bad_offsets(x.size):
            check = RaggedCheck(device, x, np.zeros(offsets.size, np.int64))
            check.arrays = device.put(x), device.put(offsets)
            check.sorts()
            check.top_k(3)
            assert np.isnan(device.get(sel.ragged.median(*check.arrays))).all()


def test_bad_offsets_make_every_row_empty_on_a_queue(usm):
    x = patterns.make("random", (9000,))
    for offsets in bad_offsets(x.size):
        assert_same(usm.get(sel.ragged.sort(usm.put(x), usm.put(offsets))), x)


@needs_host
def test_bad_offsets_are_refused_on_the_host():
    for offsets in bad_offsets(9000):
        with pytest.raises(ValueError, match=r"ragged.sort: offsets must .* offsets\[\d+\] is"):
            sel.ragged.sort(np.zeros(9000), offsets)


@pytest.mark.skipif(not INSTRUCTION_SETS, reason="no host back end")
@pytest.mark.parametrize("width", WIDTHS)
def test_each_instruction_set(instruction_set, device, width):
    for check, _ in itertools.islice(checks(device, "host_ragged", width, 4), 0, 6, 2):
        check.sorts()
        check.top_k(5)
        check.quantile(0.5, "linear")


@pytest.mark.parametrize("lengths", ["a half in one", "mostly empty", "pareto"])
def test_large(device, lengths):
    """One sort by the row's number and the value gives the order of all rows."""
    rng = np.random.default_rng(0)
    size = 2**22 if device.is_gpu else 2**20
    cuts = {
        "a half in one": rng.integers(size // 2, size, 20_000),
        "mostly empty": rng.integers(0, 50, 10**6) * (size // 50),
        "pareto": np.cumsum(rng.pareto(1.1, 10**5).astype(np.int64)).clip(0, size),
    }[lengths]
    offsets = np.sort(np.concatenate([[0, size], cuts]))
    x, counts = patterns.make("random", (size,)).round(3), np.diff(offsets)
    order = np.lexsort([x, np.repeat(np.arange(counts.size), counts)])
    arrays = device.put(x), device.put(offsets)
    assert_same(device.get(sel.ragged.argsort(*arrays)), order)
    assert_same(device.get(sel.ragged.sort(*arrays)), x[order])
    places = (offsets[:-1, None] + np.arange(2)).clip(0, size - 1)
    first = np.where(np.arange(2) < counts[:, None], order[places], -1)
    assert_same(device.get(sel.ragged.top_k(*arrays, 2, mode="smallest").indices), first)
    middles = x[order][(offsets[:-1] + (counts - 1) // 2).clip(0, size - 1)]
    medians = np.where(counts > 0, middles, np.float32(np.nan))
    assert_same(device.get(sel.ragged.median(*arrays, method="lower")), medians)
