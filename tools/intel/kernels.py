"""The kernels of the installed package, and what the simulator's log says of them."""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gpus import Gpu

from array_select._devices import runtime

SHORT_NAMES = {"char": "u8", "short": "u16", "int": "u32", "long": "u64"}
# All but the first only move complex128 or float64 elements, but a device without float64 has no
# such arrays.
NEEDS_FLOAT64 = re.compile(
    r"double|Pair<u64>|(ComplexKeysKernel|FillAroundKernel|Restore(Tiles)?)<u64>"
)


class Kernel(NamedTuple):
    name: str  # such as Scatter<u32,false>
    symbol: str  # as the driver knows it
    image: bytes  # of SPIR-V


def short_name(launch: str) -> str:
    """The kernel that a launch's type names."""
    name = re.sub(r"unsigned (\w+)", lambda found: SHORT_NAMES[found[1]], launch)
    return re.sub(r"\w+::| ", "", name).partition("<")[2][:-1]


@functools.cache
def shipped() -> list[Kernel]:
    def symbol(image: bytes) -> str:  # the entry point is the first name in an image
        start = image.index(b"_ZTS")
        return image[start : image.index(0, start)].decode()

    images = runtime.sycl().images().items()
    return sorted(Kernel(short_name(launch), symbol(image), image) for launch, image in images)


def runnable(gpu: Gpu) -> list[Kernel]:
    return [
        kernel for kernel in shipped() if gpu.has_float64 or not NEEDS_FLOAT64.search(kernel.name)
    ]


def events(log: Path, kind: str) -> Iterator[dict[str, Any]]:
    """`kind` is "compiled" or "launch". simulator/log.hpp writes them."""
    with log.open() as lines:
        yield from (event for event in map(json.loads, lines) if event["event"] == kind)


def never_launched(gpu: Gpu, log: Path) -> list[Kernel]:
    launched = {event["kernel"] for event in events(log, "launch")}
    return [kernel for kernel in runnable(gpu) if kernel.symbol not in launched]
