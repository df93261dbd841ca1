"""Look for cliffs: change one thing about a call in small steps, and report where the time jumps.

A step's *jump* is the change of the time for an element. A longer slice may be slower or faster
than a shorter one, so there a change in either direction counts. Otherwise only a rise does. A
filter's cost may grow with its window's width, so its jump is what goes beyond that growth.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import measure
from cases import Case
from measure import Device, Options, Sample
from sweep import strategies

Row = dict[str, Any]
ALLOWED = 1.6
GROWTH = 1.35
DATA = [("float32", "skewed"), ("float32", "mostly_zero"), ("float64", "random")]
DATA += [("int16", "sentinel2")]
# Sorted data are a slope, along which every result of a window moves the most.
WINDOW_DATA = [("float32", "skewed"), ("float32", "sorted"), ("float32", "some_nan")]
WINDOW_DATA += [(dtype, "random") for dtype in ("uint8", "int16", "float64")]

CALLS = [
    *(Case(name, ()) for name in ("sort", "argsort", "argmax", "nanmedian", "partition")),
    *(Case(name, ()) for name in ("median_abs_deviation", "sigma_clipped_stats")),
    *(Case(name, ()) for name in ("rankdata", "mode")),
    *(Case("nanmedian", (), beside=beside) for beside in ("where", "weights")),
    *(Case("nanquantile", (), places=5, beside=beside) for beside in ("", "where")),
    Case("group_median", (), beside="labels", groups=12),
    Case("top_k", (), k=2),
    Case("keep_top", (), p=0.9),
]


class Walk(NamedTuple):
    varies: str
    values: list[int]
    cases: list[Case]


class Step(NamedTuple):
    value: int
    case: Case
    sample: Sample
    time: float


def sizes(first: int, last: int, growth: float = GROWTH) -> list[int]:
    found = [first]
    while (following := max(found[-1] + 1, round(found[-1] * growth))) <= last:
        found.append(following)
    return found


def walk_of(case: Case, field: str, values: list[int]) -> Walk:
    changes: list[dict[str, Any]] = [{field: value} for value in values]
    return Walk(field, values, [replace(case, **change) for change in changes])


def shape_walks(call: Case, total: int) -> Iterator[Walk]:
    lengths, totals = sizes(2, total // 2), sizes(total // 1000, total)
    yield Walk("length", lengths, [replace(call, shape=(total // n, n)) for n in lengths])
    yield Walk("length", lengths, [replace(call, shape=(n, total // n), axis=0) for n in lengths])
    yield Walk("size", totals, [replace(call, shape=(n,)) for n in totals])


def argument_walks(base: Case, total: int) -> Iterator[Walk]:
    for shape, axis in (((total,), -1), ((total // 5000, 5000), -1), ((365, total // 365), 0)):
        case = replace(base, shape=shape, axis=axis)
        yield walk_of(replace(case, function="top_k"), "k", sizes(1, case.length))
        for beside in ("", "where", "weights"):
            quantiles = replace(case, function="nanquantile", beside=beside)
            yield walk_of(quantiles, "places", sizes(1, 100))
        groups = replace(case, function="group_median", beside="labels")
        yield walk_of(groups, "groups", sizes(1, case.length // 4))


def window_walks(side: int) -> Iterator[Walk]:
    for dtype, pattern in WINDOW_DATA:
        image = Case("median_filter", (side, side), dtype=dtype, pattern=pattern)
        disk = replace(image, function="percentile_filter", percentile=10, is_disk=True)
        widths = [2 * radius + 1 for radius in sizes(1, 61, 1.25)]
        yield walk_of(image, "window", sizes(2, 130, 1.2))
        yield walk_of(disk, "window", widths)
        if dtype == "uint8":
            classes = replace(image, function="mode_filter", pattern="12_classes", is_disk=True)
            yield walk_of(classes, "window", widths)
        if pattern != "some_nan" and dtype.startswith("float"):  # as the check of answers needs
            series = replace(image, function="rolling_median", shape=(side * side,))
            yield walk_of(series, "window", sizes(2, 120_000, 1.25))


def walks(device: Device) -> Iterator[Walk]:
    total, side = (2**25, 2048) if device.is_gpu else (2**21, 1024)
    for dtype, pattern in DATA:
        for call in CALLS:
            if call.function != "keep_top" or dtype.startswith("float"):
                yield from shape_walks(replace(call, dtype=dtype, pattern=pattern), total)
        yield from argument_walks(Case("", (), dtype=dtype, pattern=pattern), total)
    yield from window_walks(side)


def jump_of(walk: Walk, before: Case, case: Case, times: list[float]) -> float:
    growth = times[1] / case.size / (times[0] / before.size)
    if walk.varies == "length":
        return max(growth, 1 / growth)
    return growth / (case.window / before.window if case.is_filter else 1)


def steps_of(device: Device, walk: Walk) -> Iterator[Step]:
    clock, sample = device.clock(1, 0.0005), Sample(device, walk.cases[0])
    for value, case in zip(walk.values, walk.cases, strict=True):
        if sample.x.shape != case.shape:
            sample = Sample(device, case)
        if case.is_of_windows:
            sample.check(case)
        yield Step(value, case, sample, clock.best(sample.ours(case)))


def jumps_of(device: Device, walk: Walk) -> Iterator[Row]:
    for before, step in itertools.pairwise(steps_of(device, walk)):
        if jump_of(walk, before.case, step.case, [before.time, step.time]) <= ALLOWED:
            continue
        # Noise alone often makes a jump, so the two take turns.
        runs = {str(own.value): own.sample.ours(own.case) for own in (before, step)}
        times = list(device.clock(3, 0.002).take_turns(runs).values())
        if (jump := jump_of(walk, before.case, step.case, times)) > ALLOWED:
            yield {
                "title": step.case.title,
                "function": step.case.function,
                "varies": walk.varies,
                "before": before.value,
                "strategies": [strategies(own.case, own.sample.x) for own in (before, step)],
                "times": [float(f"{time:.4g}") for time in times],
                "jump": round(jump, 2),
            }


def sweep(device: Device, options: Options) -> None:
    steps: Counter[str] = Counter()
    jumps: list[Row] = []
    for walk in walks(device):
        if options.selects(walk.cases[0].title) and device.first.holds(walk.cases[0].dtype):
            steps[walk.varies] += len(walk.cases) - 1
            jumps += jumps_of(device, walk)
    jumps.sort(key=lambda row: -row["jump"])
    print(f"{device.name}: {len(jumps)} of {steps.total()} steps jump by over {ALLOWED}:")
    for row in jumps:
        change = f"{row['varies']} was {row['before']}, ms {row['times']}"
        print(f"{row['jump']:5.2f}x {row['title']}: {change}, {' to '.join(row['strategies'])}")
    if path := options.path(device, "cliffs"):
        measure.save(path, {**device.describe(), "steps": steps, "jumps": jumps})


if __name__ == "__main__":
    measure.run_on_cpu_and_cuda(__doc__, sweep)
