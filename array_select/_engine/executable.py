"""Runs a Program on arrays. Whatever is the same for every call is worked out beforehand."""

import functools
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from .._devices.base import Device, Plan
from .._dtypes import UINT8
from .._libraries import to_host
from .._libraries.base import Allocator, Place
from .._results import Array
from .operation import Operation
from .overlap import Footprint
from .program import Buffer, Program, Stage, Wait, workspace_blocks


def allocator(place: Place, buffer: Buffer) -> Allocator:
    if buffer.nbytes >> 56:  # beyond any address space; some libraries would overflow
        return _refuse
    return (place.allocator if buffer.is_result else place.scratch_allocator)(
        buffer.shape, buffer.dtype
    )


def _refuse() -> Array:
    raise MemoryError


class Allocators(dict[Buffer | int, tuple[Buffer, Allocator]]):
    """Each buffer with its allocator, at one place. A size stands for a block of workspace."""

    CAPACITY = 64

    def __init__(self, place: Place) -> None:
        self.place = place

    def __missing__(self, key: Buffer | int) -> tuple[Buffer, Allocator]:
        if len(self) >= self.CAPACITY:
            self.clear()
        buffer = Buffer("workspace", (key,), UINT8) if isinstance(key, int) else key
        found = self[key] = buffer, allocator(self.place, buffer)
        return found


class _ReadyStage:
    __slots__ = (
        "_address", "_allocators", "_blocks", "_function", "_launches", "_place", "results",
        "sequel", "wait",
    )  # fmt: skip

    wait: Wait | None
    sequel: Callable[[Hashable], "_ReadyStage"]  # with a wait
    results: list[tuple[int, Callable[[Array], Any] | None]]  # without: buffers and their wrappers

    def __init__(
        self,
        function: str,
        allocators: Allocators,
        plans: Sequence[Plan],
        buffers: Sequence[Buffer],
    ) -> None:
        place = allocators.place
        self._function, self._place, self._address = function, place, place.library.address
        self._launches = place.device.planner.Launches(plans) if plans else None
        blocks = workspace_blocks(plans)
        self._blocks = len(blocks)
        # A launch counts the blocks from the end.
        keys: list[Buffer | int] = [*buffers, *blocks[::-1]]
        self._allocators = [allocators[key] for key in keys]

    @classmethod
    def of(cls, operation: Operation, program: Program, stage: Stage) -> "_ReadyStage":
        ready = cls(operation.function, Allocators(program.place), stage.plans, stage.buffers)
        ready.wait = stage.wait
        if wait := stage.wait:
            # The last outcome is the likeliest next one, and most waits have only one.
            ready.sequel = functools.lru_cache(maxsize=1)(
                lambda outcome: cls.of(operation, program, wait.sequel(outcome))
            )
        elif not program.outs:
            views = [stage.results[name] for name in program.result_names]
            ready.results = [
                (view.buffer, program.place.wrapper(operation.gives_scalars and not view.shape))
                for view in views
            ]
        return ready

    def run(self, arrays: list[Array], addresses: list[int], device: Device) -> None:
        """Add this stage's buffers to both lists, and queue its launches."""
        for buffer, allocate in self._allocators:
            try:
                array = allocate()
            except self._place.memory_errors as error:
                raise self._cannot_allocate(buffer) from error
            arrays.append(array)
            addresses.append(self._address(array))
        if self._launches is not None:
            try:
                device.submit(self._launches, addresses, arrays)
            except ValueError as error:  # the host's code has met a bad value
                raise ValueError(f"{self._function}: {error}") from None
        if self._blocks:
            del arrays[-self._blocks :], addresses[-self._blocks :]

    def _cannot_allocate(self, buffer: Buffer) -> MemoryError:
        limit = self._place.device.facts.max_allocation
        return MemoryError(
            f"{self._function}: cannot allocate {buffer}"
            + (f"; the device allocates at most {limit} at once" if buffer.nbytes > limit else "")
        )


class Executable:
    __slots__ = (
        "_address_of", "_arguments", "_copied", "_device", "_first", "_footprints", "_operation",
        "program",
    )  # fmt: skip

    def __init__(self, operation: Operation, program: Program) -> None:
        self.program = program
        self._operation = operation
        self._device = program.place.device
        self._arguments = (*program.inputs, *program.outs)
        self._address_of = [argument.library.address for argument in self._arguments]
        self._copied = [n for n, a in enumerate(self._arguments) if a.description.needs_copy]
        self._footprints = [Footprint(a.description) for a in self._arguments if program.outs]
        self._first = _ReadyStage.of(operation, program, program.first)

    def resized(
        self,
        operation: Operation,
        allocators: Allocators,
        plans: Sequence[Plan],
        buffers: Sequence[Buffer],
    ) -> "Executable":
        """That of another call of its family, which has one stage and no `out`.

        It shares `program`, whose sizes are then not its own.
        """
        other = Executable.__new__(Executable)
        other.program, other._operation, other._device = self.program, operation, self._device
        other._arguments, other._address_of = self._arguments, self._address_of
        other._copied, other._footprints = self._copied, self._footprints
        other._first = _ReadyStage(operation.function, allocators, plans, buffers)
        other._first.wait, other._first.results = None, self._first.results
        return other

    def addresses(self, arrays: Sequence[Array]) -> list[int]:
        return list(map(operator.call, self._address_of, arrays))

    def check_overlaps(self, addresses: Sequence[int]) -> None:
        """The one check of `out` that depends on where the arrays lie."""
        inputs, footprints = len(self.program.inputs), self._footprints
        for own in range(inputs, len(self._arguments)):
            in_place = (
                self._operation.works_in_place
                and addresses[own] == addresses[0]
                and footprints[own].lies_as(footprints[0])
            )
            for other in range(1 if in_place else 0, own):
                if footprints[own].overlaps(addresses[own], footprints[other], addresses[other]):
                    raise ValueError(
                        f"{self._operation.function}: {self._arguments[own].name} overlaps the "
                        + ("other result" if other >= inputs else "input")
                    )

    def run(self, arrays: list[Array], outs: Sequence[Any], device: Device | None) -> Any:
        """`arrays` are the inputs and outs as adopted, and are used up. `outs` are as passed."""
        if len(arrays) - len(outs) > 1 and self._device.is_synchronous:
            self._operation.check_values(arrays[1 : len(self.program.inputs)])
        addresses = self.addresses(arrays)
        if outs:
            self.check_overlaps(addresses)
            adopted = arrays.copy()
        for number in self._copied:
            library = self._arguments[number].library
            arrays[number] = library.copy(arrays[number])
            addresses[number] = library.address(arrays[number])

        stage, device = self._first, device or self._device
        stage.run(arrays, addresses, device)
        while wait := stage.wait:
            values = to_host(self._operation.function, "x", arrays[wait.buffer])
            stage = stage.sequel(wait.decide(values))
            stage.run(arrays, addresses, device)

        if outs:
            for number in range(len(self.program.inputs), len(adopted)):
                self._arguments[number].library.written(adopted[number], arrays[number])
            return self._operation.pack(outs)
        results = []
        for number, wrap in stage.results:
            results.append(wrap(arrays[number]) if wrap else arrays[number])
        return self._operation.pack(results)
