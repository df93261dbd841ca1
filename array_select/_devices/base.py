"""What a device tells the planner, and how it takes work."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

Plan = Any  # made by a native module's `Planner`
Launches = Any  # the plans of one stage, from that module's `bundle`


class DeviceFacts(NamedTuple):
    """The fields are those of the planner's `Device`, in src_cpp/core/."""

    is_cpu: bool
    compute_units: int
    local_bytes: int = 32768
    max_group: int = 256
    has_float64: bool = True
    groups_progress: bool = False
    max_allocation: int = sys.maxsize


class Stream(NamedTuple):
    """The array library's current CUDA stream on a device. It may differ at each submission."""

    ordinal: int
    handle: Callable[[], int]


class Device(ABC):
    planner: ModuleType  # the native module whose plans this device takes
    facts: DeviceFacts
    is_synchronous = False  # whether `submit` returns only when the launches are done
    is_direct = False  # whether `submit` only runs the launches, which native code can do by itself
    stream: Stream | None = None

    @abstractmethod
    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        """Run launches in order, and keep `owners` alive until they end.

        `addresses` are those of the owners, by the buffers' numbers. The workspace comes last.
        """
