"""A few large calls as users get them: checked, and timed beside a plain copy and a full sort."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._api.extremes import argmin
from .._api.ordering import argsort, sort
from .._api.selection import top_k
from .._api.statistics import median, nanmedian
from .devices import CheckedDevice
from .reference import Answer, Reference
from .trials import Trial

GPU_ELEMENTS, CPU_ELEMENTS = 2**24, 2**20
DEPTH = 32  # of a stack of images
REPEATS = 5


def milliseconds(device: CheckedDevice, call: Callable[..., Any], *arguments: Any) -> float:
    """The best of a few calls. The first also compiles."""
    times = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        call(*arguments)
        device.wait()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def large_trials(device: CheckedDevice) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal(CPU_ELEMENTS if device.runs_host_code else GPU_ELEMENTS, np.float32)
    array, reference = device.put(x), Reference(x, 0)
    yield Trial(sort, (array,), {}, (Answer(reference.sorted),))
    yield Trial(argsort, (array,), {}, (Answer(reference.order),))
    yield Trial(median, (array,), {}, (reference.nanquantile(0.5),))
    yield Trial(top_k, (array, 100), {"mode": "smallest"}, reference.at(range(100)))
    yield Trial(argmin, (array,), {}, reference.at(0)[1:])
    stack = np.where(rng.random(x.size) < 0.3, np.float32(np.nan), x).reshape(DEPTH, -1)
    medians = Reference(stack, 0).nanquantile(0.5)
    yield Trial(nanmedian, (device.put(stack),), {"axis": 0}, (medians,))


def report(device: CheckedDevice, say: Callable[..., None], is_timed: bool) -> int:
    """Returns the number of faults."""
    columns = f"{'milliseconds':58}{'ours':>9}{'a copy':>9}  {device.library}.sort"
    say(f"\n  {columns if is_timed else 'large calls'}")
    count = 0
    peers: dict[int, str] = {}  # by the array's number of dimensions
    for trial in large_trials(device):
        say(f"  {trial!s:58}", end="")
        if fault := trial.fault():
            say(f"FAILED\n      {fault}")
            count += 1
            continue
        if not is_timed:
            say("ok")
            continue
        array = trial.arguments[0]
        say(f"{milliseconds(device, trial.call):9.3f}", end="")
        if array.ndim not in peers:
            copying = milliseconds(device, device.copy, array)
            peers[array.ndim] = f"{copying:9.3f}{milliseconds(device, device.sort, array, 0):11.3f}"
        say(peers[array.ndim])
    return count
