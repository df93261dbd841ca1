"""A stream on an NVIDIA GPU."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from . import runtime
from .base import Device, DeviceFacts, Launches


@functools.cache
def _facts(ordinal: int) -> DeviceFacts:
    _, multiprocessors = runtime.cuda().devices()[ordinal]
    return DeviceFacts(False, multiprocessors, groups_progress=True)


class CudaDevice(Device):
    """`stream` returns the array library's current stream, which may differ at each submission."""

    def __init__(self, ordinal: int, stream: Callable[[], int]) -> None:
        self.planner = runtime.cuda()
        self.facts = _facts(ordinal)
        self.ordinal = ordinal
        self.stream = stream

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        # The library's allocator is ordered with this stream, so memory that is freed now is not
        # used again before these launches end.
        self.planner.submit(launches, addresses, self.ordinal, self.stream())


class PoolSharingDevice(CudaDevice):
    """For a library whose pool goes on handing out the memory that a captured graph uses.

    CuPy's does, while torch gives each graph a pool of its own.
    """

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        stream = self.stream()
        self.planner.lend_to_graph(owners, self.ordinal, stream)
        self.planner.submit(launches, addresses, self.ordinal, stream)
