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
        # The library's allocator is ordered with its stream, so nothing needs keeping alive.
        self.planner.submit(launches, addresses, self.ordinal, self.stream())
