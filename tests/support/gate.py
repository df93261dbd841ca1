"""Holds back work on a SYCL queue until a test lets it go, and the fixtures of such tests."""

import threading
import time

import libraries
import numpy as np
import patterns
import pytest
from support import GPU, IS_SIMULATED

from array_select._engine.overrides import override

# In seconds. A gate gives way once the test's thread has been idle for PATIENCE, and so is waiting
# and not compiling, or else after TIMEOUT. Only a failing test gets so far.
PATIENCE = 5
TIMEOUT = 300


class _Latch:
    """The host task that drops the last reference to this stays in `__del__`."""

    def __init__(self, gate):
        self.gate, self.tester = gate, threading.get_ident()

    def __del__(self):
        gate = self.gate
        holds = gate.holds = threading.get_ident() != self.tester
        gate.reached.set()
        if holds:
            gate.gave_way = not self._opens_in_time()

    def _opens_in_time(self):
        clock, deadline = time.pthread_getcpuclockid(self.tester), time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            used = time.clock_gettime(clock)
            if self.gate.opened.wait(PATIENCE):
                return True
            if time.clock_gettime(clock) - used < 0.001:
                break
        return False


class Gate:
    """A context within which `event` stays pending. It fails if anything has waited for that.

    The runtime has one thread for all host tasks, and the gate occupies it. `event` is that of a
    second task, which joins the line only when the gate opens. So a host task that ought to wait
    for `event`, but does not, is certain to run before it.
    """

    def __init__(self, queue):
        self.queue, self.reached, self.opened = queue, threading.Event(), threading.Event()
        self.holds = self.gave_way = False

    def __enter__(self):
        if IS_SIMULATED:
            pytest.skip("the simulator runs each command at once")
        while not self.holds:  # else the task was over before this thread had let go of the latch
            self.reached.clear()
            task = self.queue._submit_keep_args_alive((_Latch(self),), [])
            assert self.reached.wait(TIMEOUT), "the thread for host tasks is stuck"
        self.event = self.queue._submit_keep_args_alive((None,), [task])
        return self

    def __exit__(self, *error):
        time.sleep(0.02)  # for any kernel that has started too early to do its damage
        self.opened.set()
        self.queue.wait()
        assert not self.gave_way, "something waited for the queue"


def copy_after(events, target, source):
    """A copy between whole, dense arrays that waits for `events` alone."""
    queue = target.sycl_queue
    return queue.memcpy_async(target.usm_data, source.usm_data, source.nbytes, list(events))


def on_queue(queue, x):
    return libraries.dpctl_tensor().asarray(np.array(x, order="C"), sycl_queue=queue)


@pytest.fixture(params=["in order", "out of order"])
def queue(request, usm):
    """A new one, on the device of `usm`."""
    import dpctl

    device = usm.put(np.zeros(1, np.int8)).sycl_device
    queue = dpctl.SyclQueue(
        device, property="in_order" if request.param == "in order" else "default"
    )
    yield queue
    queue.wait()


# A shape, and the device to plan for. On a CPU queue the first is done at once unless something is
# pending, the second is done by another thread, and the third is a chain of kernels.
PLANS = {"brief": ((2, 1100), None), "native": ((8, 5000), None), "kernels": ((2, 9000), GPU)}


@pytest.fixture(params=PLANS)
def x(request):
    """An input, with its plan in force."""
    shape, facts = PLANS[request.param]
    with override(device=facts):
        yield patterns.make("random", shape)
