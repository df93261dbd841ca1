"""No strategy reads outside its input, not even a load whose value it drops.

Such a load is harmless until the array happens to end at a page that is not mapped. Here it does.
"""

import ctypes
import mmap
import os
import subprocess
import sys

import numpy as np
import pytest
from support import GPU, SYCL_MARKS, USM, needs_host

from array_select._check import devices, trials
from array_select._check.cases import HOST_CASES, KERNEL_CASES, serves
from array_select._engine.overrides import override

pytestmark = needs_host


def against_a_forbidden_page(x, side):
    """A copy of `x` that starts or ends there."""
    page, inner = mmap.PAGESIZE, -(-x.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, inner + 2 * page), np.uint8)
    for offset in (0, page + inner):
        address = ctypes.c_void_p(memory.ctypes.data + offset)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page if side == "start" else page + inner - x.nbytes
    copy = memory[start : start + x.nbytes].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


@pytest.mark.parametrize(
    "dtype",
    ["float32", *(pytest.param(d, marks=pytest.mark.once) for d in ("uint8", "float16", "int64"))],
)
@pytest.mark.parametrize(
    "case",
    [*HOST_CASES, *(pytest.param(case, marks=SYCL_MARKS) for case in KERNEL_CASES)],
    ids=lambda case: f"{case.strategy}-{case.length}",
)
def test_an_input_between_forbidden_pages(case, dtype):
    if case.strategy == "statistics" and dtype != "float32":
        pytest.skip("a CPU compiles these kernels slowly, and they load as the others do")
    if not serves(case.strategy, np.dtype(dtype).itemsize):
        pytest.skip("the strategy is for wider keys")
    host = devices.find()["host"]()
    facts = host.facts._replace(compute_units=3) if case in HOST_CASES else GPU
    for side in ("start", "end"):
        device = host._replace(put=lambda x, side=side: against_a_forbidden_page(x, side))
        with override(case.strategy, facts, **case.tuning):
            assert trials.faults_of(device, case, dtype) == []


@pytest.mark.skipif(not USM, reason="needs the SYCL back end")
def test_block_loads_when_they_are_optimised():
    """The CPU runtime's optimiser may run one whose condition is false."""
    test = f"{__file__}::test_an_input_between_forbidden_pages[radix_sort-2000-float32]"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", test],
        capture_output=True,
        text=True,
        env={**os.environ, "SYCL_PROGRAM_COMPILE_OPTIONS": ""},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "1 passed" in done.stdout
