"""``python -m array_select --check``: every strategy on every device, against NumPy on the host.

It is the first thing to run on a device that nobody has tested, so it expects the worst. Each
device gets a process of its own, and each step is printed before it starts. If a driver crashes or
hangs, the last line says where.
"""

import multiprocessing
import signal
import sys
from collections.abc import Sequence

import numpy as np

from .._engine.overrides import override
from . import devices, timing, trials
from .cases import HOST_CASES, KERNEL_CASES, Case, serves
from .devices import CheckedDevice

DTYPES = ("uint8", "float16", "float32", "int64", "float64")  # every width of key, and both kinds
FAULTS_SHOWN = 3  # for each strategy

OLD_DRIVER = """\
  A crash at the first kernel is most likely in the driver's compiler, IGC. The oldest that is
  known to compile these kernels is 1.0.17537, of 2024."""
NO_GPU = """\
No GPU was checked. An Intel GPU needs the SYCL back end, its driver, and the group "render". An
NVIDIA GPU needs the CUDA back end, and CuPy or torch."""


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, flush=True)


def check_strategy(device: CheckedDevice, cases: list[Case], dtypes: Sequence[str]) -> list[str]:
    """Returns what went wrong."""
    facts = device.facts._replace(is_cpu=cases[0] in HOST_CASES)
    faults = []
    for dtype in dtypes:
        if dtype in device.lacks or not serves(cases[0].strategy, np.dtype(dtype).itemsize):
            continue
        say(f" {dtype}", end="")
        for case in cases:
            with override(case.strategy, facts, **case.tuning):
                faults += trials.faults_of(device, case, dtype)
    return faults


def check_device(device: CheckedDevice, dtypes: Sequence[str], is_timed: bool) -> int:
    """Returns the number of faults."""
    say(f"\n{device.description}")
    cases = HOST_CASES * device.runs_host_code + KERNEL_CASES * device.runs_kernels
    strategies = list(dict.fromkeys(case.strategy for case in cases))
    count = 0
    for number, strategy in enumerate(strategies, 1):
        say(f"  [{number:2}/{len(strategies)}] {strategy + ':':22}", end="")
        its_cases = [case for case in cases if case.strategy == strategy]
        faults = check_strategy(device, its_cases, dtypes)
        say(f"  FAILED {len(faults)} calls" if faults else "  ok")
        for fault in faults[:FAULTS_SHOWN]:
            say(f"      {fault}")
        count += len(faults)
    return count + timing.report(device, say, is_timed)


def _check_and_exit(name: str, dtypes: Sequence[str], is_timed: bool) -> None:
    sys.exit(1 if check_device(devices.find()[name](), dtypes, is_timed) else 0)


def run(dtypes: Sequence[str], is_timed: bool) -> bool:
    """Print the report, and return whether all is well."""
    names = list(devices.find())
    if not names:
        say("\nFAILED: there is no device to check.")
        return False
    say("\nEach kernel is compiled when it is first used, so a SYCL device takes a few minutes.")
    failed = []
    spawning = multiprocessing.get_context("spawn")
    for name in names:
        process = spawning.Process(target=_check_and_exit, args=(name, dtypes, is_timed))
        process.start()
        process.join()
        if status := process.exitcode:
            failed.append(name)
            if status < 0:
                say(f"\n  CRASHED: {signal.strsignal(-status)}")
                if ":gpu:" in name:
                    say(OLD_DRIVER)
    if not any(":gpu:" in name or name.startswith("cuda") for name in names):
        say(f"\n{NO_GPU}")
    if failed:
        say(f"\nFAILED on {', '.join(failed)}. Please paste all of this into a bug report.")
    else:
        say(f"\nEvery answer was right on {', '.join(names)}.")
    return not failed
