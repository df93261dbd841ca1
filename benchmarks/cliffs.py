"""Look for cliffs: let a window grow in small steps, and report where the time jumps.

A filter's cost may grow with its window's width. So a step's *jump* is the growth of the time over
the growth of that width, or for a rolling window just the growth of the time.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import measure
from cases import Case
from measure import Device, Options, Sample
from sweep import strategies

Row = dict[str, Any]
ALLOWED = 1.6
# For each dtype, the patterns. Sorted data are a slope, along which every result moves the most.
DATA = [("float32", "skewed"), ("float32", "sorted"), ("float32", "some_nan")]
DATA += [(dtype, "random") for dtype in ("uint8", "int16", "float64")]


def sizes(first: int, last: int, growth: float) -> list[int]:
    found = [first]
    while found[-1] < last:
        found.append(max(found[-1] + 1, round(found[-1] * growth)))
    return found


def walks(side: int) -> Iterator[list[Case]]:
    """Each is a list of calls on one input."""
    for dtype, pattern in DATA:
        image = Case("median_filter", (side, side), dtype=dtype, pattern=pattern)
        series = replace(image, function="rolling_median", shape=(side * side,))
        disks = [replace(image, window=2 * r + 1, is_disk=True) for r in sizes(1, 60, 1.25)]
        yield [replace(image, window=width) for width in sizes(2, 120, 1.2)]
        yield [replace(disk, function="percentile_filter", percentile=10) for disk in disks]
        if dtype == "uint8":
            yield [replace(disk, function="mode_filter", pattern="12_classes") for disk in disks]
        if pattern != "some_nan" and dtype.startswith("float"):  # as the check of answers needs
            yield [replace(series, window=length) for length in sizes(2, 100_000, 1.25)]


def steps_of(device: Device, walk: list[Case]) -> list[Row]:
    sample, clock, timed = Sample(device, walk[0]), device.clock(2, 0.001), []
    for case in walk:
        sample.check(case)
        timed.append((case, clock.best(sample.ours(case))))
    return [
        {
            "title": case.title,
            "widths": [before.window, case.window],
            "function": case.function,
            "strategies": f"{strategies(before, sample.x)} to {strategies(case, sample.x)}",
            "times": [earlier, time],
            "jump": time / earlier / (case.window / before.window if case.is_filter else 1),
        }
        for (before, earlier), (case, time) in itertools.pairwise(timed)
    ]


def main() -> None:
    options = Options.parser(__doc__).parse_args(namespace=Options())
    with options.steering():
        for device in options.devices():
            chosen = [
                walk
                for walk in walks(2048 if device.name == "cuda" else 1024)
                if options.selects(walk[0].title) and device.first.holds(walk[0].dtype)
            ]
            steps = [step for walk in chosen for step in steps_of(device, walk)]
            jumps = sorted((s for s in steps if s["jump"] > ALLOWED), key=lambda s: -s["jump"])
            print(f"{device.name}: {len(jumps)} of {len(steps)} steps jump by over {ALLOWED}:")
            for row in jumps:
                print(f"{row['jump']:5.2f}x {row['title']}: {row['strategies']}")
            if path := options.path(device, "cliffs"):
                measure.save(path, {**device.describe(), "steps": len(steps), "jumps": jumps})


if __name__ == "__main__":
    main()
