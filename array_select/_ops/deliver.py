"""Results that were computed elsewhere, checked against `out` and copied there."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._engine.builder import Builder
from .._engine.operation import PAIR, Operation, Result
from .._engine.view import View
from .._shapes import Shaped


@dataclass
class Deliver(Operation):
    """Its inputs are the call's own `x`, which `out` must not overlap, and then the results."""

    is_pair: bool

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x", "values", "indices") if self.is_pair else ("x", "values")

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR if self.is_pair else ("out",)

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        named = zip(self.input_names[1:], inputs[1:], strict=True)
        return [Result(name, shape, dtype) for name, (shape, dtype) in named]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        for source, result in zip(inputs[1:], results, strict=True):
            builder.copy(source, result)
