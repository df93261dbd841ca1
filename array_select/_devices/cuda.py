"""A stream on an NVIDIA GPU."""

import functools
from collections.abc import Sequence
from typing import Any

from . import runtime
from .base import Device, DeviceFacts, Launches, Stream


@functools.cache
def _facts(ordinal: int) -> DeviceFacts:
    _, multiprocessors = runtime.cuda().devices()[ordinal]
    return DeviceFacts(False, multiprocessors, groups_progress=True)


class CudaDevice(Device):
    is_direct = True
    stream: Stream

    def __init__(self, stream: Stream) -> None:
        self.planner = runtime.cuda()
        self.facts = _facts(stream.ordinal)
        self.stream = stream

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        # The library's allocator is ordered with this stream, so memory that is freed now is not
        # used again before these launches end.
        self.planner.submit(launches, addresses, self.stream.ordinal, self.stream.handle())


class PoolSharingDevice(CudaDevice):
    """For a library whose pool goes on handing out the memory that a captured graph uses.

    CuPy's does, while torch gives each graph a pool of its own.
    """

    is_direct = False

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        ordinal, stream = self.stream.ordinal, self.stream.handle()
        self.planner.lend_to_graph(owners, ordinal, stream)
        self.planner.submit(launches, addresses, ordinal, stream)
