"""Run the cases on every device, beside their peers, and save the figures for report.py."""

import argparse
import dataclasses
import functools
import math
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import cases
import measure
import numpy as np
from cases import Case
from measure import Device, Timer

import array_select as sel
from array_select._devices import runtime
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

BUDGET = 0.03  # seconds of repeats in each round
CPU_ROUNDS, GPU_ROUNDS = 10, 3  # a CPU is often shared
HARD_PATTERNS = [
    "sorted",
    "reversed",
    "equal",
    "two_valued",
    "periodic",
    "mostly_nan",
    "mostly_-inf",
]
SLOWEST_PEERS = ("dpctl", "dpnp")  # measured on the main shapes only, to keep the run short


def rounds(device: Device) -> int:
    return GPU_ROUNDS if device.is_gpu else CPU_ROUNDS


def best(device: Device, timer: Timer) -> float:
    return min(timer(BUDGET) for _ in range(rounds(device)))


def workspace_share(case: Case, x: Any) -> float:
    arguments: list[Any] = [case.k] if case.k else [cases.Q] if "quantile" in case.function else []
    plan = sel.explain(getattr(sel, case.function), x, *arguments, axis=case.axis)
    return float(plan.workspace_bytes / (math.prod(case.shape) * np.dtype(case.dtype).itemsize))


def bandwidth(device: Device, size: int) -> float:
    """Bytes a millisecond, of the fastest plain read that the device's libraries offer."""
    arrays = device.arrays(Case("", "argmax", (size,)))
    reads = [
        best(device, functools.partial(measure.milliseconds, read, library.wait))
        for library in device.libraries
        if library.family != "dpnp"
        for x in [arrays[library.name]]
        for read in [lambda x=x: sel.argmax(x), *([x.sum, x.max] if hasattr(x, "sum") else [])]
    ]
    return 4 * size / min(reads)


def beside_peers(device: Device, case: Case, skip: tuple[str, ...] = ()) -> dict[str, Any]:
    arrays, first = device.arrays(case), device.libraries[0]
    device.check(case, arrays, first)
    ours, peers = device.contest(case, arrays, rounds(device), BUDGET, skip)
    return {"ours": ours, "peers": peers}


def run_case(device: Device, case: Case) -> dict[str, Any]:
    row = {
        "name": case.name,
        "title": case.title,
        "target": case.target,
        **beside_peers(device, case),
    }
    arrays, first = device.arrays(case), device.libraries[0]
    x, second = arrays[first.name], device.libraries[1]
    result = cases.ours(case)(x)
    row["bytes"] = sum(
        part.nbytes for part in (x, *(result if isinstance(result, tuple) else [result]))
    )
    del result
    if second.name in arrays:
        row["second"] = best(device, device.ours(case, arrays, second))
    if not device.is_gpu:
        with override(device=DeviceFacts(is_cpu=True, compute_units=1)):
            row["one_thread"] = best(device, device.ours(case, arrays, first))
        if case.name in ("C1", "C12"):
            with override(device=DeviceFacts(False, runtime.host_threads())):  # a GPU's plan
                row["sycl_kernel"] = best(device, device.ours(case, arrays, first))
    if case.target is not None:
        row["workspace"] = workspace_share(case, x)
        del arrays, x
        row["neighbour"] = beside_peers(device, case.neighbour(), SLOWEST_PEERS)
        if case.pattern == "random":
            row["skewed"] = beside_peers(
                device, dataclasses.replace(case, pattern="skewed"), SLOWEST_PEERS
            )
    print(
        f"{case.name:5}{case.title:55}{row['ours']:9.3f} ms, "
        f"best peer {min(row['peers'].values(), default=0):9.3f}",
        flush=True,
    )
    return row


def ours_alone(device: Device, case: Case, checked: bool = True) -> Timer:
    first = Device(device.name, device.libraries[:1])
    arrays = first.arrays(case)
    if checked:
        first.check(case, arrays, first.libraries[0])
    return first.ours(case, arrays, first.libraries[0])


def stress_cases(size: int) -> list[Case]:
    return [
        Case("", "sort", (size,)),
        Case("", "argsort", (size,)),
        Case("", "nanmedian", (size,)),
        Case("", "nanmedian", (32, size // 32), 0),
        Case("", "kthvalue", (size // 1024, 1024), k=512),
        Case("", "kthvalue", (size // 2**17, 2**17), k=2**16),
        Case("", "top_k", (size,), k=100),
        Case("", "top_k", (size // 2**17, 2**17), k=50),
    ]


def hard_data(device: Device, size: int) -> list[dict[str, Any]]:
    chosen = stress_cases(size)
    times = {
        p: [
            best(device, ours_alone(device, dataclasses.replace(case, pattern=p)))
            for case in chosen
        ]
        for p in ["random", *HARD_PATTERNS]
    }
    return [
        {
            "title": case.title,
            "ratios": {p: times[p][i] / times["random"][i] for p in HARD_PATTERNS},
        }
        for i, case in enumerate(chosen)
    ]


def growth(device: Device, size: int) -> list[dict[str, Any]]:
    rows = []
    for small, large in zip(stress_cases(size), stress_cases(10 * size), strict=True):
        timers = {"one": ours_alone(device, small, False), "ten": ours_alone(device, large, False)}
        times = measure.take_turns(timers, rounds(device) // 2, BUDGET)
        rows.append({"title": small.title, "ratio": times["ten"] / times["one"]})
    return rows


def start_up() -> float:
    """Seconds for a new process to import the package and take a first median."""
    code = "import numpy as np, array_select as sel; sel.nanmedian(np.ones((32, 4096), 'f4'), 0)"
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="cases to run, such as C1; then nothing is saved")
    parser.add_argument("--results", type=Path, default=measure.RESULTS)
    arguments = parser.parse_args()
    for device in measure.devices():
        # Other GPUs get the CPU's sizes, which fit in a laptop's memory, and have no targets.
        chosen = cases.GPU if device.name == "cuda" else cases.CPU
        if device.name not in ("cpu", "cuda"):
            chosen = [dataclasses.replace(case, target=None) for case in chosen]
        rows = [
            run_case(device, case)
            for case in chosen
            if case.name in arguments.names or not arguments.names
        ]
        if arguments.names:
            continue
        size = math.prod(chosen[0].shape)
        content: dict[str, Any] = {"cases": rows, "bandwidth": bandwidth(device, size)}
        content["hard_data"] = hard_data(device, size // 4 if device.name == "cuda" else size)
        content["growth"] = growth(device, 2**25 if device.name in ("cpu", "cuda") else 2**23)
        if device.name == "cpu":
            content["start_up"] = start_up()
        device.save("cases", arguments.results, content)


if __name__ == "__main__":
    main()
