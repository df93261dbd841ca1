"""Runs a Program on arrays. Whatever is the same for every call is worked out beforehand."""

import functools
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from .._devices import float_mode, runtime
from .._devices.base import Device
from .._libraries import to_host
from .._libraries.numpy import AS_SCALAR
from .._results import Array
from . import runner
from .operation import Operation
from .overlap import Footprint
from .program import Program, Stage, Wait
from .runner import ReadyStage, Runner

# For each result: its buffer, and what turns that into the user's form, if anything.
Results = tuple[tuple[int, Callable[[Array], Any] | None], ...]
# From the shapes and strides of another member of a family to its stage, if that can be told.
Resize = Callable[..., ReadyStage | None]

_run_stage = runtime.replay().run_stage


class Recipe(NamedTuple):
    """All that native code needs to answer a call by itself; see src_cpp/replay/recipe.hpp."""

    runner: Runner
    stage: ReadyStage
    inputs: int  # their number. The outs follow them
    extents: list[tuple[int, int]]  # with outs: the bytes of each array, from its first element
    before: Callable[[list[Array]], None] | None  # it gets the inputs
    after: Callable[[list[Array]], None] | None  # it gets the inputs and the outs
    # For a call that waits. It gets all of the first stage's arrays, and returns the call's result.
    rest: Callable[[list[Array]], Any] | None
    results: Results
    scalars: int  # a bit for each buffer that becomes a NumPy scalar, and so needs no array
    result_type: type | None  # of the tuple that is returned, if there are several results


class _Step(NamedTuple):
    """A stage, and what comes after it."""

    stage: ReadyStage
    wait: Wait | None
    sequel: Callable[[Hashable], "_Step"] | None  # with a wait
    results: Results  # without one


def _step(operation: Operation, program: Program, stage: Stage) -> _Step:
    ready = runner.ready_stage(program.place, stage)
    if wait := stage.wait:
        # The last outcome is the likeliest next one, and most waits have only one.
        sequel = functools.lru_cache(maxsize=1)(
            lambda outcome: _step(operation, program, wait.sequel(outcome))
        )
        return _Step(ready, wait, sequel, ())
    if program.outs:
        results = [(len(program.inputs) + n, None) for n in range(len(program.outs))]
        return _Step(ready, None, None, tuple(results))
    views = [stage.results[name] for name in program.result_names]
    wrappers = [program.place.wrapper(operation.gives_scalars and not view.shape) for view in views]
    return _Step(ready, None, None, tuple(zip([v.buffer for v in views], wrappers, strict=True)))


class Executable:
    __slots__ = (
        "_address_of", "_arguments", "_checks_values", "_copied", "_first", "_footprints",
        "_operation", "_runner", "has_recipe", "program", "resize",
    )  # fmt: skip

    def __init__(self, operation: Operation, program: Program) -> None:
        place = program.place
        self.program = program
        self.resize: Resize | None = None  # if it came from a family
        self._operation = operation
        self._runner = runner.runner_for(operation.function, place, place.device)
        self._arguments = (*program.inputs, *program.outs)
        self._address_of = [argument.library.address for argument in self._arguments]
        self._copied = [n for n, a in enumerate(self._arguments) if a.description.needs_copy]
        self._footprints = [Footprint(a.description) for a in self._arguments if program.outs]
        self._checks_values = (
            len(program.inputs) > 1
            and place.device.is_synchronous
            and type(operation).check_values is not Operation.check_values
        )
        self._first = _step(operation, program, program.first)
        self.has_recipe = not (self._copied or (program.first.wait and program.outs))

    def resized(self, operation: Operation, stage: ReadyStage, resize: Resize) -> "Executable":
        """That of another call of its family, which has one stage and no `out`.

        It shares `program`, whose sizes are then not its own.
        """
        other = Executable.__new__(Executable)
        other.program, other._runner, other.has_recipe = self.program, self._runner, True
        other._arguments, other._address_of = self._arguments, self._address_of
        other._copied, other._footprints = self._copied, self._footprints
        other._operation, other._checks_values, other.resize = (
            operation,
            self._checks_values,
            resize,
        )
        other._first = _Step(stage, None, None, self._first.results)
        return other

    def recipe(self) -> Recipe:
        """Only if it `has_recipe`: it copies no argument, and writes no `out` after a wait."""
        results = self._first.results
        counts_writes = any(out.library.counts_writes for out in self.program.outs)
        return Recipe(
            self._runner,
            self._first.stage,
            len(self.program.inputs),
            [footprint.extent for footprint in self._footprints],
            self._check_values if self._checks_values else None,
            self._finish_outs if counts_writes else None,
            self._rest if self._first.wait else None,
            results,
            sum(1 << number for number, wrap in results if wrap is AS_SCALAR),
            type(self._operation.pack(results)) if len(results) > 1 else None,
        )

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

    def _check_values(self, inputs: list[Array]) -> None:
        if not float_mode.is_default():  # a replay runs in the caller's mode
            return float_mode.call_in_default(self._check_values, inputs)
        return self._operation.check_values(inputs[1:])

    def _finish_outs(self, adopted: list[Array], written: list[Array] | None = None) -> None:
        """`written` has the copy in place of each array that needed one."""
        for number in range(len(self.program.inputs), len(adopted)):
            self._arguments[number].library.written(adopted[number], (written or adopted)[number])

    def run(self, adopted: list[Array], outs: Sequence[Any], device: Device | None) -> Any:
        """`adopted` are the inputs and the outs. `outs` are the latter as they were passed."""
        operation, arrays = self._operation, adopted
        if self._checks_values:
            self._check_values(adopted[: len(self.program.inputs)])
        if outs:
            self.check_overlaps(self.addresses(adopted))
        if self._copied:
            arrays = adopted.copy()
            for number in self._copied:
                arrays[number] = self._arguments[number].library.copy(arrays[number])

        own = self._runner
        if device:
            own = runner.runner_for(operation.function, self.program.place, device)
        step, arrays = self._later_stages(own, _run_stage(own, self._first.stage, arrays))
        if outs:
            self._finish_outs(adopted, arrays)
            return operation.pack(outs)
        return self._packed(step, arrays)

    def _later_stages(self, own: Runner, arrays: list[Array]) -> tuple[_Step, list[Array]]:
        """Runs those after the first. Returns the last step, and the arrays of all."""
        step = self._first
        while step.wait and step.sequel:
            values = to_host(self._operation.function, "x", arrays[step.wait.buffer])
            step = step.sequel(step.wait.decide(values))
            arrays = _run_stage(own, step.stage, arrays)
        return step, arrays

    def _packed(self, step: _Step, arrays: list[Array]) -> Any:
        results = [wrap(arrays[n]) if wrap else arrays[n] for n, wrap in step.results]
        return self._operation.pack(results)

    def _rest(self, arrays: list[Array]) -> Any:
        if not float_mode.is_default():  # a replay runs in the caller's mode
            return float_mode.call_in_default(self._rest, arrays)
        return self._packed(*self._later_stages(self._runner, arrays))
