"""searchsorted and isin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._dtypes import BOOL, INT64, DType
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import ONE_ROW, Request
from .._engine.view import View
from .._libraries import to_host
from .._libraries.host import is_on_device
from .._shapes import Shape, Shaped
from . import arguments, steps, times
from .constants import Constant, Number, is_number
from .rows import Rows

Inline = Number | Constant | None  # x1 or x2 as part of the operation; None if it is an input

_WITHOUT_SORTER = "leave out sorter, and pass take_along_axis(x1, sorter) as x1"
_SETS = (set, frozenset)
_LITERALS = (list, tuple, range, np.generic)


def _split(function: str, x1: Any, x2: Any) -> tuple[Inline, Inline, tuple[Any, ...]]:
    """What of the two goes inline, and the inputs that remain. These decide where the call runs."""
    if kind := times.kind_of(x1) or times.kind_of(x2):
        return None, None, times.comparable(function, x1, x2, kind)
    if (first := _inline(function, "x1", x1, beside=x2)) is not None:
        return first, None, (x2,)
    if (second := _inline(function, "x2", x2, beside=x1)) is not None:
        return None, second, (x1,)
    return None, None, (x1, x2)


def _inline(function: str, name: str, value: Any, beside: Any) -> Inline:
    if is_number(value):
        number: Number = value
        return number
    return _constant(function, name, value, beside)


def _constant(function: str, name: str, value: Any, beside: Any) -> Constant | None:
    if isinstance(value, _LITERALS) and is_on_device(beside):
        return Constant.of_array(function, name, to_host(function, name, value))
    return None


def listed(value: Any, in_order: bool = True) -> Any:
    """A set has no order of its own, and counts as its elements in ascending order."""
    return (sorted if in_order else list)(value) if isinstance(value, _SETS) else value


@dataclass
class Comparison(Operation):
    """Of the elements of x1 with those of x2.

    `check` makes one that takes both as inputs. Once they are unwrapped, or are blocks of lazy
    arrays, `on` gives the one that runs, with numbers and small constants inline.
    """

    x1: Inline
    x2: Inline

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x1",) * (self.x1 is None) + ("x2",) * (self.x2 is None)

    @property
    def returns_values(self) -> bool:
        return False

    def _operands(self, inputs: Sequence[Any]) -> list[Any]:
        """x1 and x2, each as a Constant or as what `inputs` has for it."""
        remaining, operands = iter(inputs), []
        for name, inline in (("x1", self.x1), ("x2", self.x2)):
            if inline is None:
                operands.append(next(remaining))
            elif isinstance(inline, Constant):
                operands.append(inline)
            else:
                operands.append(Constant.of_number(self.function, name, inline, inputs[0].dtype))
        return operands

    def shapes(self, inputs: Sequence[Shaped]) -> list[Shaped]:
        x1, x2 = self._operands(inputs)
        if (x1.dtype.is_time or x2.dtype.is_time) and x1.dtype is not x2.dtype:
            raise TypeError(
                f"{self.function}: x1 has dtype {x1.dtype.name} and x2 has {x2.dtype.name}, which "
                "do not compare; pass times as NumPy arrays"
            )
        return [Shaped(x.shape, x.dtype) for x in (x1, x2)]

    def views(self, builder: Builder, inputs: Sequence[View]) -> list[View]:
        operands = self._operands(inputs)
        return [x.written(builder) if isinstance(x, Constant) else x for x in operands]


def search_row(
    builder: Builder,
    haystack: View,
    needles: View,
    side: str,
    answers: View,
    has_greatest: View | None = None,
) -> None:
    """In one sorted row."""
    if answers.size and haystack.size:
        request = Request(
            "search",
            haystack,
            needles=builder.dense(needles),
            answers=answers,
            side=side,
            has_greatest=has_greatest,
            needle_count=needles.size,
        )
        builder.launch(request, ONE_ROW)
    else:
        builder.fill(answers, int(side == "lacks"))


@dataclass
class SearchSorted(Comparison):
    side: str
    has_sorter: bool
    sorter: Constant | None  # if it is inline

    @classmethod
    def check(cls, function: str, side: Any, has_sorter: bool = False) -> Self:
        side = arguments.choice(function, "side", side, ("left", "right"))
        return cls(function, None, None, side, has_sorter, None)

    def on(self, inputs: tuple[Any, ...]) -> tuple[Self, tuple[Any, ...]]:
        function, sorter = self.function, inputs[2:]
        first, second, inputs = _split(function, inputs[0], inputs[1])
        inline = _constant(function, "sorter", sorter[0], beside=inputs[0]) if sorter else None
        operation = type(self)(function, first, second, self.side, bool(sorter), inline)
        return operation, inputs if inline else inputs + sorter

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Sequence[int | None]:
        return range(len(x_shape) - 1)

    @property
    def input_names(self) -> tuple[str, ...]:
        return super().input_names + ("sorter",) * (self.has_sorter and not self.sorter)

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x1, x2), sorter, function = self.shapes(inputs), self.sorter or inputs[-1], self.function
        if not x1.shape:
            raise ValueError(f"{function}: x1 must have at least one dimension, but has shape ()")
        if len(x1.shape) > 1 and x1.shape[:-1] != x2.shape[:-1]:
            raise ValueError(
                f"{function}: x1 must have one dimension, or all but its last must be those of x2, "
                f"but they have shapes {x1.shape} and {x2.shape}"
            )
        if self.has_sorter and sorter.dtype.kind not in "iu":
            raise TypeError(
                f"{function}: sorter must hold integers, but has dtype {sorter.dtype.name}"
            )
        if self.has_sorter and sorter.shape != x1.shape:
            raise ValueError(
                f"{function}: sorter must have shape {x1.shape}, but has {sorter.shape}"
            )
        return [Result("places", x2.shape, INT64)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        (x1, needles), (places,) = self.views(builder, inputs), results
        sorter = self.sorter.written(builder) if self.sorter else inputs[-1]
        length, few_needles = x1.shape[-1], builder.tuning("sorter_ratio") * needles.size < x1.size
        if not (self.has_sorter and x1.size):
            self._lower_search(builder, x1, needles, places)
        elif needles.size and few_needles and length >= builder.tuning("sorter_length"):
            self._lower_through_sorter(builder, x1, sorter, needles, places)
        else:
            self._lower_after_sorting(builder, x1, sorter, needles, places)

    def _lower_search(
        self, builder: Builder, x1: View, needles: View, places: View, sorter: View | None = None
    ) -> None:
        if not (places.size and x1.size) or (len(x1.shape) == 1 and sorter is None):
            search_row(builder, x1, needles, self.side, places)
            return
        rows = Rows.of(self.function, x1, -1)
        count = places.size * rows.length // x1.size
        needles, places = rows.shaped(builder.dense(needles), count), rows.shaped(places, count)
        if sorter is not None and len(x1.shape) > 1:
            sorter = builder.dense(sorter).reshaped(x1.shape)
        request = Request(
            "search_rows",
            x1,
            needles=needles,
            places=places,
            sorter=sorter,
            side=self.side,
            needle_count=count,
            sorter_step=sorter and sorter.strides[-1],
        )
        builder.launch(request, rows.placing(places))

    def _lower_through_sorter(
        self, builder: Builder, x1: View, sorter: View, needles: View, places: View
    ) -> None:
        """Read only the indices on each needle's way. If one is bad, the other way names it."""

        def lower_rest(rest: Builder, strayed: bool) -> None:
            if strayed:
                self._lower_after_sorting(rest, x1, sorter, needles, places)

        self._lower_search(builder, x1, needles, places, sorter)
        ends = steps.least_and_greatest(builder, places)
        builder.wait_for(
            ends, lambda values: bool(values[0] < 0), lower_rest, False, _WITHOUT_SORTER
        )

    @staticmethod
    def check_sorter(function: str, some: NDArray[Any], length: int) -> None:
        for index in some.tolist():
            if not 0 <= index < length:
                raise ValueError(
                    f"{function}: sorter must hold indices from 0 to {length - 1}, but has {index}"
                )

    def _lower_after_sorting(
        self, builder: Builder, x1: View, sorter: View, needles: View, places: View
    ) -> None:
        rows = Rows.of(self.function, x1, -1)

        def check_ends(ends: NDArray[Any]) -> None:
            self.check_sorter(self.function, ends, rows.length)

        def lower_rest(rest: Builder, _: None) -> None:
            ordered = rest.temporary("sorted", x1.shape, x1.dtype)
            steps.take(rest, rows, rest.dense(sorter), ordered)
            self._lower_search(rest, ordered, needles, places)

        ends = steps.least_and_greatest(builder, sorter)
        builder.wait_for(ends, check_ends, lower_rest, None, _WITHOUT_SORTER)


@dataclass
class IsIn(Comparison):
    invert: bool

    @classmethod
    def check(cls, function: str, invert: Any, kind: Any) -> Self:
        if kind is not None:
            arguments.choice(function, "kind", kind, ("sort", "table"))
        return cls(function, None, None, arguments.flag(function, "invert", invert))

    def on(self, inputs: tuple[Any, ...]) -> tuple[Self, tuple[Any, ...]]:
        first, second, inputs = _split(self.function, *inputs)
        return type(self)(self.function, first, second, self.invert), inputs

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Sequence[int | None]:
        return ()

    @property
    def gives_scalars(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        return [Result("found", self.shapes(inputs)[0].shape, BOOL)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        needles, members = self.views(builder, inputs)
        has_greatest = None
        if _is_worth_converting(builder, members, needles):
            members, has_greatest = _converted(builder, members, needles.dtype)
        if members.size > 1 and needles.size:
            rows = Rows(members, members.axes)
            members = builder.temporary("sorted", rows.shape(rows.length), members.dtype)
            steps.sort(builder, rows, members)
        side = "lacks" if self.invert else "contains"
        members = members.reshaped((members.size,))
        search_row(builder, members, needles, side, results[0], has_greatest)


def _is_worth_converting(builder: Builder, members: View, needles: View) -> bool:
    """Elements of one real dtype compare as keys, which is many times faster."""
    return (
        members.dtype is not needles.dtype
        and needles.dtype.kind != "c"
        and needles.size >= builder.tuning("convert_needles")
        and 0 < members.size <= needles.size * builder.tuning("convert_ratio")
    )


def _converted(builder: Builder, members: View, dtype: DType) -> tuple[View, View]:
    """The members in `dtype`, and whether its greatest value is one of them."""
    converted = builder.temporary("converted members", (members.size,), dtype)
    has_greatest = builder.temporary("has greatest", (1,), BOOL)
    builder.fill(has_greatest, 0)
    request = Request(
        "convert_members", converted, members=builder.dense(members), has_greatest=has_greatest
    )
    builder.launch(request, ONE_ROW)
    return converted, has_greatest
