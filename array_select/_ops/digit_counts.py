"""One block's share in a pass of a radix select that spans many arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._dtypes import (
    INT64,
    DType,
)
from .._engine import requests
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import Ordering, Placement
from .._engine.view import View
from .._shapes import Shaped

DIGIT = 16  # bits that one pass settles


def digit_bits(dtype: DType) -> int:
    return min(DIGIT, 8 * dtype.size)


@dataclass
class DigitCounts(Operation):
    """For each uint64 prefix, a histogram of the next digit of the keys that start with it.

    A last bin counts the missing elements.
    """

    known_bits: int  # the length of a prefix
    nodata: int | None  # its bits

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x", "prefixes")

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x, prefixes = inputs
        return [Result("counts", (*prefixes.shape, 2 ** digit_bits(x.dtype) + 1), INT64)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        x, prefixes = inputs
        ordering = Ordering(nodata=self.nodata)
        request = requests.DigitCounts(x, prefixes, results[0], self.known_bits, ordering)
        builder.launch(request, Placement(x.axes, x.strides))
