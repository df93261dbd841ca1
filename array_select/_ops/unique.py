"""unique, and the unique_* functions of the Array API standard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import INT64
from .._engine import requests
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import ONE_ROW
from .._engine.view import View
from .._results import Array
from .._shapes import Shaped
from . import arguments, steps
from .rows import Rows


@dataclass
class Unique(Operation):
    fields: tuple[str, ...] = ("values",)  # some of those of UniqueAllResult
    result_type: Any = None  # a named tuple of them
    joins_nans: bool = False

    @classmethod
    def named(cls, function: str, result_type: Any) -> Self:
        return cls(function, result_type._fields, result_type)

    @classmethod
    def check(
        cls,
        function: str,
        return_index: Any,
        return_inverse: Any,
        return_counts: Any,
        equal_nan: Any,
    ) -> Self:
        wanted = {
            "values": True,
            "indices": arguments.flag(function, "return_index", return_index),
            "inverse_indices": arguments.flag(function, "return_inverse", return_inverse),
            "counts": arguments.flag(function, "return_counts", return_counts),
        }
        fields = tuple([name for name in wanted if wanted[name]])
        return cls(function, fields, None, arguments.flag(function, "equal_nan", equal_nan))

    @property
    def gives_scalars(self) -> bool:
        return False

    def pack(self, results: Sequence[Array]) -> Any:
        if self.result_type:
            return self.result_type(*results)
        return results[0] if len(results) == 1 else tuple(results)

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
        needs_order = inverse is not None or "indices" in self.fields
        order = builder.temporary("order", (length,), INT64) if needs_order else None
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
        builder.launch(requests.Runs(ordered, order, runs, inverse, self.joins_nans), ONE_ROW)
        count = builder.temporary("count of the runs", (1,), INT64)
        builder.copy(runs.sliced(0, 0, 1), count)
        builder.wait_for(count, lambda values: int(values[0]), lower_results, assumed=length)
