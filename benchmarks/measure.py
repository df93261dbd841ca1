"""Times one case on one device, beside its peers, and checks our answer."""

import dataclasses
import functools
import importlib
import importlib.metadata
import json
import math
import platform
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import answers
import cases
import libraries
import numpy as np
import patterns
from cases import Case
from libraries import Library

from array_select._devices import runtime

RESULTS = Path(__file__).parent / "results"
RIVAL = 1.5  # a peer within this factor of the fastest could be the fastest
Timer = Callable[[float], float]  # from seconds of repeats to milliseconds a call


def milliseconds(run: Callable[[], Any], wait: Callable[[], Any], budget: float) -> float:
    """The median time until the result is ready, after a first call.

    It repeats for `budget` seconds, and at least three times unless a call takes a second.
    """
    times: list[float] = []
    while (
        len(times) < 2
        or sum(times[1:]) < budget
        or (len(times) < 4 and times[-1] < min(1, 10 * budget))
    ):
        start = time.perf_counter()
        result = run()
        wait()
        times.append(time.perf_counter() - start)
        del result
    return 1e3 * statistics.median(times[1:])


def take_turns(timers: dict[str, Timer], rounds: int, budget: float) -> dict[str, float]:
    """Each one's best round. Taking turns gives them the same share of a machine's quiet spells."""
    times = [{name: timer(budget) for name, timer in timers.items()} for _ in range(rounds)]
    return {name: min(turn[name] for turn in times) for name in timers}


@dataclasses.dataclass
class Device:
    """The libraries whose arrays live on one device. The first is the one that targets are for."""

    name: str
    libraries: list[Library]
    peerless: tuple[str, ...] = ()  # families whose own functions are not timed

    @property
    def is_gpu(self) -> bool:
        return self.libraries[0].is_gpu

    def arrays(self, case: Case) -> dict[str, Any]:
        size = math.prod(case.shape)
        return {
            library.name: _reshaped(
                library, _data(library, case.pattern, size, case.dtype), case.shape
            )
            for library in self.libraries
            if library.holds(case.dtype) and library.family not in self.peerless
        }

    def ours(self, case: Case, arrays: dict[str, Any], library: Library) -> Timer:
        run = functools.partial(cases.ours(case), arrays[library.name])
        return functools.partial(milliseconds, run, library.wait)

    def contest(
        self,
        case: Case,
        arrays: dict[str, Any],
        rounds: int,
        budget: float,
        skip: tuple[str, ...] = (),
    ) -> tuple[float, dict[str, float]]:
        """Our time and the peers'. Only those that could be the fastest take turns with us."""
        timers = {
            name: functools.partial(
                milliseconds, functools.partial(run, arrays[library.name]), library.wait
            )
            for library in self.libraries
            if library.name in arrays
            for name, run in cases.peers(case, library.family).items()
            if name not in skip
        }
        peers = {}
        with warnings.catch_warnings(action="ignore"):
            for name, timer in timers.items():
                try:
                    peers[name] = timer(budget)
                except (RuntimeError, TypeError, ValueError, KeyError, MemoryError) as error:
                    print(f"  {name} refuses {case.title}: {str(error).splitlines()[0][:80]}")
            rivals = {n: timers[n] for n, t in peers.items() if t <= RIVAL * min(peers.values())}
            own = self.ours(case, arrays, self.libraries[0])
            times = take_turns({"ours": own, **rivals}, rounds, budget)
        return times.pop("ours"), peers | {name: min(t, peers[name]) for name, t in times.items()}

    def check(self, case: Case, arrays: dict[str, Any], library: Library) -> None:
        x = arrays[library.name]
        result = cases.ours(case)(x)
        parts = [x, *(result if isinstance(result, tuple) else [result])]
        xp: Any = importlib.import_module("cupy") if self.name == "cuda" else np
        if self.name == "cuda" and case.dtype != "bfloat16":
            parts = [xp.asarray(part) for part in parts]
        else:
            parts = [library.get(part) for part in parts]
            parts = [
                xp.asarray(p.astype("float32") if p.dtype.name == "bfloat16" else p) for p in parts
            ]
        answers.check(case, xp, parts[0], parts[1:])

    def describe(self) -> dict[str, Any]:
        if self.name == "cuda":
            hardware = runtime.cuda().devices()[0][0]
            packages = {
                name: importlib.import_module(name).__version__ for name in ("torch", "cupy")
            }
            return {
                "hardware": hardware,
                "versions": {**packages, "nvcc": runtime.cuda().compiler.split()[-1]},
            }
        usm = next(library for library in self.libraries if library.family == "usm")
        hardware = usm.put(np.zeros(1)).sycl_device.name.strip()
        if not self.is_gpu:
            features = Path("/proc/cpuinfo").read_text()
            wide = "AVX-512" if "avx512f" in features else "no AVX-512"
            hardware += f", {runtime.host_threads()} cores, {wide}"
        packages = {
            name: importlib.metadata.version(name)
            for name in ("numpy", "bottleneck", "torch", "dpctl", "dpnp")
        }
        return {"hardware": hardware, "versions": {"Python": platform.python_version(), **packages}}

    def save(self, kind: str, folder: Path, content: dict[str, Any]) -> None:
        folder.mkdir(exist_ok=True)
        text = json.dumps({**self.describe(), **content}, default=str)
        (folder / f"{self.name}-{kind}.json").write_text(text.replace("}, {", "},\n{") + "\n")


@functools.lru_cache(maxsize=6)
def _generated(pattern: str, size: int, dtype: str) -> Any:
    return patterns.make(pattern, (size,), dtype)


@functools.lru_cache(maxsize=12)
def _uploaded(library: Library, pattern: str, size: int, dtype: str) -> Any:
    return library.put(_generated(pattern, size, dtype))


def _data(library: Library, pattern: str, size: int, dtype: str) -> Any:
    """Neighbouring sizes share their data, which takes longer to make than to sort."""
    whole = 1 << (size - 1).bit_length() if pattern in ("random", "some_nan") else size
    return _uploaded(library, pattern, whole, dtype)[:size]


def _reshaped(library: Library, x: Any, shape: tuple[int, ...]) -> Any:
    return (
        libraries.dpctl_tensor().reshape(x, shape) if library.family == "usm" else x.reshape(shape)
    )


def devices() -> list[Device]:
    found: dict[str, list[Library]] = {}
    for library in libraries.find():
        cuda = library.name in ("cupy", "torch:cuda")
        name = (
            "cuda"
            if cuda
            else library.name.partition(":")[2].replace(":", "-")
            if library.is_gpu
            else "cpu"
        )
        found.setdefault(name, []).append(library)
    return [Device(name, group) for name, group in found.items()]
