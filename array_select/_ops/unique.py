"""The unique_* functions of the Array API standard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._dtypes import (
    INT64,
)
from .._engine import requests
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import ONE_ROW
from .._engine.view import View
from .._results import Array
from .._shapes import Shaped
from . import steps
from .rows import Rows


@dataclass
class Unique(Operation):
    """It has no arguments to check."""

    result_type: Any = None  # a named tuple of the results; without one, the values alone

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(self.result_type._fields) if self.result_type else ("values",)

    @property
    def gives_scalars(self) -> bool:
        return False

    def pack(self, results: Sequence[Array]) -> Any:
        return self.result_type(*results) if self.result_type else results[0]

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        return [
            Result(
                name,
                x.shape if name == "inverse_indices" else None,
                x.dtype if name == "values" else INT64,
            )
            for name in self.fields
        ]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        """Sort, and find the runs of equal elements. Their number is the size of the results."""
        rows = Rows.of(self.function, inputs[0], None)
        length, inverse = rows.length, results[0] if results else None
        ordered = builder.temporary("sorted", (length,), rows.x.dtype)
        order = builder.temporary("order", (length,), INT64) if inverse else None
        runs = builder.temporary("count, starts and end of the runs", (length + 2,), INT64)

        def lower_results(rest: Builder, count: int) -> None:
            for name, source in (("values", ordered), ("indices", order)):
                if source is not None and name in self.fields:
                    result = rest.result(name, (count,), source.dtype)
                    if count:
                        steps.take(rest, Rows(source, (0,)), runs.sliced(0, 1, count), result)
            if "counts" in self.fields:
                counts = rest.result("counts", (count,), INT64)
                if count:
                    rest.launch(requests.Differences(runs.sliced(0, 1, count + 1), counts), ONE_ROW)

        if length == 0:
            lower_results(builder, 0)
            return
        if order is None:
            steps.sort(builder, rows, rows.shaped(ordered, length))
        else:
            steps.argsort(builder, rows, rows.shaped(order, length))
            steps.take(builder, rows, rows.shaped(order, length), rows.shaped(ordered, length))
        builder.launch(requests.Runs(ordered, order, runs, inverse), ONE_ROW)
        count = builder.temporary("count of the runs", (1,), INT64)
        builder.copy(runs.sliced(0, 0, 1), count)
        builder.wait_for(count, lambda values: int(values[0]), lower_results, assumed=length)
