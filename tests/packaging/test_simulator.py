"""The Intel GPU simulator itself. tools/intel/planted.py shows that it catches faults."""

import os
import subprocess
import sys

import pytest
from support import IS_SIMULATED

FREES_DURING_LAUNCHES = """
import sys, threading, dpctl.memory
from array_select._devices.sycl import tensor

sys.setswitchinterval(1e-5)
array, done = tensor.empty(64, dtype="int32"), threading.Event()

def allocate_and_free():
    while not done.is_set():
        [dpctl.memory.MemoryUSMDevice(70_000, queue=array.sycl_queue) for _ in range(8)]

for _ in range(2):
    threading.Thread(target=allocate_and_free).start()
try:
    for value in range(10_000):
        array[...] = value
finally:
    done.set()
print(int(array[63]))
"""


@pytest.mark.skipif(not IS_SIMULATED, reason="it needs tools/intel/simulate.py")
@pytest.mark.usefixtures("usm")
def test_one_thread_may_free_memory_while_another_launches():
    """Unless the simulator keeps those apart, Intel's driver crashes in most runs of this."""
    variables = os.environ | {"MALLOC_PERTURB_": "85"}  # which fills freed memory with junk
    command = [sys.executable, "-P", "-c", FREES_DURING_LAUNCHES]
    assert subprocess.check_output(command, env=variables, text=True) == "9999\n"
