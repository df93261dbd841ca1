"""searchsorted and isin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from .._dtypes import (
    BOOL,
    BY_NAME,
    COMPLEX128,
    FLOAT64,
    INT64,
    UINT64,
    DType,
    to_bits,
)
from .._engine import requests
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import ASCENDING, ONE_ROW, Ordering
from .._engine.view import View
from .._shapes import Shaped
from . import arguments, steps
from .rows import Rows

Number = complex  # or any narrower Python number


def is_number(value: Any) -> bool:
    return type(value) in (bool, int, float, complex)


def _typed(function: str, name: str, number: Number, beside: DType) -> tuple[DType, int]:
    """A Python number's dtype and bits. Beside floats, the standard gives a number their dtype."""
    wider = (INT64, UINT64) if isinstance(number, int) else ()
    for dtype in (beside, *wider, FLOAT64, COMPLEX128):
        bits = to_bits(number, dtype)
        if bits is not None:
            return dtype, bits
    length = int(number.real).bit_length()
    raise ValueError(f"{function}: {name} must fit in float64, but has {length} bits")


def _constant(builder: Builder, dtype: DType, bits: int) -> View:
    """A 0-d array. Kernels write it, since a graph could not capture a copy from the host."""
    count = 2 if dtype.kind == "c" else 1
    width = 8 * dtype.size // count
    parts = builder.temporary("number", (count,), BY_NAME[f"uint{width}"])
    for index in range(count):
        builder.fill(parts.sliced(0, index, 1), (bits >> width * index) % (1 << width))
    return View(parts.buffer, (), (), dtype)


def _search(builder: Builder, haystack: View, needles: View, side: str, answers: View) -> None:
    if answers.size and haystack.size:
        builder.launch(requests.Search(haystack, builder.dense(needles), answers, side), ONE_ROW)
    else:
        builder.fill(answers, int(side == "lacks"))


@dataclass
class SearchSorted(Operation):
    side: str
    needle: Number | None  # x2, if that is a number and so no input
    has_sorter: bool

    @classmethod
    def check(cls, function: str, x2: Any, side: Any, sorter: Any) -> Self:
        side = arguments.choice(function, "side", side, ("left", "right"))
        return cls(function, side, x2 if is_number(x2) else None, sorter is not None)

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x1",) + ("x2",) * (self.needle is None) + ("sorter",) * self.has_sorter

    @property
    def returns_values(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x1, sorter, function = inputs[0], inputs[-1], self.function
        if len(x1.shape) != 1:
            raise ValueError(f"{function}: x1 must have one dimension, but has shape {x1.shape}")
        if self.needle is not None:
            _typed(function, "x2", self.needle, x1.dtype)
        if self.has_sorter and sorter.dtype.kind not in "iu":
            raise TypeError(
                f"{function}: sorter must hold integers, but has dtype {sorter.dtype.name}"
            )
        if self.has_sorter and sorter.shape != x1.shape:
            raise ValueError(
                f"{function}: sorter must have shape {x1.shape}, but has {sorter.shape}"
            )
        return [Result("places", inputs[1].shape if self.needle is None else (), INT64)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        x1, sorter = inputs[0], inputs[-1]
        if self.needle is None:
            needles = inputs[1]
        else:
            needles = _constant(builder, *_typed(self.function, "x2", self.needle, x1.dtype))
        if not (self.has_sorter and x1.size):
            _search(builder, x1, needles, self.side, results[0])
            return

        def check_ends(ends: NDArray[Any]) -> None:
            for index in ends.tolist():
                if not 0 <= index < x1.size:
                    raise ValueError(
                        f"{self.function}: sorter must hold indices below {x1.size}, "
                        f"but has {index}"
                    )

        def lower_search(rest: Builder, _: None) -> None:
            _search(rest, _in_order(rest, x1, sorter), needles, self.side, results[0])

        builder.wait_for(_least_and_greatest(builder, sorter), check_ends, lower_search, None)


def _least_and_greatest(builder: Builder, x: View) -> View:
    ends = builder.temporary("least and greatest", (2,), x.dtype)
    unused = builder.temporary("their index", (1,), INT64)
    for end, ordering in enumerate((ASCENDING, Ordering(descending=True))):
        steps.extreme(builder, Rows(x, (0,)), ends.sliced(0, end, 1), unused, ordering)
    return ends


def _in_order(builder: Builder, x: View, sorter: View) -> View:
    # The indices are not negative, so their bytes can go into the low end of zeros.
    wide = builder.temporary("sorter as int64", x.shape, INT64)
    builder.fill(wide, 0)
    builder.copy(sorter, View(wide.buffer, x.shape, (8 // sorter.dtype.size,), sorter.dtype))
    ordered = builder.temporary("sorted", x.shape, x.dtype)
    steps.take(builder, Rows(x, (0,)), wide, ordered)
    return ordered


@dataclass
class IsIn(Operation):
    invert: bool
    # x1 or else x2, if it is a number and so no input. The other decides where the call runs.
    needle: Number | None
    member: Number | None

    @classmethod
    def check(cls, function: str, x1: Any, x2: Any, invert: Any) -> Self:
        needle = x1 if is_number(x1) else None
        member = x2 if needle is None and is_number(x2) else None
        return cls(function, arguments.flag(function, "invert", invert), needle, member)

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x1",) * (self.needle is None) + ("x2",) * (self.member is None)

    @property
    def returns_values(self) -> bool:
        return False

    @property
    def gives_scalars(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        for name, number in (("x1", self.needle), ("x2", self.member)):
            if number is not None:
                _typed(self.function, name, number, inputs[0].dtype)
        return [Result("found", inputs[0].shape if self.needle is None else (), BOOL)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        needles, members, beside = inputs[0], inputs[-1], inputs[0].dtype
        if self.needle is not None:
            needles = _constant(builder, *_typed(self.function, "x1", self.needle, beside))
        if self.member is not None:
            members = _constant(builder, *_typed(self.function, "x2", self.member, beside))
        if members.size > 1 and needles.size:
            rows = Rows(members, members.axes)
            members = builder.temporary("sorted", rows.shape(rows.length), members.dtype)
            steps.sort(builder, rows, members)
        side = "lacks" if self.invert else "contains"
        _search(builder, members.reshaped((members.size,)), needles, side, results[0])
