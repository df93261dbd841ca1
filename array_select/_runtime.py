"""The compiled back ends, and the state of the process that they depend on."""

import functools
import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

THREADS_VARIABLE = "ARRAY_SELECT_NUM_THREADS"

_forked = False
_forked_with_dpctl = False


def is_built(backend: str) -> bool:
    return importlib.util.find_spec(f"{__package__}._{backend}") is not None


def _load(backend: str, arrays: str) -> ModuleType:
    if not is_built(backend):
        raise TypeError(
            f"{arrays} need array_select's {backend.upper()} back end, which this build lacks. "
            "Install it with: pip install . -C cmake.define.ARRAY_SELECT_BACKENDS=sycl,cuda"
        )
    return importlib.import_module(f"{__package__}._{backend}")


@functools.cache
def sycl() -> ModuleType:
    return _load("sycl", "Host and USM arrays")


@functools.cache
def cuda() -> ModuleType:
    return _load("cuda", "CUDA arrays")


def register_cpu_device() -> None:
    """Show the OpenCL loader the CPU runtime from pip, whose own .icd file names no real path.

    The loader reads this variable at the first device query, besides the system's drivers.
    """
    spec = importlib.util.find_spec(f"{__package__}._sycl")
    if spec is None or spec.origin is None:
        return
    runtime = os.path.normpath(Path(spec.origin) / "../../../../libintelocl.so")
    listed = [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(":") if name]
    if os.path.exists(runtime) and runtime not in listed:
        os.environ["OCL_ICD_FILENAMES"] = ":".join([*listed, runtime])


@functools.cache
def host_threads() -> int:
    """The threads that one call may use on the CPU."""
    if _forked:  # oneTBB's threads did not survive
        return 1
    cores = len(os.sched_getaffinity(0))
    limit = os.environ.get(THREADS_VARIABLE) or str(cores)
    if not limit.isdecimal() or int(limit) < 1:
        raise ValueError(f"{THREADS_VARIABLE} must be a positive integer, but is {limit!r}")
    return min(cores, int(limit))


def check_sycl_usable(function: str) -> None:
    if _forked_with_dpctl:
        raise RuntimeError(
            f"{function}: SYCL queues do not survive a fork. Pass NumPy arrays, or start workers "
            "with multiprocessing.get_context('spawn')."
        )


def _after_fork() -> None:
    global _forked, _forked_with_dpctl
    _forked = True
    _forked_with_dpctl = "dpctl" in sys.modules
    host_threads.cache_clear()


os.register_at_fork(after_in_child=_after_fork)
