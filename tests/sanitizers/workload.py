"""Runs every strategy once or twice, with checked answers, for a sanitizer to watch."""

import contextlib
import sys

import numpy as np
import oracle
import patterns
from strategy_cases import longest
from support import GPU, LIBRARIES, Check, assert_same

import array_select as sel
from array_select._check.cases import (
    EXTREMES,
    HOST_CASES,
    ITEMS,
    KERNEL_CASES,
    QUANTILES,
    SELECTS,
    SORTS,
    TOP_KS,
)
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override


def exercise(check, strategy, axis, length):
    if strategy in SORTS:
        check.sort(axis=axis)
        check.argsort(axis=axis)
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


def exercise_items(library, dtype):
    """The functions that are made of several launches."""
    check = Check(library, patterns.make("special", (5000,), dtype))
    check.partition([7, 4000])
    check.nanquantile(np.linspace(0, 1, 40))
    check.compare(sel.unique_all, (), {}, oracle.unique_all(check.x))
    check.compare(sel.isin, (check.array,), {}, ~oracle.is_nan(check.x))
    Check(library, patterns.make("special", (300,), "complex128")).sort()

    check = Check(library, patterns.make("some_nan", (3, 700), dtype))
    wanted = {"return_index": True, "return_inverse": True, "return_counts": True}
    check.compare(sel.unique, (), wanted, np.unique(check.x, **wanted))
    exercise_indices(check)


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
        facts = GPU._replace(groups_progress=library.family != "usm" or not library.is_gpu)
    else:
        library, cases, facts = LIBRARIES[0], HOST_CASES, DeviceFacts(True, compute_units=8)
    cases = [case for case in cases if case.strategy not in ITEMS]  # those have more tests here
    for dtype in sys.argv[1:]:
        for strategy, length, tuning in cases:
            length = min(length, longest(strategy, 8 * np.dtype(dtype).itemsize))
            rows = 70 if length <= 100 else 3  # more than a tile of the host's lanes
            for axis, pattern in ((1, "random"), (0, "special")):
                x = patterns.make(pattern, (rows, length) if axis else (length, rows), dtype)
                with override(strategy, facts, **tuning):
                    exercise(Check(library, x, strategy=strategy), strategy, axis, length)
        with override(device=facts, sorter_length=0):
            exercise_items(library, dtype)
        if dtype == "float64" and not library.is_gpu:  # times share its key width
            exercise_times(facts, cases)
        print(f"{dtype}: every strategy gave the right answer", flush=True)


if __name__ == "__main__":
    main()
