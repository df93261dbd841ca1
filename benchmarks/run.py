"""Run the cases on every device, beside their peers, and save the figures for report.py."""

import json
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import cases
import inputs
import measure
import numpy as np
from cases import Case, Run
from libraries import Library
from measure import Device, Options, Sample
from timing import Clock

import array_select as sel
from array_select._devices import runtime
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

Row = dict[str, Any]
LARGE = 2**22  # elements from which a case is also run on a neighbouring shape and on skewed data
HARD_PATTERNS = (
    "sorted",
    "reversed",
    "equal",
    "two_valued",
    "periodic",
    "mostly_nan",
    "mostly_-inf",
)


def clock(device: Device, library: Library | None = None) -> Clock:
    # A CPU is often shared, so it takes more rounds to find it quiet.
    return device.clock(3, 0.01, library) if device.is_gpu else device.clock(7, 0.02, library)


def alone(device: Device, case: Case) -> float:
    """Our time, once the answer is checked."""
    sample = Sample(device, case)
    sample.check(case)
    return replace(clock(device), rounds=3).best(sample.ours(case))


def plain_read(device: Device, size: int, row: Row) -> None:
    """The fastest that another library reads an array."""
    source = inputs.make(Case("sum", (size,)), device.first)
    reads: dict[str, Run] = {}
    threads = runtime.host_threads()
    with ThreadPoolExecutor(threads) as pool:

        def on_threads(x: Any) -> list[Any]:
            return list(pool.map(np.max, np.array_split(x, threads)))

        for library in device.libraries:
            x = inputs.convert(source, library)
            if library.family == "numpy":
                reads["NumPy's max on every thread"] = partial(on_threads, x)
            elif library.family == "torch":
                reads |= {"torch's sum": x.sum, "torch's amax": x.amax}
            elif library.family == "dpnp" and device.is_gpu:
                reads["dpnp's sum"] = x.sum
        times = clock(device).take_turns(reads)
    by = min(times, key=times.__getitem__)
    row.update(by=by, bytes_per_ms=4 * size / times[by])
    print(f"{by} reads {row['bytes_per_ms'] / 1e6:.0f} GB/s")


def run_case(device: Device, case: Case, peers: tuple[str, ...], row: Row) -> None:
    sample = Sample(device, case)
    sample.check(case)
    call = case.ours(sample.x)
    result = call()
    given = [sample.x, case.second(sample.x)] if case.beside else [sample.x]
    parts = (*given, *(result if isinstance(result, tuple) else [result]))
    plan = sel.explain(call.func, *call.args, **call.keywords)
    row.update(
        headline=case.headline,
        bytes=sum(part.nbytes for part in parts),
        workspace=plan.workspace_bytes / sample.x.nbytes,
        strategy=plan.strategy,
    )
    del result, parts, given
    if device.name == "cuda":  # so that this is saved even if a peer's kernel faults
        row["ours"] = clock(device).best(call)
    row["ours"], row["peers"] = sample.contest(case, clock(device), peers)
    line = f"{case.title:68}{row['ours']:9.4g} ms  {plan.strategy:13}"
    if row["peers"]:
        name, theirs = min(row["peers"].items(), key=lambda peer: peer[1])
        line += f"{theirs / row['ours']:6.2f}x {name}"
    print(line, flush=True)


def run_variants(device: Device, case: Case, row: Row) -> None:
    """Our time on other arrays, threads, shapes and data."""
    sample = Sample(device, case)
    for library in device.libraries:
        if library.family in ("usm", "cupy") and library is not device.first:
            if (
                library.holds(case.dtype)
                and case.dtype != "bfloat16"
                and case.beside not in ("mask", "nulls")
            ):
                sample.check(case, library)
                quick = replace(clock(device, library), rounds=3)
                row[library.family] = quick.best(sample.ours(case, library))
            break
    if case.size < LARGE:
        return
    if not device.is_gpu:
        with override(device=DeviceFacts(is_cpu=True, compute_units=1)):
            sample.check(case)
            row["one_thread"] = replace(clock(device), rounds=3).best(sample.ours(case))
    del sample
    smaller = case.neighbour()
    row["neighbour"] = alone(device, smaller) * case.size / smaller.size
    if case.pattern == "random" and case.dtype in ("float32", "float64"):
        row["skewed"] = alone(device, replace(case, pattern="skewed"))


def run_hard_data(device: Device, case: Case, larger: Case, row: Row) -> None:
    usual = alone(device, case)
    row["ratios"] = {
        cases.PATTERN_WORDS.get(p, p): alone(device, replace(case, pattern=p)) / usual
        for p in HARD_PATTERNS
    }
    row["ratios"]["twice the size"] = alone(device, larger) / usual
    print(f"{case.title:68}", *(f"{ratio:.1f}" for ratio in row["ratios"].values()), flush=True)


def start_up(row: Row) -> None:
    """Seconds for a new process to import the package and take a first median."""
    code = "import numpy as np, array_select as sel; sel.nanmedian(np.ones((32, 4096), 'f4'), 0)"
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        times.append(time.perf_counter() - start)
    row["seconds"] = float(np.median(times))


def jobs(device: Device, options: Options) -> list[tuple[str, str, Callable[[Row], None]]]:
    """The kind and title of each row, and what fills it in. The most telling come first."""
    # Other GPUs get the CPU's sizes, which fit in a laptop's memory.
    listed, size = (cases.GPU, 2**28) if device.name == "cuda" else (cases.CPU, 2**24)
    chosen = [c for c in listed if options.selects(c.title) and device.first.holds(c.dtype)]
    peers = () if options.ours else device.peers
    found: list[tuple[str, str, Callable[[Row], None]]] = []
    found += [("case", c.title, partial(run_case, device, c, peers)) for c in chosen]
    if not options.ours:
        found.insert(0, ("read", "a plain read", partial(plain_read, device, size)))
    if options.filters or options.ours:
        return found
    found += [
        ("variants", c.title, partial(run_variants, device, c)) for c in chosen if not c.shortest
    ]
    size = min(size, 2**26)
    for case, larger in zip(cases.stress(size), cases.stress(2 * size), strict=True):
        found.append(("hard", case.title, partial(run_hard_data, device, case, larger)))
    return [*found, ("start", "start-up", start_up)] if device.name == "cpu" else found


def run_device(device: Device, options: Options) -> bool:
    """Saves before and after each row, so that a crash loses only that row. True if none failed."""
    path, rows = options.path(device, "cases"), []
    if options.resume and path and path.exists():
        rows = json.loads(path.read_text())["rows"]
    content, done = {**device.describe(), "rows": rows}, {(r["kind"], r["title"]) for r in rows}
    deadline = time.monotonic() + options.seconds
    for kind, title, fill in jobs(device, options):
        if (kind, title) in done:
            continue
        if time.monotonic() > deadline:
            print(f"Out of time, at the {kind} of {title}. --resume goes on from there.")
            break
        row: Row = {"kind": kind, "title": title, "error": "the process died"}
        rows.append(row)
        if path:
            measure.save(path, content)
        start = time.monotonic()
        try:
            device.make_room()
            fill(row)
            del row["error"]
        except Exception as error:
            row["error"] = repr(error)
            print(f"FAILED: {kind} of {title}\n{traceback.format_exc(-2)}", flush=True)
        row["took"] = round(time.monotonic() - start, 1)
        if path:
            measure.save(path, content)
        if not device.works():
            if not path:
                return False
            left = f"--seconds={deadline - time.monotonic()}"
            os.execv(sys.executable, [sys.executable, *sys.argv, "--resume", left])
    return not any("error" in row for row in rows)


def main() -> None:
    parser = Options.parser(__doc__)
    parser.add_argument("--resume", action="store_true", help="skip the rows that are saved")
    parser.add_argument("--seconds", type=float, default=np.inf, help="start no row after so long")
    options = parser.parse_args(namespace=Options())
    with options.steering():
        passed = [run_device(device, options) for device in options.devices()]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
