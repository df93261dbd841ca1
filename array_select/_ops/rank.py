"""rankdata."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._dtypes import FLOAT32, FLOAT64, INT64
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import Ordering, Request
from .._engine.view import View
from .._shapes import Shaped
from . import arguments, steps
from .rows import Axes, Rows

METHODS = ("average", "min", "max", "dense", "ordinal")
LONGEST_IN_FLOAT32 = 2**23  # it holds every half up to this


@dataclass
class Rank(Operation):
    axis: int | None
    method: str
    nan_policy: str

    @classmethod
    def check(cls, function: str, method: Any, axis: Any, nan_policy: Any) -> Self:
        return cls(
            function,
            arguments.axis(function, axis),
            arguments.choice(function, "method", method, METHODS),
            arguments.choice(function, "nan_policy", nan_policy, ("propagate", "omit", "raise")),
        )

    @property
    def returns_values(self) -> bool:
        return False

    @property
    def gives_scalars(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        arguments.check_real(self.function, x.dtype)
        axes = Axes.of(self.function, x.shape, self.axis)
        may_give_nan = x.dtype.has_nans and self.nan_policy != "raise"
        real = FLOAT64 if has_float64 else FLOAT32
        dtype = real if self.method == "average" or may_give_nan else INT64
        if dtype is FLOAT32 and axes.length > LONGEST_IN_FLOAT32:
            raise ValueError(
                f"{self.function}: the device has no float64, and float32 cannot hold the ranks "
                f"of {axes.length} elements; for integer ranks, pass a method other than "
                "'average', with nan_policy='raise'"
            )
        return [Result("ranks", axes.ordered_shape(axes.length), dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        x, ranks, order = rows.x, rows.shaped(results[0], rows.length), None
        if self.method == "dense" or rows.length > _longest_in_pairs(builder, rows):
            order = builder.temporary("order", ranks.shape, steps.narrow_indices(rows))
            x = builder.temporary("sorted", ranks.shape, x.dtype)
            steps.sort_into(builder, rows, x, order)
        request = Request(
            "rank",
            x,
            order=order,
            ranks=ranks,
            ties=self.method,
            spreads_nan=self.nan_policy == "propagate",
        )
        builder.launch(request, rows.placing(ranks))
        if self.nan_policy == "raise" and rows.x.dtype.has_nans:
            first = steps.extreme_of_all(builder, rows.x, Ordering(nan_first=True))
            builder.wait_for(
                first, self._refuse_nan, lambda rest, _: None, None, "pass another nan_policy"
            )

    def _refuse_nan(self, first: NDArray[Any]) -> None:
        if np.isnan(first).any():
            raise ValueError(f"{self.function}: x has a NaN, and nan_policy is 'raise'")


def _longest_in_pairs(builder: Builder, rows: Rows) -> int:
    if builder.is_cpu:
        return builder.tuning("host_rank_pairs_length")
    is_contiguous = abs(rows.x.strides[rows.axes[-1]]) == 1
    return builder.tuning("rank_pairs_row_length" if is_contiguous else "rank_pairs_length")
