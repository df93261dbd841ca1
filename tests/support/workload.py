"""Runs every strategy once or twice, with checked answers, for a sanitizer to watch."""

import contextlib
import sys

import numpy as np
import oracle
import patterns
import stack_oracle
from ragged_oracle import RaggedCheck, offsets_of
from sampling_oracle import check_keep_top, check_top_k
from stack_support import StackCheck
from strategy_cases import longest
from support import GPU, LIBRARIES, Check, assert_same, groups_may_wait, is_on_host
from window_oracle import WindowCheck, check_mode, fits

import array_select as sel
from array_select._check.cases import (
    DIGESTS,
    EXTREMES,
    FILTERS,
    HOST_CASES,
    HOST_STEPS,
    KERNEL_CASES,
    MODES,
    QUANTILES,
    RAGGED,
    ROLLS,
    SELECTS,
    SORTS,
    STATISTICS,
    STEPS,
    TOP_KS,
    TOP_PS,
    UNSORTED,
    roundest,
    serves,
)
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override


def exercise(check, strategy, axis, length):
    if strategy in SORTS:
        check.sort(axis=axis)
        check.argsort(axis=axis)
    if strategy == "sample_sort":
        check.sort_with_indices(axis=axis)
    if strategy == "threshold":
        check.top_k(700, axis=axis, sorted=not axis)
    if strategy in TOP_KS:
        check.top_k(min(length, 5), axis=axis, sorted=bool(axis))
    if strategy == "host_top_k":
        check.top_k(length // 2, axis=axis, sorted=bool(axis))  # by sorting
    if strategy in SELECTS:
        check.kthvalue((length + 1) // 2, axis=axis)
    if strategy in SELECTS + QUANTILES:
        check.nanquantile([0.1, 0.5], axis=axis)
    if strategy == "short_list":
        check.kthvalue(length, axis=axis)
    if strategy in EXTREMES:
        check.extremes(axis)
    if strategy in STATISTICS:
        exercise_summaries(check.library, check.x, axis)
    if strategy in TOP_PS and patterns.is_float(check.x.dtype):
        shares = np.linspace(0, 1, check.x.shape[1 - axis])
        for k, p in ((7, shares), (length // 2, None), (length // 2, 0.9)):
            check_keep_top(check.library, check.x, k, p, axis, strategy=strategy)
    if strategy in RAGGED:
        exercise_ragged(check.library, check.x.ravel()[: 2 * length], length)
    if strategy in MODES:
        exercise_modes(check.library, check.x, axis)
    if strategy in ROLLS + FILTERS and fits(strategy, 8 * check.x.itemsize, length):
        exercise_windows(check.library, strategy, check.x, axis, length)


def exercise_windows(library, strategy, x, axis, side):
    x = np.resize(x, (40, 130) if side < 1000 else (1, 2500) if axis else (2500, 1))
    check = WindowCheck(library, x, strategy=strategy)
    if strategy in ROLLS:
        check.rolling(side, axis=axis, center=True, method="linear" if axis else "lower")
    if strategy in FILTERS:
        footprint = roundest(side)
        check.filter(footprint, mode="mirror" if axis else "constant")
        check.filter(footprint, None if x.dtype.kind in "biu" else 90)


def exercise_ragged(library, x, longest):
    check = RaggedCheck(library, x, offsets_of([*range(0, 60, 3), 700, 0, longest, 300, 5000], 9))
    check.sorts()
    check.top_k(5)
    check.top_k(4500, sorted=False)
    check.quantile([0.1, 0.5], "linear")
    check.quantile(0.5, "lower", nodata=1)
    check.quantile(np.linspace(0, 1, 9).tolist(), "linear")
    labels = library.put(np.arange(x.size) % 7 // 3 - 1)
    indices = library.get(sel.group_top_k(check.arrays[0], labels, 1, groups=1).indices)
    assert indices[0, 0] % 7 // 3 == 1


def exercise_modes(library, x, axis):
    where = np.random.default_rng(x.shape).random(x.shape) < 0.7
    check_mode(library, x, axis)
    check_mode(library, x, axis, where=where)


def exercise_summaries(library, x, axis):
    rng = np.random.default_rng(x.shape)
    counts = rng.integers(0, 3, x.shape)
    check = StackCheck(library, x, axis, oracle.first_as_nodata(x), rng.random(x.shape) < 0.7)
    check.quantile(None, "lower")
    check.quantile([0.1, 0.5], "averaged_inverted_cdf", counts.astype(np.float32), counts)
    check.quantile(None, "higher", counts, counts)
    check.median_abs_deviation()
    check.sigma_clipped_stats(sigma_upper=1.5, stdfunc="mad_std")
    labels = np.expand_dims(rng.choice([-1, 0, 2], x.shape[axis], p=[0.1, 0.8, 0.1]), 1 - axis)
    check.group_quantile(labels, 0.5, 3, "nearest")
    check.group_quantile(labels, 0.5, 3, "inverted_cdf", counts)
    StackCheck(library, x.take([0], 1 - axis), axis).group_quantile(labels, 0.5, 3, "linear")


def exercise_steps(library, dtype):
    """The functions that are made of several launches."""
    check = Check(library, patterns.make("special", (5000,), dtype))
    check.partition([7, 4000])
    check.nanquantile(np.linspace(0, 1, 40))
    check.compare(sel.unique_all, (), {}, oracle.unique_all(check.x))
    check.compare(sel.isin, (check.array,), {}, ~oracle.is_nan(check.x))
    Check(library, patterns.make("special", (300,), "complex128")).sort()
    keys = [check.x, check.x[::-1].copy()]
    order = sel.lexsort([library.put(key) for key in keys])
    assert_same(library.get(order), stack_oracle.lexsort(keys, 0, [False, False]))
    for x, method in ((check.x, "dense"), (check.x.reshape(50, 100), "average")):
        ranks = sel.rankdata(library.put(x), method, axis=0, nan_policy="omit")
        np.testing.assert_array_equal(
            library.get(ranks), stack_oracle.rankdata(x, method, 0, "omit")
        )

    check = Check(library, patterns.make("some_nan", (3, 700), dtype))
    wanted = {"return_index": True, "return_inverse": True, "return_counts": True}
    check.compare(sel.unique, (), wanted, np.unique(check.x, **wanted))
    table = np.nan_to_num(check.x[:, :40]).T[np.arange(100) ** 2 % 40]
    rows = sel.unique(library.put(table), axis=0, equal_nan=False)
    assert_same(library.get(rows), np.unique(table, axis=0))
    check_top_k(library, check.x, 9, np.array([0 if is_on_host(library) else -1, 5, 900]))
    exercise_indices(check)


def exercise_large_steps(library, dtype):
    """What only a large array would reach: searches with a guide, ranks that go back by windows,
    and keep_top by way of a top_k."""
    x = patterns.make("random", (20_001,), f"i{np.dtype(dtype).itemsize}")
    Check(library, x).compare(sel.isin, (library.put(x[:700]),), {}, np.isin(x, x[:700]))
    row = Check(library, np.sort(x))
    for needles in (x, row.x):
        row.compare(sel.searchsorted, (library.put(needles),), {}, np.searchsorted(row.x, needles))
    Check(library, x).compare(sel.unique_all, (), {}, oracle.unique_all(x))
    ranks = library.get(sel.rankdata(library.put(x), "min"))
    np.testing.assert_array_equal(ranks, np.searchsorted(row.x, x) + 1)
    if patterns.is_float(np.dtype(dtype)):
        check_keep_top(library, patterns.make("special", (2, 20_001), dtype), 50, None, 1)


def exercise_indices(check):
    """Indices that the caller gives. Those out of range must read nothing outside of x."""
    library, x, length = check.library, check.x, check.x.shape[1]
    order = np.argsort(x, kind="stable")
    for indices in (order, order[:, :9].astype(np.int32) - length):
        expected = np.take_along_axis(x, indices, 1)
        check.compare(sel.take_along_axis, (library.put(indices), 1), {}, expected)
    strays = np.int64([[length, -length - 1, 2**40, -(2**63), 2**63 - 1]])
    with contextlib.suppress(IndexError):  # only the host checks
        library.get(sel.take_along_axis(check.array, library.put(strays), 1))

    for needles in (x[:, :2], x):  # few read through the sorter, and many gather first
        expected = np.array(
            [np.searchsorted(*own) for own in zip(np.sort(x), needles, strict=True)]
        )
        arguments = (library.put(needles),)
        check.compare(sel.searchsorted, arguments, {"sorter": library.put(order)}, expected)
        with contextlib.suppress(ValueError):
            sel.searchsorted(check.array, *arguments, sorter=library.put(order + length))


def exercise_times(facts, cases):
    """Only NumPy has times, but the CPU queue runs kernels on its arrays too."""
    for strategy, length, tuning in cases:
        length = min(length, longest(strategy, 64))
        ticks = np.random.default_rng(length).integers(-500, 500, (3, length)) * 2
        x = ticks.astype("m8[s]")
        x[:, 1::5] = np.timedelta64("NaT")
        with override(strategy, facts, **tuning):
            if strategy in SORTS:
                assert_same(sel.sort(x), np.sort(x))
            if strategy in SELECTS:
                medians = [np.median(row[~np.isnat(row)]) for row in x]
                assert_same(sel.nanmedian(x, axis=1), np.array(medians))
            if strategy in TOP_KS:
                assert_same(sel.top_k(x, 1, mode="smallest").values, np.sort(x)[:, :1])


def main():
    # A device's sanitizer knows the bounds of device allocations only.
    devices = [found for found in LIBRARIES if found.family == "usm" or found.name == "torch:cuda"]
    if devices:
        library, cases = devices[0], KERNEL_CASES
        facts = GPU._replace(groups_progress=groups_may_wait(library))
    else:
        library, cases, facts = LIBRARIES[0], HOST_CASES, DeviceFacts(True, compute_units=8)
    cases = [case for case in cases if case.strategy not in STEPS + HOST_STEPS]  # see below
    # Times share float64's key width. They come first: if NumPy got memory that a device had had,
    # the device's sanitizer would still count it as freed.
    if "float64" in sys.argv[1:] and not library.is_gpu:
        exercise_times(facts, cases)
    for dtype in sys.argv[1:]:
        for strategy, length, tuning in cases:
            if not serves(strategy, np.dtype(dtype).itemsize):
                continue
            length = min(length, longest(strategy, 8 * np.dtype(dtype).itemsize))
            rows = 70 if length <= 100 else 3  # more than a tile of the host's lanes
            for axis, pattern in ((1, "random"), (0, "special")):
                x = patterns.make(pattern, (rows, length) if axis else (length, rows), dtype)
                with override(strategy, facts, **tuning):
                    exercise(Check(library, x, strategy=strategy), strategy, axis, length)
        with override(device=facts, sorter_length=0):
            exercise_steps(library, dtype)
        with override(device=facts, guide_needles=1, needles_per_bucket=1, **DIGESTS, **UNSORTED):
            exercise_large_steps(library, dtype)
        print(f"{dtype}: every strategy gave the right answer", flush=True)


if __name__ == "__main__":
    main()
