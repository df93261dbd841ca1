"""unique along an axis. Here a *row* is the slice at one index of that axis.

Each row becomes one integer that orders as the row does, and those are then made unique. A row's
elements are packed into as few 64-bit words as will hold them. While there are several words, each
is replaced with its rank in its column, which has fewer bits, and the ranks are packed again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.exceptions import AxisError
from numpy.typing import NDArray

from .._dtypes import FLOAT32, FLOAT64, INT64, UINT32, UINT64
from .._engine.builder import Builder
from .._engine.operation import Result
from .._engine.requests import ONE_ROW, Placement, Request
from .._engine.view import View
from .._shapes import Shaped
from . import steps
from .rank import Rank
from .rows import Rows
from .take import TakeAlongAxis
from .unique import Unique, bits_of_span

MOST_ROWS = 2**32 - 1  # two ranks have to fit in a word


@dataclass
class UniqueRows(Unique):
    axis: int = 0

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        if not -len(x.shape) <= self.axis < len(x.shape):
            raise AxisError(self.axis, len(x.shape), self.function)
        count = x.shape[self.axis]
        if count > MOST_ROWS:
            raise ValueError(
                f"{self.function}: the axis may have {MOST_ROWS} elements, but has {count}"
            )
        return super().infer([Shaped((count,), x.dtype)], has_float64)

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        x, inverse = inputs[0], results[0] if results else None
        axis = self.axis % len(x.shape)
        rows = x.permuted([axis, *(a for a in x.axes if a != axis)])
        if x.dtype.kind == "c":
            parts = builder.dense(rows)._replace(dtype=FLOAT32 if x.dtype.size == 8 else FLOAT64)
            rows = parts.reshaped((*rows.shape, 2))

        def lower_with(rest: Builder, bits: int, least: View | None = None) -> None:
            self._lower_keys(rest, x, self._keys(rest, rows, bits, least), inverse)

        if rows.shape[0] == 0:
            self._declare(builder, x, 0)
        elif x.dtype.kind in "iu" and x.size >= builder.tuning("count_values_length"):
            # Integers often span few values, whatever their dtype.
            ends = steps.least_and_greatest(builder, x)
            builder.wait_for(
                ends,
                bits_of_span,
                lambda rest, bits: lower_with(rest, max(bits, 1), ends.sliced(0, 0, 1)),
                assumed=8 * x.dtype.size,
            )
        else:
            lower_with(builder, 1 if x.dtype.kind == "b" else 8 * rows.dtype.size)

    def _keys(self, builder: Builder, rows: View, bits: int, least: View | None) -> View:
        """One for each index of the first axis. An element less `least` has so many bits."""
        count = rows.shape[0]
        if not rows.size:
            keys = builder.temporary("keys of the rows", (count,), UINT32)
            builder.fill(keys, 0)
            return keys
        parts_nans = rows.dtype.has_nans and not self.joins_nans
        words, last_bits = _packed(builder, rows, bits, least, parts_nans)
        while (width := words.shape[0]) > 1:
            ranks = builder.temporary("ranks of the words", words.shape, UINT64)
            # A last word that is narrow enough to share one with the ranks needs no rank itself.
            bits = max(count.bit_length(), last_bits)
            ranked, bits = (width - 1, bits) if width * bits <= 64 else (width, count.bit_length())
            signed = ranks.sliced(0, 0, ranked)._replace(dtype=INT64)
            Rank(self.function, 1, "min", "omit").lower(
                builder, [words.sliced(0, 0, ranked)], [signed]
            )
            builder.copy(*(a.sliced(0, ranked, width - ranked) for a in (words, ranks)))
            words, last_bits = _packed(builder, ranks.permuted((1, 0)), bits, None, False)
        return words.reshaped((count,))

    def _declare(self, builder: Builder, x: View, count: int) -> dict[str, View]:
        """The results that have something for each distinct row."""
        shape = list(x.shape)
        shape[self.axis] = count
        wanted = [name for name in ("indices", "counts") if name in self.fields]
        results = {name: builder.result(name, (count,), INT64) for name in wanted}
        return results | {"values": builder.result("values", tuple(shape), x.dtype)}

    def _lower_keys(self, builder: Builder, x: View, keys: View, inverse: View | None) -> None:
        runs, total = self.count_runs(builder, Rows(keys, (0,)), True, inverse)

        def lower_rest(rest: Builder, count: int) -> None:
            results = self._declare(rest, x, count)
            firsts = results.get("indices") or rest.temporary("first of each", (count,), INT64)
            unused = rest.temporary("distinct keys", (count,), keys.dtype)
            request = runs.replaced(values=unused, indices=firsts, counts=results.get("counts"))
            rest.launch(request, ONE_ROW)
            along = [count if a == self.axis % len(x.shape) else 1 for a in x.axes]
            take = TakeAlongAxis(self.function, self.axis, checks_range=False)
            take.lower(rest, [x, firsts.reshaped(tuple(along))], [results["values"]])

        def distinct(values: NDArray[Any]) -> int:
            return int(values[0])

        builder.wait_for(total, distinct, lower_rest, assumed=keys.size)


def _packed(
    builder: Builder, rows: View, bits: int, least: View | None, parts_nans: bool
) -> tuple[View, int]:
    """The words of each row as a column, and the bits that the last one uses.

    With `parts_nans`, rows with a NaN are all distinct.
    """
    rows = rows if len(rows.shape) > 1 else rows.with_last_axis()
    count, per_word = rows.shape[0], 64 // bits
    length = rows.size // count
    is_narrow = length * bits <= 32 and not parts_nans
    shape = (-(-length // per_word) + parts_nans, count)
    words = builder.temporary("words of the rows", shape, UINT32 if is_narrow else UINT64)
    request = Request(
        "pack_columns",
        rows,
        least=least,
        packed=words,
        bits=bits,
        per_word=per_word,
        parts_nans=parts_nans,
    )
    builder.launch(request, Placement(rows.axes[1:], (1,) * len(rows.shape), count))
    return words, count.bit_length() if parts_nans else ((length - 1) % per_word + 1) * bits
