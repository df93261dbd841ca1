"""Runs a Program on arrays. Whatever is the same for every call is worked out beforehand."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from .._devices.base import Device
from .._dtypes import UINT8
from .._libraries import to_host
from .._libraries.base import Allocator, Place
from .._results import Array
from .operation import Operation
from .overlap import Footprint
from .program import Buffer, Program, Stage
from .requests import MAX_OPERANDS

# While a stage is submitted, these two follow the addresses of the buffers.
_WORKSPACE = -2
_NULL = -1


def allocator(place: Place, buffer: Buffer) -> Allocator:
    if buffer.nbytes >> 56:  # beyond any address space; some libraries would overflow
        return _refuse
    return (place.allocator if buffer.is_result else place.scratch_allocator)(
        buffer.shape, buffer.dtype
    )


def _refuse() -> Array:
    raise MemoryError


class _ReadyStage:
    def __init__(self, function: str, place: Place, stage: Stage) -> None:
        self.results, self.wait = stage.results, stage.wait
        self._function, self._place = function, place
        self._address = place.library.address
        workspace = Buffer("workspace", (stage.workspace_bytes,), UINT8)
        self._has_workspace = workspace.nbytes > 0
        buffers = (*stage.buffers, workspace) if self._has_workspace else stage.buffers
        self._allocators = [(buffer, allocator(place, buffer)) for buffer in buffers]
        self._launches = []
        for _, plan, operands in stage.launches:
            slots = [(_NULL, 0) if v is None else (v.buffer, v.offset) for v in operands]
            unused = [(_NULL, 0)] * (MAX_OPERANDS - len(slots))
            self._launches.append(
                (plan, [(_WORKSPACE if self._has_workspace else _NULL, 0), *slots, *unused])
            )
        if wait := stage.wait:
            # The last outcome is the likeliest next one, and most waits have only one.
            self.sequel = functools.lru_cache(maxsize=1)(
                lambda outcome: _ReadyStage(function, place, wait.sequel(outcome))
            )

    def run(self, arrays: list[Array], addresses: list[int], device: Device) -> None:
        """Add this stage's buffers to both lists, and queue its launches."""
        for buffer, allocate in self._allocators:
            try:
                array = allocate()
            except self._place.memory_errors as error:
                raise MemoryError(
                    f"{self._function}: cannot allocate {buffer.nbytes} bytes for "
                    f"{buffer.dtype.name} of shape {buffer.shape}"
                ) from error
            arrays.append(array)
            addresses.append(self._address(array))
        if self._launches:
            bases = [*addresses, 0]
            device.submit(
                [(plan, [bases[b] + at for b, at in slots]) for plan, slots in self._launches],
                arrays,
            )
        if self._has_workspace:
            del arrays[-1], addresses[-1]


class Executable:
    def __init__(self, operation: Operation, program: Program) -> None:
        self.program = program
        self._operation = operation
        self._arguments = (*program.inputs, *program.outs)
        self._address_of = [argument.library.address for argument in self._arguments]
        self._copied = [n for n, a in enumerate(self._arguments) if a.description.needs_copy]
        self._footprints = [Footprint(a.description) for a in self._arguments if program.outs]
        self._first = _ReadyStage(operation.function, program.place, program.first)
        self._wrap = program.place.wrapper(is_scalar=False)
        self._wrap_0d = program.place.wrapper(is_scalar=operation.gives_scalars)

    def check_overlaps(self, arrays: Sequence[Array]) -> None:
        """The one check of `out` that depends on where the arrays lie."""
        inputs, footprints = len(self.program.inputs), self._footprints
        addresses = [address(a) for address, a in zip(self._address_of, arrays, strict=True)]
        for own in range(inputs, len(arrays)):
            for other in (0, *range(inputs, own)):
                if footprints[own].overlaps(addresses[own], footprints[other], addresses[other]):
                    raise ValueError(
                        f"{self._operation.function}: {self._arguments[own].name} overlaps the "
                        + ("other result" if other else "input")
                    )

    def run(self, arguments: Sequence[Array], outs: Sequence[Any], device: Device | None) -> Any:
        """`arguments` are the inputs and the outs as adopted, and `outs` as they were passed."""
        if outs:
            self.check_overlaps(arguments)
        arrays = list(arguments)
        for number in self._copied:
            arrays[number] = self._arguments[number].library.copy(arrays[number])
        addresses = [address(a) for address, a in zip(self._address_of, arrays, strict=False)]

        stage, device = self._first, device or self.program.place.device
        stage.run(arrays, addresses, device)
        while wait := stage.wait:
            values = to_host(self._operation.function, "x", arrays[wait.buffer])
            stage = stage.sequel(wait.decide(values))
            stage.run(arrays, addresses, device)

        if outs:
            for number in range(len(self.program.inputs), len(arguments)):
                self._arguments[number].library.written(arguments[number], arrays[number])
            return self._operation.pack(outs)
        results = []
        for name in self.program.result_names:
            array = arrays[stage.results[name]]
            wrap: Callable[[Array], Any] | None = self._wrap if array.ndim else self._wrap_0d
            results.append(wrap(array) if wrap else array)
        return self._operation.pack(results)
