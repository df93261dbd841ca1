import threading

import hypothesis
import numpy as np
import pytest
from libraries import Library
from support import (
    DEVICES,
    INSTRUCTION_SETS,
    LIBRARIES,
    NATIVE,
    USM,
)

from array_select._dtypes import UINT8
from array_select._engine import calls, executable

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

GUARD = 256
POISON = 0xA5


def pytest_itemcollected(item):
    parameters = list(item.callspec.params.values()) if hasattr(item, "callspec") else []
    if any(isinstance(p, Library) and p.family in ("usm", "dpnp") for p in parameters):
        item.add_marker("sycl")
    item.add_marker(pytest.mark.xdist_group(_worker_group(item, parameters)))


def _worker_group(item, parameters):
    """Tests of one group run in one process.

    Each process compiles the kernels that it launches, which takes a CPU longer than running them.
    So the tests of one strategy go together, and so do the others of one family or file.
    """
    for parameter in parameters:
        name = getattr(parameter, "strategy", parameter)
        if isinstance(name, str) and (strategy := name.split(",")[0]) in NATIVE.strategies:
            return "radix_select" if strategy == "bracket" else strategy  # they share most kernels
    folder = item.path.parent
    if folder.name in ("statistics", "groups"):
        return "statistics"
    return folder.name if folder.parent.name == "algorithms" else item.path.stem


@pytest.fixture(params=LIBRARIES, ids=str)
def library(request):
    return request.param


@pytest.fixture(params=DEVICES, ids=str)
def device(request):
    return request.param


@pytest.fixture(params=USM, ids=str)
def usm(request):
    return request.param


@pytest.fixture(params=INSTRUCTION_SETS)
def instruction_set(request):
    """Runs the host code as compiled for each instruction set that this CPU has."""
    NATIVE.limit_instruction_set(request.param)
    yield request.param
    NATIVE.limit_instruction_set(None)


def _middle(block, like):
    """What lies between a block's guard zones, as an array with the shape and dtype of `like`."""
    if hasattr(block, "usm_data"):
        return type(block)(
            like.shape, like.dtype, buffer=block.usm_data, offset=GUARD // like.itemsize
        )
    return block[GUARD:-GUARD].view(like.dtype).reshape(like.shape)


@pytest.fixture(autouse=True)
def guarded(request, monkeypatch):
    """Results, temporaries and workspace start poisoned, between guard zones that must survive."""
    calls._cache.clear()  # its calls keep the allocators that they were compiled with
    if request.node.get_closest_marker("unguarded"):
        return
    plain_allocator, plain_run = executable.allocator, executable.Executable.run
    running = threading.local()

    def guarded_allocator(place, buffer):
        plain = plain_allocator(place, buffer)
        if buffer.nbytes == 0:
            return plain
        padded = buffer._replace(shape=(buffer.nbytes + 2 * GUARD,), dtype=UINT8)

        def allocate():
            block = plain_allocator(place, padded)()
            block[...] = POISON
            if hasattr(block, "sycl_queue"):
                block.sycl_queue.wait()  # the event level does not wait for dpctl's own work
            running.blocks.append((buffer.name, block))
            return _middle(block, plain())

        return allocate

    def guarded_run(self, arrays, outs, device):
        running.blocks = []
        results = plain_run(self, arrays, outs, device)
        if device is not None:
            device.events[1].wait()
        for name, block in running.blocks:
            for zone in (block[:GUARD], block[-GUARD:]):
                found = self.program.place.library.to_numpy("guard", name, zone)
                assert np.all(found == POISON), f"a launch wrote outside the buffer {name!r}"
        running.blocks = []
        return results

    monkeypatch.setattr(executable, "allocator", guarded_allocator)
    monkeypatch.setattr(executable.Executable, "run", guarded_run)
