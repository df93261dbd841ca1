"""The SPIR-V that ships, and the report that Intel's compiler makes of it."""

import re
import sys

import intel_report
import numpy as np
import pytest
from support import NATIVE, SYCL_MARKS

from array_select._devices import runtime

pytestmark = SYCL_MARKS

# From the SPIR-V specification.
ENTRY_POINT, EXECUTION_MODE, CAPABILITY, TYPE_INT, CONSTANT = 15, 16, 17, 21, 43
ADD, SELECT, UNSIGNED_GREATER = 128, 169, 172
DIVISIONS = (134, 135, 137, 138, 139)
FLOAT64, ATOMICS64, SUB_GROUP_SIZE = 10, 12, 35


@pytest.fixture(scope="module")
def kernels():
    """For each kernel, the operands of its instructions by their opcodes."""
    found = {}
    for launch, image in runtime.sycl().images().items():
        words, at = np.frombuffer(image, "<u4").tolist(), 5
        code = found[intel_report.short_name(launch)] = {}
        while at < len(words):
            size, opcode = divmod(words[at], 0x10000)
            code.setdefault(opcode, []).append(words[at + 1 : at + size])
            at += size
    assert len(found) == len(runtime.sycl().images()) > 100
    return found


def test_only_kernels_that_compute_in_float64_need_it(kernels):
    for name, code in kernels.items():
        assert len(code[ENTRY_POINT]) == 1
        computes = re.match(
            r"((Network|Bitonic|Team|Bucket)Select|Reply|ReadOff|SelectSorted|TeamCut|CutInPasses"
            r"|SlideWindow|RankedRoll|Descend|ReadPart|Advance|Finish|OnChip<\w+,\d+,\w+)<\w+,double",
            name,
        )
        assert ([FLOAT64] in code[CAPABILITY]) == bool(computes) == ("double" in name), name
        assert [ATOMICS64] not in code[CAPABILITY]


def test_every_kernel_states_its_lanes(kernels):
    lanes = {"intel": 16, "nvidia": 32}[NATIVE.policy]
    for name, code in kernels.items():
        assert [SUB_GROUP_SIZE, lanes] in [mode[1:] for mode in code[EXECUTION_MODE]], name


def test_no_kernel_divides_64_bits_by_a_variable(kernels):
    for name, code in kernels.items():
        wide = {number for number, bits, _ in code[TYPE_INT] if bits == 64}
        constants = {number for _, number, *_ in code[CONSTANT]}
        for opcode in DIVISIONS:
            for result_type, _, _, divisor in code.get(opcode, []):
                assert result_type not in wide or divisor in constants, name


def test_no_kernel_has_a_saturating_sum_of_two_variables(kernels):
    """DPC++ finds such sums, and emits `a + b > a ? a + b : max`, which is wrong if b is 0."""
    for name, code in kernels.items():
        constants = {number for _, number, *_ in code[CONSTANT]}
        sums = {(total, a) for _, total, a, b in code.get(ADD, []) if b not in constants}
        tests = {(test, x) for _, test, x, y in code.get(UNSIGNED_GREATER, []) if (x, y) in sums}
        assert not any((test, x) in tests for _, _, test, x, _ in code.get(SELECT, [])), name


# It takes the image for a dictionary of what to say for each device.
STAND_IN = """#!{python}
import ast, sys
def option(name): return sys.argv[sys.argv.index(name) + 1]
said = ast.literal_eval(open(option("-file")).read()).get(option("-device"), "")
if said is None:
    sys.exit("error: backend compiler failed build.")
open("kernel.bin", "w").write("\\0ELF\\n  simd_size:   16\\n" + said)
"""


@pytest.mark.parametrize(
    ("name", "said", "missed"),
    [
        ("Sort<u64>", {"pvc": "spill_size: 2048", "tgllp": "private_size: 4096"}, None),
        ("Sort<u64,double>", {"acm-g10": None, "tgllp": None}, None),
        ("Sort<u32>", {"acm-g10": "spill_size: 32"}, "Arc A770: Sort<u32> uses 32 bytes"),
        ("Sort<u8>", {"pvc": "spill_size: 2000\nprivate_size: 64"}, "Max: Sort<u8> uses 2064"),
        ("Sort<u8>", {"tgllp": "spill_size: 4100"}, "Iris Xe: Sort<u8> uses 4100"),
        ("Sort<u8>", {"pvc": None}, "does not compile, status 1: error: backend compiler"),
    ],
)
def test_the_report_holds_the_compilers_output_to_the_limits(
    tmp_path, monkeypatch, name, said, missed
):
    (tmp_path / "ocloc").write_text(STAND_IN.format(python=sys.executable))
    (tmp_path / "ocloc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    images = {f"Clean<u32,{n}>": b"{}" for n in range(9)} | {name: repr(said).encode()}
    found = intel_report.report(images)
    assert [missed in miss for miss in found] == ([True] if missed else [])


def test_the_report_allows_scratch_in_a_tenth_of_the_kernels():
    clean, spilling = intel_report.Compiled(16, 0, 0), intel_report.Compiled(16, 32, 0)
    outcomes = {f"Sort<u64,{n}>": spilling if n < 2 else clean for n in range(19)}
    assert intel_report.misses(intel_report.GPUS[1], outcomes) == [
        "Arc A770: 2 of 19 kernels use scratch"
    ]
