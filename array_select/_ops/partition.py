"""partition and argpartition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import INT64
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import Ordering, Query, Request
from .._engine.view import View
from .._libraries import to_host
from .._shapes import Shaped
from . import arguments, steps
from .rows import Axes, Rows


@dataclass
class Partition(Operation):
    kth: tuple[int, ...]
    axis: int | None
    gives_indices: bool
    descending: bool = False

    @classmethod
    def check(
        cls, function: str, kth: Any, axis: Any, kind: Any, descending: Any, *, gives_indices: bool
    ) -> Self:
        arguments.choice(function, "kind", kind, ("introselect",))
        listed = to_host(function, "kth", kth).tolist() if arguments.is_array(kth) else kth
        items = listed if isinstance(listed, list | tuple | range) else [listed]
        places = tuple(
            [p if type(p) is int else arguments.integer(function, "kth", p) for p in items]
        )
        descends = arguments.flag(function, "descending", descending)
        return cls(function, places, arguments.axis(function, axis), gives_indices, descends)

    @property
    def returns_values(self) -> bool:
        return not self.gives_indices

    @property
    def gives_scalars(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        arguments.check_real(self.function, x.dtype)
        axes = Axes.of(self.function, x.shape, self.axis)
        length = axes.length
        for place in self.kth:
            # As in NumPy, any place lies on an empty axis.
            if length and not -length <= place < length:
                raise ValueError(
                    f"{self.function}: kth must lie on an axis of length {length}, but is {place}"
                )
        shape = axes.ordered_shape(length)
        if self.gives_indices:
            return [Result("indices", shape, INT64)]
        return [Result("values", shape, x.dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        length = rows.length
        result = rows.shaped(results[0], length)
        # Without any kth, every order is right.
        ranks = tuple(sorted({place % length for place in self.kth})) or (0,)
        ordering = Ordering(self.descending)
        if _sorts(builder, rows, len(ranks)):
            (steps.argsort if self.gives_indices else steps.sort)(builder, rows, result, ordering)
            return
        pivots = builder.temporary("pivots", rows.shape(len(ranks)), rows.x.dtype)
        selection = Request(
            "select", rows.x, values=pivots, query=Query(ranks=ranks), ordering=ordering
        )
        builder.launch(selection, rows.placing(pivots))
        values, indices = (None, result) if self.gives_indices else (result, None)
        request = Request(
            "partition",
            rows.x,
            values=values,
            indices=indices,
            ordering=ordering,
            pivots=pivots,
            pivot_count=len(ranks),
        )
        builder.launch(request, rows.placing(result))


def _sorts(builder: Builder, rows: Rows, pivots: int) -> bool:
    """Whether a sort is as cheap. The device has no say, so that the order is the same on all."""
    size = rows.x.dtype.size
    most = builder.tuning("narrow_partition_pivots" if size == 2 else "partition_pivots")
    is_short = rows.length <= pivots**2 * builder.tuning("partition_sort_length")
    return size == 1 or pivots > most or is_short
