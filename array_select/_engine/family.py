"""Calls that differ only in their sizes, strides, `k` and `q` are a family.

Lowering takes several times as long as the rest of a small call. So a family that has been lowered
often is lowered once more, with traced numbers. That gives a template: a function for the stage
of every member for which the operation would take the same steps. Any other member is
lowered as usual, which also raises its errors.
"""

import copy
import functools
import itertools
from collections.abc import Hashable, Sequence
from typing import Any

from .._devices import float_mode
from .._devices.base import Plan
from . import overrides, runner
from .compiler import lowered
from .executable import Executable, Resize
from .operation import Operation
from .program import Program
from .requests import Placement, Request
from .runner import ReadyStage
from .target import Target, target_for
from .trace import Trace
from .view import View

PATIENCE = 8  # lowerings before the first trace, which costs about as much; it doubles with each
MAX_TEMPLATES = 4
MAX_NUMBERS = 64
ALLOCATIONS = 64  # the buffers for which a template keeps its allocators

Numbers = tuple[Any, ...]  # `k`, then `q`, then each input's shape and strides, as in its signature


def split(operation: Operation, call_key: tuple[Any, ...], arrays: int) -> tuple[Hashable, Numbers]:
    """A call's family, and its numbers. Its key ends with each array's type and signature."""
    fields = vars(operation).copy()
    q = fields.pop("q", ())
    numbers = (fields.pop("k", 0), *q)
    key = (type(operation), len(q), *fields.values(), overrides.current.get())
    for place in range(-2 * arrays, 0, 2):
        signature = call_key[place + 1]
        key += call_key[place], len(signature[0]), signature[2:]
        numbers += (*signature[0], *signature[1])
    return key, numbers


def _with_numbers(
    operation: Operation, program: Program, numbers: Sequence[Any]
) -> tuple[Operation, list[View]]:
    """The operation and the inputs of the member that has these numbers."""
    rest, member = iter(numbers), copy.copy(operation)

    def take(count: int) -> Numbers:
        return tuple(itertools.islice(rest, count))

    fields = vars(member)
    taken = {"k": next(rest), "q": take(len(fields.get("q", ())))}
    fields.update({name: value for name, value in taken.items() if name in fields})
    views = []
    for number, (_, library, description) in enumerate(program.inputs):
        shape, strides = take(len(description.shape)), take(len(description.shape))
        unit = description.dtype.size if library.has_byte_strides else 1
        if description.needs_copy or any(stride % unit for stride in strides):
            raise ValueError("the input is not read in place")
        views.append(View(number, shape, tuple([s // unit for s in strides]), description.dtype))
    return member, views


class _TracedTarget(Target):
    """The planner is not traced: every member gets the plans that it would have got anyway."""

    def __init__(self, target: Target, trace: Trace) -> None:
        vars(self).update(vars(target))
        self._trace = trace
        self.bundle = functools.partial(trace.call, target.bundle)

    def plan(self, request: Request, placement: Placement) -> Plan | None:
        trace, x = self._trace, request.x
        task = trace.call_if_needed(self.read, request)
        plan = trace.call(self.plan_rows, task, x.shape, x.strides, *placement)
        return None if trace.decide(f"{plan.name} is None") else plan


def _template(
    operation: Operation, model: Executable, numbers: Numbers, varying: Sequence[bool]
) -> Resize | None:
    """None if an input is copied, or a number is used in a way that a trace cannot follow."""
    program, trace = model.program, Trace(numbers, varying)
    target = _TracedTarget(target_for(program.place.device), trace)
    try:
        stage = lowered(*_with_numbers(operation, program, trace.inputs), target)
        requests = tuple([launch.request for launch in stage.launches])
        traced_requests = trace.evaluate(trace.source(requests))
        traced_buffers = trace.evaluate(trace.source(stage.buffers))
        allocation = functools.lru_cache(ALLOCATIONS)(
            functools.partial(runner.allocation, program.place)
        )
        allocations = [trace.call_on_record(allocation, buffer) for buffer in stage.buffers]
        repeat = trace.finish((stage.bundle, tuple(allocations)))
    except Exception:  # nothing is wrong with the call itself, which has just been lowered
        return None
    usual = tuple([launch.request for launch in program.first.launches]), program.first.buffers
    return repeat if (traced_requests, traced_buffers) == usual else None


class Family:
    """Threads share it without a lock: a race can only put off a trace, or repeat one."""

    def __init__(self, numbers: Numbers) -> None:
        self._first = numbers
        self._varying: set[int] = set()  # the places at which other members have differed
        self._lowerings, self._patience = 0, PATIENCE
        self._templates: tuple[Resize, ...] = ()
        self._model: Executable | None = None  # with the first template

    def executable(self, operation: Operation, numbers: Numbers) -> Executable | None:
        """None if this member has to be lowered."""
        if not (self._model and (stage := self._stage(*numbers))):
            return None
        of_operation = numbers[: 1 + len(vars(operation).get("q", ()))]
        return self._model.resized(operation, stage, functools.partial(self._stage, *of_operation))

    def _stage(self, *numbers: Any) -> ReadyStage | None:
        if not float_mode.is_default():  # native code calls this in the caller's mode
            return None
        for repeat in self._templates:
            try:
                if stage := repeat(*numbers):
                    return stage
            except ValueError:  # the planner's, which lowering will word
                break
        return None

    def learn(self, operation: Operation, numbers: Numbers, member: Executable) -> None:
        if len(numbers) > MAX_NUMBERS or member.program.first.wait:
            return
        self._varying |= {i for i, number in enumerate(numbers) if number != self._first[i]}
        self._lowerings += 1
        if self._lowerings >= self._patience:
            self._lowerings, self._patience = 0, 2 * self._patience
            varying = [i in self._varying for i in range(len(numbers))]
            if template := _template(operation, member, numbers, varying):
                self._model = member
                self._templates = (template, *self._templates[: MAX_TEMPLATES - 1])
