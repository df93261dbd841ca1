"""A call as data: named buffers and launches, for arrays of one layout wherever they lie.

Buffers are numbered: first the call's arrays, and then those of each stage in turn.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .._devices import runtime
from .._devices.base import Launches, Plan
from .._dtypes import DType
from .._libraries.base import Description, Library, Place
from .._shapes import Shape
from .requests import Request
from .view import View


class Argument(NamedTuple):
    name: str
    library: Library
    description: Description


class Buffer(NamedTuple):
    """Dense memory that a stage allocates."""

    name: str
    shape: Shape
    dtype: DType
    is_result: bool = False

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.size

    def __str__(self) -> str:
        return f"{self.nbytes} bytes for {self.dtype.name} of shape {self.shape}"


class Launch(NamedTuple):
    request: Request
    plan: Plan


class Wait(NamedTuple):
    """The end of a stage whose sequel depends on the data."""

    buffer: int  # a small one, which is downloaded
    decide: Callable[[NDArray[Any]], Hashable]  # from its values to an outcome, or an error
    sequel: Callable[[Any], "Stage"]  # from the outcome
    assumed: Hashable  # the outcome that `explain` follows
    way_round: str  # what to tell a caller who cannot wait


class Stage(NamedTuple):
    """Launches that are queued together. They run in order, and share one workspace."""

    buffers: tuple[Buffer, ...]
    launches: tuple[Launch, ...]
    results: dict[str, View]  # those that are allocated so far
    wait: Wait | None
    bundle: Launches | None  # the launches' plans, as a device takes them

    @property
    def workspace_blocks(self) -> list[int]:
        """The size of each. There are several if the device cannot allocate it all at once."""
        return runtime.replay().workspace_blocks(self.bundle) if self.launches else []

    def and_later(self) -> Iterator["Stage"]:
        """Past a wait, the stages are those of its assumed outcome."""
        yield self
        if self.wait:
            yield from self.wait.sequel(self.wait.assumed).and_later()

    def steps(self) -> Iterator[tuple[str, str]]:
        """The operation and the strategy of each, from here on."""
        for stage in self.and_later():
            yield from ((own.request.operation, own.plan.strategy) for own in stage.launches)
            if stage.wait:
                yield "download", "wait"

    def extra_bytes(self) -> int:
        """The most memory that it and the later stages take beyond the results."""
        stages = list(self.and_later())
        temporaries = sum(b.nbytes for stage in stages for b in stage.buffers if not b.is_result)
        return temporaries + max(sum(stage.workspace_blocks) for stage in stages)


class Program(NamedTuple):
    place: Place
    inputs: tuple[Argument, ...]
    outs: tuple[Argument, ...]  # one for each result, or none
    result_names: tuple[str, ...]
    first: Stage

    def copied_bytes(self) -> int:
        """Of the arrays that the kernels cannot address."""
        described = [argument.description for argument in (*self.inputs, *self.outs)]
        return sum(math.prod(d.shape) * d.dtype.size for d in described if d.needs_copy)
