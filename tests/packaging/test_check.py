"""``python -m array_select --check``: it covers every strategy, and it can fail."""

import itertools
import os
import re
import subprocess
import sys
import types

import numpy as np
import pytest
from strategy_cases import THREADS
from support import GPU, LIBRARIES, NATIVE, needs_host, needs_sycl

import array_select as sel
from array_select._check import devices
from array_select._check.cases import HOST_CASES, KERNEL_CASES
from array_select._check.reference import Answer
from array_select._check.trials import trials_of
from array_select._engine.overrides import override

pytestmark = pytest.mark.unguarded


def check(*arguments, folder):
    """Outside of the checkout, and with the kernels optimised, as a user has it."""
    unwanted = ("SYCL_PROGRAM_COMPILE_OPTIONS", "CL_CONFIG_CPU_O0_VECTORIZATION")
    (folder / "pytest.py").write_text("raise ImportError('users have no pytest')")
    return subprocess.run(
        [sys.executable, *arguments, "--check"],
        capture_output=True,
        text=True,
        timeout=1200,
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in unwanted},
    )


def test_every_strategy_has_a_case():
    assert {case.strategy for case in HOST_CASES + KERNEL_CASES} == set(NATIVE.strategies)


@pytest.mark.parametrize(
    ("cases", "facts"), [(KERNEL_CASES, GPU), (HOST_CASES, THREADS)], ids=["kernels", "host"]
)
def test_every_kind_of_launch_has_a_trial(device, cases, facts):
    """A strategy may serve several requests, so its name alone would not show a gap."""
    if facts.is_cpu and device.is_gpu:
        pytest.skip("strategies for CPUs")
    planned, holder = set(), types.SimpleNamespace(put=device.put)
    for case, dtype in itertools.product(cases, ("uint8", "float32", "int64")):
        with override(case.strategy, facts, **case.tuning):
            for trial in trials_of(holder, case.strategy, case.length, dtype):
                steps = sel.explain(trial.function, *trial.arguments, **trial.options).steps
                planned |= {operation for operation, _ in steps}
    only_for_kernels = {"order_top"} if facts.is_cpu else set()
    assert set(NATIVE.co_operands) - planned == only_for_kernels


def test_every_device_passes_with_optimised_kernels(tmp_path):
    done = check("-m", "array_select", "--dtypes", "float32", "int64", folder=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(f"Every answer was right on {', '.join(devices.find())}.\n")
    has_kernels = any(library.family == "usm" or library.is_gpu for library in LIBRARIES)
    for case in KERNEL_CASES if has_kernels else HOST_CASES:
        assert f"] {case.strategy + ':':22} float32 int64  ok" in done.stdout
    assert done.stdout.count("  nanmedian(float32(32, ") == len(devices.find())


ONE_STRATEGY = """
from array_select.__main__ import main
from array_select._check import cases, timing

cases.HOST_CASES.clear()
cases.KERNEL_CASES[:] = [case for case in cases.KERNEL_CASES if case.strategy == "top_p_histogram"]
timing.report = lambda *arguments: 0
if __name__ == "__main__":
    main()
"""


@needs_sycl
def test_a_groups_maximum_is_right_when_optimised(tmp_path):
    """The 2026 runtime compiled it wrongly here, and the test above is too slow to repeat there."""
    (tmp_path / "one.py").write_text(ONE_STRATEGY)
    done = check("one.py", "--dtypes", "float32", folder=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{'top_p_histogram:':22} float32  ok" in done.stdout


# Each device's process imports this script again, and so gets the fault too.
FAULTY = """
import os, signal
from array_select.__main__ import main
from array_select._check import devices
from array_select._engine.builder import Builder

launch = Builder.launch

def faulty(builder, request, placement):
    if request.operation == "extreme":
        {fault}
    return launch(builder, request, placement)

Builder.launch = faulty
devices.find = lambda: {{"host": devices._host}}
if __name__ == "__main__":
    main()
"""


@needs_host
@pytest.mark.parametrize(
    ("fault", "report"),
    [
        (
            "request = request.replaced(ordering=request.ordering._replace(descending=True))",
            "calls\n      nanargmin(uint8(70, 13), axis=1): element ",
        ),
        ("raise RuntimeError('no compiler')", "axis=1): RuntimeError: no compiler"),
        ("os.kill(os.getpid(), signal.SIGKILL)", f"{'host_reduce:':22} uint8\n  CRASHED: Killed"),
    ],
    ids=["mismatch", "error", "crash"],
)
def test_a_fault_is_placed_and_fails_the_check(tmp_path, fault, report):
    (tmp_path / "faulty.py").write_text(FAULTY.format(fault=fault))
    done = check("faulty.py", folder=tmp_path)
    assert done.returncode == 1
    assert report in done.stdout
    assert f"{'host_adaptive_sort:':22} uint8 float16 float32 int64 float64  ok" in done.stdout
    assert "FAILED on host." in done.stdout


@needs_host
def test_without_timing_the_large_calls_are_still_checked(tmp_path):
    fault = "assert request.x.size < 2**20, 'a large call'"
    (tmp_path / "faulty.py").write_text(FAULTY.format(fault=fault))
    done = check("faulty.py", "--no-timing", "--dtypes", "float32", folder=tmp_path)
    assert done.returncode == 1
    assert re.search(r" median\(float32\(1048576,\)\) +ok\n", done.stdout)
    assert "argmin(float32(1048576,)): AssertionError: a large call" in done.stdout
    assert "milliseconds" not in done.stdout


def test_answers_are_compared_by_their_bits_or_within_rounding():
    exact, one = Answer(np.float32([0.0, np.nan])), np.ones(2)
    assert exact.mismatch(np.float32([0.0, np.nan])) is None
    assert exact.mismatch(np.float32([-0.0, np.nan])) == "element 0 is -0.0, not 0.0 (wrong: 1)"
    assert exact.mismatch(np.float64([0.0, np.nan])) == "gave float64(2,), not float32(2,)"
    rounded = Answer(np.array([0.1, np.nan]), one)
    assert rounded.mismatch(np.float32([0.1, np.nan])) is None
    for wrong in ([0.10001, np.nan], [np.nan, np.nan], [0.1, 0]):
        assert rounded.mismatch(np.float32(wrong)).startswith("element")
