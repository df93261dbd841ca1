"""The SPIR-V that ships."""

import re

import numpy as np
import pytest
from kernels import shipped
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
    for name, _, image in shipped():
        words, at = np.frombuffer(image, "<u4").tolist(), 5
        code = found[name] = {}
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
            r"((Network|Team|Bucket)Select|Reply|ReadOff|ReadSorted|TopPBisect|TopPInPasses"
            r"|SlideWindow|RankedRoll|Descend|OnChip<\w+,\d+,\w+"
            r"|LocalSettings<PanelPasses<\w+Goal"
            r"|ReadSortedRows|Sort(ShortRows|Tiles)<.*QuantileResults)<\w+,double",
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
