"""A model of many cores: how much work each plan has, and how well that divides. It is no timing.

A call is planned for 2, 16 and 64 threads. One thread then runs each plan, and times each task that
the plan would hand out. That leaves out what cores cost each other, such as memory bandwidth.
"""

import time
from typing import Any

import cases
import measure
from cases import Run
from measure import Device, Options, Sample

from array_select._devices import runtime
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

Row = dict[str, Any]
THREADS = (2, 16, 64)
ROUNDS = 4
LEAST_SIZE = 2**22  # a smaller call is not planned for so many threads


def model_of(run: Run) -> Row:
    """In milliseconds."""
    results = []  # so that freeing them is not timed
    start = time.perf_counter()
    steps = runtime.host().time_steps(lambda: results.append(run()))
    work = time.perf_counter() - start
    serial = work - sum(sum(tasks) for _, tasks in steps)
    shared = sum(max(sum(tasks) / threads, *tasks) for threads, tasks in steps if tasks)
    largest = max((task for _, tasks in steps for task in tasks), default=work)
    seconds = {"work": work, "serial": serial, "largest": largest, "span": serial + shared}
    return {name: float(f"{1e3 * value:.4g}") for name, value in seconds.items()}


def best_model(run: Run, threads: int) -> Row:
    with override(None, DeviceFacts(True, threads)):
        models = [model_of(run) for _ in range(ROUNDS)]
    return {name: min(model[name] for model in models) for name in models[0]}


def model(device: Device, options: Options) -> None:
    if device.is_gpu:
        return
    rows = []
    for case in cases.CPU:
        if case.size >= LEAST_SIZE and not case.is_of_windows and options.selects(case.title):
            run = Sample(device, case).ours(case)
            models = {str(threads): best_model(run, threads) for threads in THREADS}
            rows.append({"title": case.title, "models": models})
            print(case.title, *(list(found.values()) for found in models.values()), flush=True)
    if path := options.path(device, "cores"):
        measure.save(path, {**device.describe(), "rows": rows})


if __name__ == "__main__":
    measure.run_on_cpu_and_cuda(__doc__, model)
