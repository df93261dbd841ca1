"""Collects one stage of a Program, as an operation lowers itself."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from numpy.typing import NDArray

from .._devices.base import Plan
from .._dtypes import DType
from .._shapes import Shape, dense_strides
from .program import Buffer, Launch, Stage, Wait
from .requests import Placement, Request
from .target import Target
from .view import View

Outcome = TypeVar("Outcome", bound=Hashable)


class Builder:
    def __init__(self, function: str, target: Target, first_buffer: int) -> None:
        self._function = function
        self._target = target
        self._first_buffer = first_buffer
        self._buffers: list[Buffer] = []
        self._launches: list[Launch] = []
        self._results: dict[str, View] = {}
        self._deliveries: list[tuple[View, View]] = []  # copies that end the Program
        self._wait: Wait | None = None

    def tuning(self, name: str) -> int:
        return self._target.tuning[name]

    @property
    def has_float64(self) -> bool:
        return self._target.facts.has_float64

    @property
    def is_cpu(self) -> bool:
        return self._target.facts.is_cpu

    @property
    def is_synchronous(self) -> bool:
        """If so, the call returns only when it is done, so checking values adds no wait."""
        return self._target.is_synchronous

    # Memory

    def _add(self, buffer: Buffer) -> View:
        if buffer.nbytes >= 2**56:  # beyond any address space; sizes in C++ would overflow
            raise MemoryError(f"{self._function}: cannot allocate {buffer}")
        number = self._first_buffer + len(self._buffers)
        self._buffers.append(buffer)
        return View(number, buffer.shape, dense_strides(buffer.shape), buffer.dtype)

    def temporary(self, name: str, shape: Shape, dtype: DType) -> View:
        return self._add(Buffer(name, shape, dtype))

    def result(self, name: str, shape: Shape, dtype: DType) -> View:
        self._results[name] = self._add(Buffer(name, shape, dtype, is_result=True))
        return self._results[name]

    def writing_to(self, name: str, out: View) -> View:
        """A dense view, whose values will end up in `out`."""
        return out if out.is_dense() else self._delivered_to(name, out)

    def guarding(self, name: str, result: View) -> View:
        """For a launch of the first stage that may fail: the user's `out` then stays as it was."""
        return self._delivered_to(name, result) if result.buffer < self._first_buffer else result

    def _delivered_to(self, name: str, out: View) -> View:
        view = self.temporary(name, out.shape, out.dtype)
        self._deliveries.append((view, out))
        return view

    # Launches

    def launch(self, request: Request, placement: Placement) -> Plan:
        request, plan = self.planned(request, placement)
        self._launches.append(Launch(request, plan))
        return plan

    def planned(self, request: Request, placement: Placement) -> tuple[Request, Plan]:
        """If `x` has too many strides to be read in place, the request returned reads a copy."""
        try:
            plan = self._target.plan(request, placement)
        except ValueError as error:
            raise ValueError(f"{self._function}: {error}") from None
        if plan is not None:
            return request, plan
        read_together = ("x", *self._target.co_operands[request.operation])
        copies = {
            name: self._with_dense_rows(view, placement.axes)
            for name, view in vars(request).items()
            if name in read_together and view is not None
        }
        return self.planned(request.replaced(**copies), placement)

    def loses_to_sort(self, request: Request, placement: Placement) -> bool:
        """Whether sorting the rows would give this selection's answer sooner."""
        plan = self._target.plan(request, placement)
        return plan is not None and bool(plan.loses_to_sort)

    def reads_lengths(self, request: Request, placement: Placement) -> bool:
        """Whether this top_k would heed its `lengths`, without a padded copy of the rows."""
        plan = self._target.plan(request, placement)
        return plan is not None and not plan.needs_padding

    def copy(self, source: View, target: View) -> None:
        if target.size:
            self.launch(Request("copy", source, values=target), Placement((), target.strides))

    def fill(self, target: View, bits: int) -> None:
        """For a real dtype."""
        if target.size:
            self.launch(Request("fill", target, bits=bits), Placement((), target.strides))

    def dense(self, x: View) -> View:
        """`x`, or a C-contiguous copy of it."""
        if x.is_dense():
            return x
        copy = self.temporary("dense copy", x.shape, x.dtype)
        self.copy(x, copy)
        return copy

    def _with_dense_rows(self, x: View, axes: Sequence[int]) -> View:
        order = [a for a in x.axes if a not in axes] + list(axes)
        return self.dense(x.permuted(order)).permuted([order.index(a) for a in x.axes])

    # Stages

    def wait_for(
        self,
        temporary: View,
        decide: Callable[[NDArray[Any]], Outcome],
        lower_rest: Callable[["Builder", Outcome], None],
        assumed: Outcome,
        way_round: str = "the shapes of its results depend on the data, so call it outside",
    ) -> None:
        """End this stage by downloading a small, whole temporary. Nothing may be added after it.

        `decide` gets its values, and may raise. `lower_rest` then builds the next stage.
        `way_round` tells a caller who cannot wait what to do.
        """

        def sequel(outcome: Outcome) -> Stage:
            rest = Builder(self._function, self._target, self._first_buffer + len(self._buffers))
            rest._results, rest._deliveries = dict(self._results), self._deliveries
            lower_rest(rest, outcome)
            return rest.finish()

        self._wait = Wait(temporary.buffer, decide, sequel, assumed, way_round)

    def finish(self) -> Stage:
        if self._wait is None:
            for source, out in self._deliveries:
                self.copy(source, out)
        plans = tuple([launch.plan for launch in self._launches])
        bundle = self._target.bundle(plans) if plans else None
        return Stage(tuple(self._buffers), tuple(self._launches), self._results, self._wait, bundle)
