"""Check the installed package on simulated Intel GPUs. This is what ``make test-intel`` runs.

For each GPU: the planted faults, the compiler's report with its audit, the self-check, tests of the
forced strategies, and the demo's composite. Between them, they must launch every kernel.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import compiler_report
import planted
from gpus import GPUS, Gpu
from install import CHECKOUT, OUTPUT
from kernels import never_launched, runnable
from simulate import environment

LINES_SHOWN = 30  # of a step that fails

TESTS = (
    *sorted(map(str, CHECKOUT.glob("tests/algorithms/*/test_*_strategies.py"))),
    "tests/algorithms/elementwise",
    "tests/algorithms/ranks/test_ranks.py::test_results_that_go_back_by_windows",
    "tests/algorithms/select/test_many_targets.py",
    "tests/algorithms/sort/test_sample_sort.py",
    "tests/algorithms/statistics/test_long_slices.py",
    "tests/algorithms/top_p/test_sampling.py::test_a_small_k_alone_is_a_top_k",
    "tests/algorithms/test_kernel_variants.py",
    "tests/algorithms/test_thresholds.py::test_both_sides_of_every_threshold_on_the_length_of_a_row",
    "tests/engine/test_intel_gpus.py",
    "tests/packaging/test_simulator.py",
)
# Without -P, Python would import the checkout's array_select, which has no compiled modules.
STEPS = {
    "self-check": ["-P", "-m", "array_select", "--check", "--no-timing"],
    # A test's name has its array library and its device.
    "tests": ["-P", "-m", "pytest", "-q", "-k", "usm:level_zero", *TESTS],
    "composite": ["examples/composite.py", "--check"],
}


def run_steps(gpu: Gpu) -> list[str]:
    """Returns its complaints."""
    log = OUTPUT / f"{gpu.product}-launches.jsonl"
    log.write_text("")
    variables = environment(gpu, log=log)
    for step, arguments in STEPS.items():
        output = OUTPUT / f"{gpu.product}-{step}.txt"
        start, logged = time.monotonic(), log.stat().st_size
        with output.open("w") as file:
            command = [sys.executable, *arguments]
            done = subprocess.run(command, env=variables, cwd=CHECKOUT, stdout=file, stderr=file)
        if done.returncode != 0:
            end = "".join(output.read_text().splitlines(keepends=True)[-LINES_SHOWN:])
            return [f"{gpu.name}: the step `{step}` failed. {output} ends with:\n{end}"]
        if log.stat().st_size == logged:
            return [f"{gpu.name}: the step `{step}` did not use the GPU"]
        print(f"{gpu.name}: {step} passed, in {time.monotonic() - start:.0f} s.", flush=True)

    missed, count = never_launched(gpu, log), len(runnable(gpu))
    print(f"{gpu.name}: {count - len(missed)} of {count} kernels ran.", flush=True)
    return [f"{gpu.name}: {kernel.name} never ran" for kernel in missed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", nargs="+", choices=GPUS, default=["a770", "b580"])
    gpus = [GPUS[name] for name in parser.parse_args().gpus]

    # Nothing that follows means anything unless the simulator can fail.
    if complaints := [complaint for gpu in gpus for complaint in planted.check(gpu)]:
        sys.exit("\n".join(complaints))
    complaints = compiler_report.report(gpus)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for found in pool.map(run_steps, gpus):
            complaints += found
    if complaints:
        sys.exit("\n".join(["", *complaints]))
    print("\nAll passed. This was a simulation: it says nothing of speed, or of real hardware.")


if __name__ == "__main__":
    main()
