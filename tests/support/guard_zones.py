"""Results, temporaries and workspace start poisoned, between guard zones that must survive.

The zones come from the functions that native code calls to allocate and to submit. So they also
guard a call that it answers by itself.
"""

import threading

import numpy as np

from array_select._dtypes import UINT8
from array_select._engine import runner
from array_select._engine.builder import Builder
from array_select._engine.program import Buffer
from array_select._libraries import LIBRARIES

GUARD = 256
POISON = 0xA5


def allocated(allocator):
    return allocator() if callable(allocator) else np.empty(*allocator)


def _middle(block, like):
    """What lies between a block's guard zones, as an array with the shape and dtype of `like`."""
    if hasattr(block, "usm_data"):
        return type(block)(
            like.shape, like.dtype, buffer=block.usm_data, offset=GUARD // like.itemsize
        )
    return block[GUARD:-GUARD].view(like.dtype).reshape(like.shape)


class Blocks(threading.local):
    """Those of this thread's call, each with its name and the array in its middle."""

    def __init__(self):
        self.all = []

    def allocate(self, place, buffer):
        allocator_for = place.allocator if buffer.is_result else place.scratch_allocator
        like = allocated(allocator_for(buffer.shape, buffer.dtype))
        if buffer.nbytes == 0:
            return like
        if not isinstance(like, np.ndarray) and place.device.is_synchronous:
            allocator_for = place.allocator  # torch's scratch is NumPy's for most dtypes
        block = allocated(allocator_for((buffer.nbytes + 2 * GUARD,), UINT8))
        block[...] = POISON
        if hasattr(block, "sycl_queue"):
            block.sycl_queue.wait()  # the event level does not wait for dpctl's own work
        array = _middle(block, like)
        self.all.append((buffer.name, block, array))
        return array

    def check(self, owners):
        self.all = [own for own in self.all if any(own[2] is owner for owner in owners)]
        for name, block, _ in self.all:
            for zone in (block[:GUARD], block[-GUARD:]):
                found = LIBRARIES[type(zone)].to_numpy("guard", name, zone)
                assert np.all(found == POISON), f"a launch wrote outside the buffer {name!r}"


def install(monkeypatch):
    blocks, plain_runner_for = Blocks(), runner.runner_for

    def allocation(place, buffer):
        return buffer, lambda: blocks.allocate(place, buffer)

    def runner_for(function, place, device):
        def submit(launches, addresses, owners):
            device.submit(launches, addresses, owners)
            if hasattr(device, "events"):
                device.events[1].wait()
            blocks.check(owners)

        def allocate_workspace(size):
            return blocks.allocate(place, Buffer("workspace", (size,), UINT8))

        plain = plain_runner_for(function, place, device)
        return plain._replace(submit=submit, is_direct=False, allocate_workspace=allocate_workspace)

    monkeypatch.setattr(runner, "allocation", allocation)
    monkeypatch.setattr(runner, "runner_for", runner_for)


def shift_results(monkeypatch, elements):
    """Makes every launch write its first result so many elements from where it should."""
    launch = Builder.launch

    def shifted(builder, request, placement):
        moved = request.values.offset + elements * request.values.dtype.size
        values = request.values._replace(offset=moved)
        return launch(builder, request.replaced(values=values), placement)

    monkeypatch.setattr(Builder, "launch", shifted)
