"""Every strategy, at every key width, on every kind of layout, against the oracle.

Each seed draws the sizes, strides, dtype, data and options anew for every such cell. Two variables
of the environment widen the run:

    FUZZ_SEEDS=1-20                # one seed, or a range; 0 by default
    FUZZ_LIBRARIES=torch:cpu,usm   # in place of one for each device
"""

import contextlib
import os
import shlex
import traceback
import zlib

import layouts
import numpy as np
import oracle
import patterns
import pytest
import strided
from layouts import between, pick
from strategy_cases import CASES, THREADS, longest
from support import DEVICES, GPU, LIBRARIES, WIDTHS, Check, assert_same, groups_may_wait, held_by

import array_select as sel
from array_select._check.cases import EXTREMES, QUANTILES, SELECTS, SHARED, SORTS, TOP_KS, serves
from array_select._engine.overrides import override

_first, _, _last = os.environ.get("FUZZ_SEEDS", "0").partition("-")
SEEDS = range(int(_first), int(_last or _first) + 1)
assert SEEDS, "FUZZ_SEEDS is an empty range"

if _names := os.environ.get("FUZZ_LIBRARIES"):
    FUZZED = [one for one in LIBRARIES if {one.name, one.family} & set(_names.split(","))]
    assert FUZZED, f"FUZZ_LIBRARIES names none of {[one.name for one in LIBRARIES]}"
else:  # on CUDA, only CuPy has negative strides
    FUZZED = [one for one in LIBRARIES if one in DEVICES or one.family == "cupy"]

# Ranges of row lengths. The first reaches the strategy's main path, with several full tiles and a
# partial one. Seed 0 keeps to it; the others take it for half of their trials.
LENGTHS = {
    "network": [(17, 32), (1, 8), (9, 16)],
    "short_list": [(33, 100), (2, 32), (101, 300)],
    "bitonic": [(65, 100), (2, 64), (101, 1024)],
    "team": [(2049, 4096), (2, 64), (65, 600), (601, 2048)],
    "buckets": [(4097, 6000), (2, 64), (65, 600), (601, 4096)],
    "merge": [(2049, 4096), (2, 64), (65, 600), (601, 2048)],
    "tournament": [(12289, 16383), (2, 600), (601, 12288)],
    "threshold": [(16385, 20000), (2, 600), (601, 16384)],
    "radix_select": [(12289, 16383), (2, 600), (601, 12288)],
    "bracket": [(24577, 27000), (32, 600), (601, 24576)],
    "multi_select": [(12289, 16383), (2, 600), (601, 12288)],
    "sample_sort": [(24577, 27000), (2, 600), (601, 24576)],
    "radix_sort": [(23041, 26000), (2, 600), (601, 23040)],
    "reduce": [(12289, 16383), (2, 64), (65, 600), (601, 12288)],
    "host_lanes": [(33, 64), (2, 32), (65, 600), (601, 2048)],
    "host_buckets": [(65, 100), (2, 64), (101, 600), (601, 5000)],
    "host_quickselect": [(4097, 9000), (2, 600), (601, 4096)],
    "host_bracket": [(16385, 20000), (32, 600), (601, 16384)],
    "host_top_k": [(4097, 9000), (2, 600), (601, 4096)],
    "host_adaptive_sort": [(4097, 9000), (2, 600), (9001, 30000)],
    "host_reduce": [(4097, 9000), (2, 64), (65, 600), (601, 4096)],
}
# For the calls of several steps: too long to sort on chip.
COMPOSITE_LENGTHS = [(7681, 9000), (1025, 4096)]

fuzzed = pytest.mark.parametrize("library", FUZZED, ids=str)
widths = pytest.mark.parametrize("width", WIDTHS)
kinds = pytest.mark.parametrize("kind", layouts.NEAR + layouts.FAR, ids=lambda kind: kind.__name__)


class Trial:
    """One array, drawn at random. `x` is its twin in NumPy."""

    def __init__(self, library, kind, far, rng, dtype, lengths, pattern):
        self.library, self.kind, self.rng = library, kind, rng
        # More short rows than a group or a tile of lanes takes, and more than one long row.
        most = lengths[1]
        rows = between(rng, *(130, 170) if most <= 100 else (3, 40) if most <= 600 else (2, 3))
        self.layout = layouts.draw(kind, rng, rows, lengths, strided.room(library, far, dtype))
        self.length = self.layout.length
        x = patterns.make(pattern, self.layout.shape, dtype, between(rng, 0, 2**31))
        if far:
            far.write(self.layout, x)
            self.memory, self.x = far, x
        else:
            self.memory, self.x = strided.near(library, self.layout, x, rng)
        self.array = self.memory.view(self.layout, dtype)

    def whole(self, strategy):
        """A Check and its axis, for the functions that take several axes."""
        return Check(self.library, self.x, self.array, strategy), self.layout.axes

    def last_row(self, strategy):
        axes, row = self.layout.axes, self.memory.view(self.layout.last_row(), self.x.dtype)
        index = tuple(slice(None) if a in axes else -1 for a in range(self.x.ndim))
        return Check(self.library, self.x[index], row, strategy)

    def rows(self, strategy):
        """The same for the other functions, which reach a row of several axes by flattening it."""
        check, axes = self.whole(strategy)
        return (check, axes[0]) if len(axes) == 1 else (self.last_row(strategy), None)

    def pick(self, *options):
        return pick(self.rng, *options)

    def ordering(self):
        return {"descending": self.pick(False, True), "nan_position": self.pick("last", "first")}

    def index_dtype(self):
        return {"index_dtype": self.pick("int32", "int64")}

    def some_values(self, count):
        """Half of them are in `x`."""
        absent = patterns.make("special", (count // 2,), self.x.dtype, between(self.rng, 0, 2**31))
        return np.concatenate([self.rng.choice(self.x.ravel(), count - count // 2), absent])


@pytest.fixture(scope="module", autouse=True)
def _release_the_sparse_mapping():
    yield
    strided.sparse_mapping.cache_clear()


@pytest.fixture
def fuzz(request, library, kind):
    """Runs `test` on a Trial for each seed. The first that fails is reported with its seed."""
    if kind is layouts.negative and library.family == "torch":
        pytest.skip("torch has no negative strides")

    def attempt(test, seed, far, dtypes, ranges, pattern):
        rng = np.random.default_rng([seed, zlib.crc32(request.node.name.encode())])
        dtype = np.dtype(pick(rng, *dtypes))
        lengths = pick(rng, *ranges) if seed and pick(rng, False, True) else ranges[0]
        # Where few values differ, few misplaced reads would show.
        pattern = pattern or pick(rng, "random", "bits", pick(rng, *patterns.PATTERNS))
        trial = Trial(library, kind, far, rng, dtype, lengths, pattern)
        command = f"FUZZ_SEEDS={seed} FUZZ_LIBRARIES={library} pytest "
        node = f"{request.path}::{request.node.name}"
        story = f"{pattern} {dtype}, {trial.layout}\n{command}{shlex.quote(node)}"
        print(story, flush=True)  # with -s, this is the last word before a crash
        try:
            test(trial)
        except (Exception, pytest.fail.Exception):
            return f"{traceback.format_exc()}\n{story}"
        return None

    def run(test, dtypes, ranges, pattern=None):
        lacks = ("bfloat16",) if library.family == "cupy" else ()
        dtypes = [dtype for dtype in held_by(library, dtypes) if dtype not in lacks]
        if not dtypes:
            pytest.skip("the device lacks this dtype")
        is_far, itemsize = kind in layouts.FAR, np.dtype(dtypes[0]).itemsize
        with strided.far(library, itemsize) if is_far else contextlib.nullcontext() as far:
            for seed in SEEDS:
                # As text, since a traceback would have pytest print arrays whose memory is gone.
                if failure := attempt(test, seed, far, dtypes, ranges, pattern):
                    pytest.fail(failure, pytrace=False)

    return run


def planned_for(library, facts, strategy=None, **tuning):
    if facts.is_cpu and library.is_gpu:
        pytest.skip("a plan for CPU queues")
    if facts.groups_progress and not groups_may_wait(library):
        pytest.skip("this device's groups may not wait for each other")
    return override(strategy, facts, **tuning)


# The operations that have strategies of their own. Each asserts that `strategy` is taken.


def has_indices(trial, strategy):
    return strategy != "host_lanes" or trial.x.itemsize < 8 or trial.length <= 64


def sort(trial, strategy):
    check, axis = trial.rows(strategy)
    check.sort(axis=axis, **trial.ordering())
    if has_indices(trial, strategy):
        check.argsort(axis=axis, **trial.ordering(), **trial.index_dtype())
        check.sort_with_indices(axis=axis, **trial.ordering())


def top_k(trial, strategy):
    if not has_indices(trial, strategy):
        return
    # A tournament gives way to another strategy on a row of several strides.
    gives_way = strategy == "tournament" and len(trial.layout.axes) > 1
    check, axis = trial.rows(None if gives_way else strategy)
    most = {"short_list": 8, "tournament": 256, "threshold": 1024}.get(strategy, trial.length)
    check.top_k(
        between(trial.rng, 1, min(trial.pick(8, 200, 200, most), most, trial.length)),
        axis=axis,
        mode=trial.pick("largest", "smallest"),
        sorted=trial.pick(True, True, False),
        nan_position=trial.pick("last", "first"),
        **trial.index_dtype(),
    )


def kthvalue(trial, strategy):
    check, axis = trial.rows(strategy)
    k = between(trial.rng, 1, min(trial.length, 8) if strategy == "short_list" else trial.length)
    check.kthvalue(trial.pick(k, trial.length + 1 - k), axis=axis, **trial.index_dtype())


def statistics(trial, strategy):
    check, axes = trial.whole(strategy)
    nodata = trial.pick(None, oracle.first_as_nodata(trial.x))
    if trial.pick(False, True):
        method = trial.pick("lower", "higher")
        check.nanmedian(axis=axes, method=method, return_indices=True, nodata=nodata)
    else:
        q, method = trial.rng.random(trial.pick(1, 2)).tolist(), trial.pick(*oracle.METHODS)
        trial.pick(check.quantile, check.nanquantile)(q, axis=axes, method=method)


def quantiles(trial, strategy):
    check, axes = trial.whole(strategy)
    q = trial.rng.random(trial.pick(2, 40)).tolist()
    check.nanquantile(q, axis=axes, nodata=trial.pick(None, oracle.first_as_nodata(trial.x)))


def extremes(trial, strategy):
    check, axis = trial.rows(strategy)
    check.extremes(axis)


SERVED_BY = {
    sort: SORTS,
    top_k: TOP_KS,
    kthvalue: (*SELECTS, "short_list"),
    statistics: SELECTS,
    quantiles: QUANTILES,
    extremes: EXTREMES,
}


@kinds
@widths
@pytest.mark.parametrize("name", CASES)
@fuzzed
def test_strategy(fuzz, library, name, width):
    strategy, facts, tuning, _ = CASES[name]
    if not serves(strategy, width // 8):
        pytest.skip("the strategy is for wider keys")
    operations = [operation for operation, served in SERVED_BY.items() if strategy in served]
    assert operations, f"no operation is known to use {strategy}"

    def test(trial):
        for operation in operations:
            operation(trial, strategy)

    most = longest(strategy, width)
    lengths = [(min(low, most // 2 + 1), min(high, most)) for low, high in LENGTHS[strategy]]
    with planned_for(library, facts, strategy, **tuning):
        fuzz(test, WIDTHS[width], lengths)


@kinds
def test_the_plans_that_a_library_gets_unforced(fuzz):
    def test(trial):
        for operation in SERVED_BY:
            operation(trial, None)

    fuzz(test, WIDTHS[32], [*COMPOSITE_LENGTHS, (2, 100)])


# Calls of several steps. Some of these take one item for each result: the strategy `items`.


def unique(trial, strategy):
    check = trial.last_row(strategy)
    check.compare(sel.unique_all, (), {}, oracle.unique_all(check.x))
    if check.x.itemsize == 1:
        check.strategy = strategy.replace("run_lengths", "count_values")
    values, _, _, counts = oracle.unique_all(check.x, equal_nan=True)
    check.compare(sel.unique, (), {"return_counts": True}, (values, counts))


def assert_step(strategy, function, *args, **options):
    steps = sel.explain(function, *args, **options).steps
    assert strategy in [taken for _, taken in steps], f"{function.__name__}: {steps}"


def compare(trial, strategy, expected, function, *args, **options):
    """For two arrays. Check would print the second, which can mean a download of its whole span."""
    assert_step(strategy, function, *args, **options)
    assert_same(trial.library.get(function(*args, **options)), expected, function.__name__)


def isin(trial, strategy):
    row, few = trial.last_row(strategy), trial.some_values(8)
    others = trial.library.put(few)
    compare(trial, strategy, oracle.isin(row.x, few), sel.isin, row.array, others)
    compare(trial, strategy, ~oracle.isin(few, row.x), sel.isin, others, row.array, invert=True)


def searchsorted(trial, strategy):
    """Its data are sorted, so that a row of one axis can be searched too."""
    row, side = trial.last_row(strategy), trial.pick("left", "right")
    few = oracle.sort(trial.some_values(8))
    others, places = trial.library.put(few), oracle.searchsorted(few, row.x, side)
    compare(trial, strategy, places, sel.searchsorted, others, row.array, side=side)
    if row.x.ndim == 1:
        places = oracle.searchsorted(row.x, few, side)
        for sorter in (None, trial.library.put(oracle.argsort(row.x))):
            options = {"side": side, "sorter": sorter}
            compare(trial, strategy, places, sel.searchsorted, row.array, others, **options)


def search_rows(trial, strategy):
    """Through a sorter. That takes any order, so the rows may be along the last axis."""
    x, side = trial.x, trial.pick("left", "right")
    needles = trial.rng.choice(trial.some_values(8), (*x.shape[:-1], 2))
    places = oracle.searchsorted(oracle.sort(x), needles, side)
    others, sorter = trial.library.put(needles), trial.library.put(oracle.argsort(x))
    compare(trial, strategy, places, sel.searchsorted, trial.array, others, side, sorter)


def take_along_axis(trial, strategy):
    check, axis = trial.rows(strategy)
    x = check.x.reshape(-1) if axis is None else check.x
    shape = [trial.pick(1, 70) if a == (axis or 0) else n for a, n in enumerate(x.shape)]
    indices = trial.rng.integers(-trial.length, trial.length, shape, trial.pick("i2", "i8"))
    expected, given = np.take_along_axis(x, indices, axis), trial.library.put(indices)
    compare(trial, strategy, expected, sel.take_along_axis, check.array, given, axis)


def partition(trial, strategy):
    check, axis = trial.rows(strategy)
    kth = trial.rng.integers(trial.length, size=trial.pick(1, 3)).tolist()
    if check.x.itemsize > 1:  # bytes are sorted
        assert_step(strategy, sel.argpartition, check.array, kth, axis=axis)
    check.partition(kth, axis)


def many_quantiles(trial, strategy):
    if trial.kind is layouts.too_many_strides:  # such rows are copied, and then never sorted
        strategy = strategy.replace("read_sorted", "elementwise")
    check, axes = trial.whole(strategy)
    q = trial.rng.random(between(trial.rng, 33, 40)).tolist()
    check.nanquantile(q, axis=axes, method=trial.pick(*oracle.METHODS))


def out(trial, strategy):
    """The trial's array is written, not read."""
    layout, dtype = trial.layout, trial.x.dtype
    source = patterns.make("bits", layout.shape, dtype, between(trial.rng, 0, 2**31))
    array, options = trial.library.put(source), {"axis": layout.axes[-1], "out": trial.array}
    offsets = layout.offsets().ravel()
    if np.unique(offsets).size < offsets.size:
        with pytest.raises(ValueError, match="overlaps itself"):
            sel.sort(array, **options)
        return
    if np.any(np.diff(offsets) != 1):
        assert_step(strategy, sel.sort, array, **options)
    sel.sort(array, **options)
    assert_same(trial.memory.read(layout, dtype), oracle.sort(source, layout.axes[-1]), "out")


# By what the names of their strategies start with.
PLANS = {"": (GPU, {}), "host_": (THREADS, SHARED)}
both_plans = pytest.mark.parametrize("prefix", PLANS, ids=["kernels", "host"])
# For each: the strategy that it must take, its lengths and its pattern. Those that sort nothing
# need no long rows.
COMPOSITES = {
    unique: ("run_lengths", COMPOSITE_LENGTHS, None),
    isin: ("binary_search", COMPOSITE_LENGTHS, None),
    partition: ("partition", COMPOSITE_LENGTHS, None),
    many_quantiles: ("read_sorted", COMPOSITE_LENGTHS, None),
    out: ("elementwise", COMPOSITE_LENGTHS, None),
    searchsorted: ("binary_search", [(600, 1200)], "sorted"),
    search_rows: ("binary_search", [(100, 200)], None),
    take_along_axis: ("elementwise", [(600, 1200)], None),
}


@kinds
@widths
@pytest.mark.parametrize("operation", COMPOSITES)
@both_plans
@fuzzed
def test_composite(fuzz, library, prefix, operation, width):
    facts, tuning = PLANS[prefix]
    if operation is partition:
        tuning = {**tuning, "partition_sort_length": 0, "narrow_partition_pivots": 4}
    if operation is search_rows:
        tuning = {**tuning, "sorter_ratio": 0, "sorter_length": 0}
    with planned_for(library, facts, **tuning):
        strategy, *drawn = COMPOSITES[operation]
        fuzz(lambda trial: operation(trial, prefix + strategy), WIDTHS[width], *drawn)


@kinds
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@both_plans
@fuzzed
def test_complex(fuzz, library, prefix, dtype):
    strategy = prefix + "elementwise"

    def test(trial):
        check, axis = trial.rows(strategy)
        trial.pick(check.sort, check.argsort)(axis=axis, **trial.ordering())
        trial.pick(top_k, unique)(trial, strategy)

    facts, tuning = PLANS[prefix]
    with planned_for(library, facts, **tuning):
        fuzz(test, [dtype], COMPOSITE_LENGTHS)
