"""What native code needs to run a stage: ways to allocate, and to submit.

src_cpp/replay/stage.hpp reads these tuples by position.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._devices.base import Device, Launches, Stream
from .._dtypes import UINT8
from .._libraries.base import Allocator, Place
from .program import Buffer, Stage


class Runner(NamedTuple):
    submit: Callable[[Launches, list[int], Sequence[Any]], None]
    is_direct: bool  # native code may run the launches itself, in place of `submit`
    stream: Stream | None  # where it runs them, if not on the host
    allocate_workspace: Callable[[int], Any] | None
    # It gets an error, and the buffer or the size of the workspace that could not be allocated, or
    # else None. It may raise a clearer error.
    explain: Callable[[BaseException, Buffer | int | None], None]


def runner_for(function: str, place: Place, device: Device) -> Runner:
    explain = functools.partial(_explain, function, place)
    workspace = place.workspace_allocator()
    return Runner(device.submit, device.is_direct, device.stream, workspace, explain)


def _explain(function: str, place: Place, error: BaseException, about: Buffer | int | None) -> None:
    if about is None:
        if type(error) in (ValueError, IndexError):  # the host's code has met a bad value
            raise type(error)(f"{function}: {error}") from None
    elif isinstance(error, place.memory_errors):
        buffer = Buffer("workspace", (about,), UINT8) if isinstance(about, int) else about
        limit = place.device.facts.max_allocation
        raise MemoryError(
            f"{function}: cannot allocate {buffer}"
            + (f"; the device allocates at most {limit} at once" if buffer.nbytes > limit else "")
        ) from error


Allocation = tuple[Buffer, Allocator]
ReadyStage = tuple[Launches | None, tuple[Allocation, ...]]


def allocation(place: Place, buffer: Buffer) -> Allocation:
    allocator_for = place.allocator if buffer.is_result else place.scratch_allocator
    return buffer, allocator_for(buffer.shape, buffer.dtype)


def ready_stage(place: Place, stage: Stage) -> ReadyStage:
    return stage.bundle, tuple([allocation(place, buffer) for buffer in stage.buffers])
