"""unique, and the unique_* functions of the Array API standard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from .._dtypes import INT64, DType
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import ONE_ROW, Placement, Request
from .._engine.view import View
from .._results import Array
from .._shapes import Shaped
from . import arguments, steps
from .rows import Rows
from .search import search_row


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
        """The number of distinct values is the size of the results, so it is downloaded."""
        rows, inverse = Rows.of(self.function, inputs[0], None), results[0] if results else None
        dtype, length = rows.x.dtype, rows.length
        is_countable = dtype.kind in "biu" and "indices" not in self.fields
        if length == 0:
            self._results(builder, 0, dtype)
        elif is_countable and dtype.size <= 2 and length >= 256**dtype.size:
            self._lower_counting(builder, rows, inverse, None, 256**dtype.size)
        elif is_countable and dtype.size > 2 and length >= builder.tuning("count_values_length"):
            self._lower_by_range(builder, rows, inverse)
        else:
            self._lower_runs(builder, rows, inverse, searches=False)

    def _results(self, builder: Builder, count: int, dtype: DType) -> dict[str, View]:
        """Those with an element for each distinct value."""
        return {
            name: builder.result(name, (count,), dtype if name == "values" else INT64)
            for name in self.fields
            if name != "inverse_indices"
        }

    def _lower_by_range(self, builder: Builder, rows: Rows, inverse: View | None) -> None:
        """Integers often span few values, whatever their dtype."""
        ends = steps.least_and_greatest(builder, rows.x)

        def lower_rest(rest: Builder, bits: int) -> None:
            if 2**bits <= min(rows.length, rest.tuning("count_values_range")):
                self._lower_counting(rest, rows, inverse, ends.sliced(0, 0, 1), 2**bits)
            else:
                # The search is quick if its guide has about a bucket for each value.
                searches = 2**bits * rest.tuning("needles_per_bucket") <= rows.length
                self._lower_runs(rest, rows, inverse, searches)

        builder.wait_for(ends, bits_of_span, lower_rest, assumed=64)

    def _lower_counting(
        self, builder: Builder, rows: Rows, inverse: View | None, least: View | None, bins: int
    ) -> None:
        """Count each of so many values, from the least on."""
        listed = {
            "values": builder.temporary("listed values", (bins,), rows.x.dtype),
            "counts": builder.temporary("listed counts", (bins,), INT64),
        }
        total = builder.temporary("distinct values", (1,), INT64)
        request = Request(
            "count_values",
            rows.x,
            least=least,
            values=listed["values"],
            counts=listed["counts"],
            total=total,
            bins=bins,
        )
        builder.launch(request, Placement(rows.axes, (0,) * len(rows.x.shape)))

        def lower_rest(rest: Builder, count: int) -> None:
            results = self._results(rest, count, rows.x.dtype)
            for name, result in results.items():
                rest.copy(listed[name].sliced(0, 0, count), result)
            if inverse is not None:
                _search_inverse(rest, results["values"], rows.x, inverse)

        builder.wait_for(total, lambda values: int(values[0]), lower_rest, assumed=bins)

    def _lower_runs(
        self, builder: Builder, rows: Rows, inverse: View | None, searches: bool
    ) -> None:
        """The inverse comes from a search, or else from the order."""
        scattered = None if searches else inverse
        runs, total = self.count_runs(builder, rows, "indices" in self.fields, scattered)

        def lower_rest(rest: Builder, count: int) -> None:
            results = self._results(rest, count, rows.x.dtype)
            rest.launch(runs.replaced(**results), ONE_ROW)
            if inverse is not None and searches:
                _search_inverse(rest, results["values"], rows.x, inverse)

        builder.wait_for(total, lambda values: int(values[0]), lower_rest, assumed=rows.length)

    def count_runs(
        self, builder: Builder, rows: Rows, wants_indices: bool, inverse: View | None
    ) -> tuple[Request, View]:
        """Sort, and count the runs of equal elements.

        Returns the request that writes them, still without its results, and their number.
        """
        length, order = rows.length, None
        ordered = builder.temporary("sorted", (length,), rows.x.dtype)
        if inverse is not None or wants_indices:
            order = builder.temporary("order", (length,), INT64)
            steps.sort_into(builder, rows, rows.shaped(ordered, length), rows.shaped(order, length))
        else:
            steps.sort(builder, rows, rows.shaped(ordered, length))
        if inverse is not None:
            builder.fill(inverse, 0)  # the order of an input that has changed may miss elements
        chunks = min(-(-length // builder.tuning("walk_chunk")), builder.tuning("walkers"))
        offsets = builder.temporary("runs before each chunk", (chunks + 1,), INT64)
        total = builder.temporary("distinct values", (1,), INT64)
        runs = Request(
            "count_runs", ordered, offsets=offsets, joins_nans=self.joins_nans, chunks=chunks
        )
        builder.launch(runs.replaced(total=total), ONE_ROW)
        return runs.replaced(operation="write_runs", order=order, inverse=inverse), total


def bits_of_span(ends: NDArray[Any]) -> int:
    """Given the least and the greatest of some integers."""
    return (int(ends[1]) - int(ends[0])).bit_length()


def _search_inverse(builder: Builder, values: View, x: View, inverse: View) -> None:
    """The last value is left out, so that an element that has changed gets an index in range."""
    search_row(builder, values.sliced(0, 0, values.size - 1), x, "left", inverse)
