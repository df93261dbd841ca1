"""The compiled back ends, and the state of the process that they depend on."""

import functools
import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from . import thread_limit

CPU_VARIABLE = "ARRAY_SELECT_CPU"

_PACKAGE = __name__.partition(".")[0]

_cores_at_import = len(os.sched_getaffinity(os.getpid()))
# Whether oneTBB's threads, and the SYCL runtime, had started before a fork. Neither survives one.
_lost_threads = False
_lost_sycl = False


def is_built(backend: str) -> bool:
    """`backend` is "host", "sycl" or "cuda". A build with the second has the first."""
    return importlib.util.find_spec(f"{_PACKAGE}._{backend}") is not None


def _load(backend: str, arrays: str, setting: str) -> ModuleType:
    if not is_built(backend):
        name = backend if backend == "host" else backend.upper()
        raise TypeError(
            f"{arrays} need array_select's {name} back end, which this build lacks. "
            f"Install it with: pip install . -C cmake.define.ARRAY_SELECT_BACKENDS={setting}"
        )
    return importlib.import_module(f"{_PACKAGE}._{backend}")


@functools.cache
def host() -> ModuleType:
    native = _load("host", "Host arrays", "host,cuda")
    native.limit_threads(thread_limit.get())
    return native


@functools.cache
def sycl() -> ModuleType:
    return _load(
        "sycl", "USM arrays and the SYCL kernels", "sycl,cuda" if is_built("cuda") else "sycl"
    )


@functools.cache
def cuda() -> ModuleType:
    return _load("cuda", "CUDA arrays", "sycl,cuda" if is_built("sycl") else "host,cuda")


@functools.cache
def replay() -> ModuleType:
    """What allocates and launches for every back end. Every build has it."""
    return importlib.import_module(f"{_PACKAGE}._replay")


@functools.cache
def planner() -> ModuleType:
    """A module with what the back ends share. Every build has one."""
    return host() if is_built("host") else cuda()


@functools.cache
def launcher() -> Any:
    """What runs plans on queues. The build has one for each SYCL runtime, and dpctl's decides."""
    native = sycl()
    import dpctl

    library = Path(native.runtime_of(dpctl._sycl_queue.__file__))
    version = library.name.removeprefix("libsycl.so.").partition(".")[0]
    file = Path(str(native.__file__)).parent / "_libs" / f"launcher{version}.so"
    try:
        return native.Launcher(str(file), host().runner)
    except ImportError as error:
        raise RuntimeError(
            f"array_select cannot take USM arrays, since this build cannot use {library}, the SYCL "
            f"runtime of dpctl {dpctl.__version__}. Install dpctl 0.21 with the 2025.3 runtime, or "
            f"0.22 with that of 2026; other arrays work as they are. The loader said: {error}"
        ) from None


def register_cpu_device() -> None:
    """Show the OpenCL loader the CPU runtime from pip, whose own .icd file names no real path.

    The loader reads this variable at the first device query, besides the system's drivers.
    """
    spec = importlib.util.find_spec(f"{_PACKAGE}._sycl")
    if spec is None or spec.origin is None:
        return
    runtime = os.path.normpath(Path(spec.origin) / "../../../../libintelocl.so")
    listed = [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(":") if name]
    if os.path.exists(runtime) and runtime not in listed:
        os.environ["OCL_ICD_FILENAMES"] = ":".join([*listed, runtime])


def host_threads() -> int:
    """The threads that one call may use on the CPU."""
    if _lost_threads:
        return 1
    # oneTBB's threads get the main thread's cores, whoever calls. That may be pinned for a while.
    cores = max(_cores_at_import, len(os.sched_getaffinity(os.getpid())))
    return min(cores, thread_limit.get())


def set_host_threads(count: int) -> None:
    thread_limit.choose(count)
    if is_built("host"):
        host().limit_threads(thread_limit.get())


@functools.cache
def cpu_runs_kernels() -> bool:
    """Whether a CPU queue runs the kernels, as a GPU would, in place of the host code."""
    choice = os.environ.get(CPU_VARIABLE) or "host"
    if choice not in ("host", "kernels"):
        raise ValueError(f"{CPU_VARIABLE} must be 'host' or 'kernels', but is {choice!r}")
    return choice == "kernels"


def has_lost_sycl() -> bool:
    return _lost_sycl


def check_sycl_usable(function: str = _PACKAGE) -> None:
    if _lost_sycl:
        raise RuntimeError(
            f"{function}: SYCL queues do not survive a fork. Pass NumPy arrays, or start workers "
            "with multiprocessing.get_context('spawn')."
        )


def _after_fork() -> None:
    global _lost_threads, _lost_sycl
    # The SYCL runtime loads its adapters at the first device query. Its CPU device uses oneTBB.
    _lost_sycl = "dpctl" in sys.modules and b"libur_adapter" in Path("/proc/self/maps").read_bytes()
    native = sys.modules.get(f"{_PACKAGE}._host")
    _lost_threads = _lost_sycl or (native is not None and native.has_workers())


os.register_at_fork(after_in_child=_after_fork)
