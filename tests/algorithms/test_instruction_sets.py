"""The host code as compiled for each instruction set. Other tests see only the CPU's best."""

import re
import subprocess

import numpy as np
import patterns
import pytest
from strategy_cases import THREADS
from support import LIBRARIES, NATIVE, Check, needs_host
from workload import exercise, exercise_steps

from array_select._check.cases import HOST_CASES, HOST_STEPS
from array_select._engine.overrides import override

pytestmark = needs_host
DTYPES = ["uint8", "float16", "float32", "float64"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_strategy(dtype, instruction_set):
    for strategy, length, tuning in HOST_CASES:
        if strategy in HOST_STEPS:
            continue
        rows = 70 if strategy == "host_lanes" or length == 33 else 2  # more than a tile
        for axis, pattern in ((1, "bits"), (0, "special")):
            x = patterns.make(pattern, (rows, length) if axis else (length, rows), dtype)
            with override(strategy, THREADS, **tuning):
                exercise(Check(LIBRARIES[0], x, strategy=strategy), strategy, axis, length)


@pytest.mark.parametrize("dtype", DTYPES)
def test_functions_of_several_launches(dtype, instruction_set):
    exercise_steps(LIBRARIES[0], dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_element_is_found_in_every_lane(dtype, instruction_set):
    x = np.ones((130, 700), dtype)
    x[np.arange(130), np.arange(130)] = 0
    check = Check(LIBRARIES[0], x)
    check.extremes(1)
    check.top_k(2, axis=1, mode="smallest")
    with override("host_quickselect"):
        check.kthvalue(1, axis=1)


@pytest.fixture(scope="module")
def code():
    if "Intel" not in getattr(NATIVE, "compiler", ""):
        pytest.skip("not built by icpx")
    command = ["objdump", "--disassemble", "--no-show-raw-insn", NATIVE.__file__]
    return subprocess.run(command, capture_output=True, check=True).stdout


def test_no_histogram_is_vectorised(code):
    """Under a condition, icpx also adds what the lanes that fail it would have added."""
    assert code.count(b"vpconflict") == 0


def test_no_loop_narrows_its_offsets(code):
    """icpx tests that a vector of offsets fits 32 unsigned bits, and then uses them as signed."""
    assert b"kortest" in code
    narrowing = rb"\t(?:kortest|vptest).*\n.*\tjn?e .*\n.*\t(?:vpmovqd|vshufps +\$0x88,)"
    assert len(re.findall(narrowing, code)) == 0
