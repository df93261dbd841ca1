"""A device, and how one case is checked and timed on it beside its peers."""

import argparse
import contextlib
import dataclasses
import importlib
import importlib.metadata
import json
import platform
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import best_numpy
import cub
import inputs
import libraries
import numpy as np
import timing
from answers import Reference
from cases import Case, Run
from libraries import Library
from peers import PEERS
from sampling_answers import SamplingReference
from sampling_peers import SAMPLING_PEERS
from stack_answers import StackReference
from stack_peers import STACK_PEERS
from timing import Clock
from window_answers import WindowReference
from window_peers import WINDOW_PEERS, Part

from array_select._devices import runtime
from array_select._engine import calls
from array_select._engine.overrides import override

RESULTS = Path(__file__).parent / "results"
CPU_PEERS = (
    "NumPy",
    "bottleneck",
    "numbagg",
    "polars",
    "pandas",
    "SciPy",
    "astropy",
    "OpenCV",
    "scikit-image",
    "DIPlib",
    "torch",
)
PACKAGES = {"OpenCV": "opencv-python-headless"}  # where the name on PyPI differs


def reference_for(case: Case, x: Any) -> Reference:
    if case.is_of_sampling:
        return SamplingReference(x, case.axis)
    return (WindowReference if case.is_of_windows else StackReference)(x, case.axis)


class Sample:
    """An input on a device, which all cases with that data share."""

    def __init__(self, device: "Device", case: Case) -> None:
        self.device = device
        self.source = inputs.make(case, device.first)
        self.x = inputs.convert(self.source, device.first)
        self._reference: Reference | None = None

    def check(self, case: Case, library: Library | None = None) -> None:
        """Raises AssertionError if our answer is wrong."""
        library = library or self.device.first
        x = self.x if library is self.device.first else inputs.convert(self.source, library)
        for (part, given), (_, source) in zip(case.parts(x), case.parts(self.source), strict=True):
            if case.shortest or self._reference is None:
                self._reference = reference_for(case, source)
            result = part.ours(given)()
            results = result if isinstance(result, tuple) else (result,)
            if isinstance(source, np.ndarray):
                results = tuple(map(library.get, results))
            elif library.family == "cupy":
                results = tuple(map(importlib.import_module("torch").from_dlpack, results))
            self._reference.check(part, results)

    def ours(self, case: Case, library: Library | None = None) -> Run:
        x = inputs.convert(self.source, library) if library else self.x
        if not case.shortest:
            return case.ours(x)
        return partial(_all_of, [calls.forget, *(part.ours(own) for part, own in case.parts(x))])

    def peers(self, case: Case, names: Iterable[str]) -> dict[str, Run]:
        found: dict[str, Run] = {}
        known = WINDOW_PEERS if case.is_of_windows else STACK_PEERS if case.is_of_stacks else PEERS
        known = SAMPLING_PEERS if case.is_of_sampling else known
        for name in filter(known.__contains__, names):
            family, ways = known[name]
            library = next((lib for lib in self.device.libraries if lib.family == family), None)
            if library is None or not library.holds(case.dtype):
                continue
            with excused(name, case):
                x = inputs.convert(self.source, library)
                each = [ways(part, given) for part, given in case.parts(x)]
                for way in each[0]:
                    runs = [one[way] for one in each]
                    label = way if way.startswith(name) else f"{name} {way}".strip()
                    found[label] = partial(_all_of, runs) if case.shortest else runs[0]
        return found

    def contest(
        self, case: Case, clock: Clock, names: Iterable[str]
    ) -> tuple[float, dict[str, float]]:
        """Our time and the peers'. Only those that could be the fastest take turns with us."""
        with warnings.catch_warnings(action="ignore"):
            runs, peers = self.peers(case, names), {}
            for name, run in runs.items():
                with excused(name, case):
                    peers[name] = clock.round(run)
            near = timing.RIVAL * min(peers.values(), default=0)
            rivals = {name: runs[name] for name, time in peers.items() if time <= near}
            # We get a first round, as they did. In a virtual machine, memory that lay free during a
            # slow peer's round can take the next few calls ten times as long to touch.
            ours = self.ours(case)
            first = clock.round(ours)
            times = clock.take_turns({"ours": ours, **rivals})
        count = len(case.parts(self.x))
        for name, time in peers.items():
            run = runs[name]
            share = run.share if isinstance(run, Part) else 1
            peers[name] = min(time, times.get(name, time)) / share / count
        return min(first, times["ours"]) / count, peers


def _all_of(runs: list[Run]) -> None:
    for run in runs:
        run()


@contextlib.contextmanager
def excused(peer: str, case: Case) -> Iterator[None]:
    """A peer that fails is left out, and the log says why."""
    try:
        yield
    except Exception as error:
        print(f"  {peer} is left out of {case.title}: {error!r:.120}", flush=True)


@dataclasses.dataclass
class Device:
    """The libraries whose arrays live on one device."""

    name: str
    libraries: list[Library]

    @property
    def first(self) -> Library:
        """The library whose arrays we are timed on."""
        return self.libraries[0]

    @property
    def is_gpu(self) -> bool:
        return self.first.is_gpu

    @property
    def peers(self) -> tuple[str, ...]:
        """On a CPU, dpctl and dpnp take several times as long as the fastest of the others."""
        return {"cpu": CPU_PEERS, "cuda": ("torch", "CuPy", "CUB", "FlashInfer")}.get(
            self.name, ("dpctl", "dpnp")
        )

    def clock(self, rounds: int, budget: float, library: Library | None = None) -> Clock:
        return Clock((library or self.first).wait, rounds, budget, compiles=self.is_gpu)

    def works(self) -> bool:
        """After a fault in a kernel, CUDA refuses everything until the process ends."""
        try:
            self.first.wait()
        except RuntimeError:
            return False
        return True

    def make_room(self) -> None:
        """torch and CuPy each keep the memory that they have used from the other."""
        if self.name == "cuda":
            torch, cupy = (importlib.import_module(name) for name in ("torch", "cupy"))
            free, total = torch.cuda.mem_get_info()
            if free < total / 2:
                torch.cuda.empty_cache()
                cupy.get_default_memory_pool().free_all_blocks()

    def describe(self) -> dict[str, Any]:
        if self.name == "cuda":
            versions = {n: importlib.import_module(n).__version__ for n in ("torch", "cupy")}
            versions["nvcc"] = runtime.cuda().compiler.split()[-1]
            if found := [name.split()[1] for name in cub.libraries()]:
                versions["CUB"] = " and ".join(found)
            return {"hardware": runtime.cuda().devices()[0][0], "versions": versions}
        versions = {"Python": platform.python_version()}
        for name in self.peers:
            with contextlib.suppress(importlib.metadata.PackageNotFoundError):
                versions[name] = importlib.metadata.version(PACKAGES.get(name, name))
        if self.is_gpu:
            name = self.first.put(np.zeros(1, "f4")).sycl_device.name.strip()
            return {"hardware": name, "versions": versions}
        versions["NumPy"] += best_numpy.remark()
        return {"hardware": processor(), "threads": runtime.host_threads(), "versions": versions}


def processor() -> str:
    """A virtual machine may give only the brand as the name, so this adds the model's numbers."""
    lines = Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (n.partition(":") for n in lines)}
    sets = {"avx512f": "AVX-512", "avx2": "AVX2", "sse2": "SSE2"}
    widest = next(name for flag, name in sets.items() if flag in facts["flags"].split())
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']}), {widest}"


def devices() -> list[Device]:
    found: dict[str, list[Library]] = {}
    for library in libraries.find():
        if library.name in ("cupy", "torch:cuda"):
            name = "cuda"
        else:
            name = library.name.partition(":")[2].replace(":", "-") if library.is_gpu else "cpu"
        found.setdefault(name, []).append(library)
    return [Device(name, group) for name, group in found.items()]


def save(path: Path, content: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content).replace("}, {", "},\n{") + "\n")


class Options(argparse.Namespace):
    """What run.py and sweep.py both take."""

    filters: list[str]
    ours: bool
    device: str | None
    results: Path | None
    strategy: str | None
    tune: list[str]

    @staticmethod
    def parser(description: str | None) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(description=description)
        add = parser.add_argument
        add("filters", nargs="*", help="regular expressions: a description must match one")
        add("--ours", action="store_true", help="time no peer")
        add("--device", help="only this one, such as cpu or cuda")
        add("--results", type=Path, help="where to save; by default only a whole run is saved")
        add("--strategy", help="take this strategy wherever it applies")
        add("--tune", action="append", default=[], metavar="NAME=VALUE", help="see core/tuning.hpp")
        return parser

    def selects(self, title: str) -> bool:
        return not self.filters or any(re.search(pattern, title) for pattern in self.filters)

    def devices(self) -> list[Device]:
        """Call it before any work, since it may start the program again."""
        chosen = [device for device in devices() if self.device in (None, device.name)]
        if not self.ours and any(device.name == "cpu" for device in chosen):
            best_numpy.restart_if_avx512_hurts()
        return chosen

    def steering(self) -> contextlib.AbstractContextManager[None]:
        tuning = {name: int(value) for name, value in (t.split("=") for t in self.tune)}
        return override(self.strategy, None, **tuning)

    def path(self, device: Device, kind: str) -> Path | None:
        """Where the figures go, if anywhere."""
        is_whole = not (self.filters or self.ours or self.strategy or self.tune)
        folder = self.results or (RESULTS if is_whole else None)
        return folder / f"{device.name}-{kind}.json" if folder else None


def run_on_cpu_and_cuda(description: str | None, run: Callable[[Device, Options], None]) -> None:
    """Read the command line, and run a benchmark on each of those two devices that it selects."""
    options = Options.parser(description).parse_args(namespace=Options())
    with options.steering():
        for device in options.devices():
            if device.name in ("cpu", "cuda"):
                run(device, options)
