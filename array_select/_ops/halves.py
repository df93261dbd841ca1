"""unique_values of a large array on a GPU, in half the memory that sorting it all would take.

A radix sort needs a spare buffer as large as what it sorts, and the result cannot serve, since its
size is not known yet. So the halves of the array are sorted in turn, and then united.

The first half must be kept while the second is sorted. It borrows the room that the result will
take, and since that is only sure to hold its distinct values, it is first cut down to those.
"""

from typing import Any

from numpy.typing import NDArray

from .._dtypes import INT64
from .._engine import requests
from .._engine.builder import Builder
from .._engine.requests import ONE_ROW
from .._engine.view import View
from . import steps


def are_needed(builder: Builder, x: View) -> bool:
    """The host's sort has no spare buffer, nor has that of bytes. `unite` takes only reals."""
    applies = not builder.is_cpu and x.dtype.size > 1 and x.dtype.kind != "c"
    return applies and x.size * x.dtype.size > builder.tuning("halved_bytes")


def unique_values(builder: Builder, x: View, joins_nans: bool) -> None:
    first = builder.temporary("sorted half", (x.size - x.size // 2,), x.dtype)
    _sort_stretch(builder, x, 0, first)
    offsets, total = steps.count_runs(builder, first, joins_nans)

    def worth_keeping(values: NDArray[Any]) -> int:
        """The memory bound leaves room for a few repeats, which saves a pass."""
        count = int(values[0])
        return count if 50 * count < 49 * first.size else first.size

    def lower_rest(rest: Builder, count: int) -> None:
        if count < first.size:
            kept = rest.temporary("distinct values of a half", (count,), x.dtype)
            request = requests.WriteRuns(first, offsets, None, kept, None, None, None, joins_nans)
            rest.launch(request, ONE_ROW)
            second = first.sliced(0, 0, x.size // 2)
        else:
            kept, second = first, rest.temporary("sorted half", (x.size // 2,), x.dtype)
        _sort_stretch(rest, x, first.size, second)
        _unite(rest, kept, second, joins_nans)

    # With a single value there is nothing to borrow, so the call takes the most beyond its result.
    builder.wait_for(total, worth_keeping, lower_rest, assumed=1)


def _sort_stretch(builder: Builder, x: View, start: int, ordered: View) -> None:
    """As many elements as `ordered` has, from `start` on in C order."""
    if x.is_dense():
        x = x.reshaped((x.size,))
    if len(x.shape) == 1:
        builder.launch(requests.Sort(x.sliced(0, start, ordered.size), ordered), ONE_ROW)
        return
    done = 0
    for piece in x.stretch(start, start + ordered.size):
        builder.copy(piece, ordered.sliced(0, done, piece.size).reshaped(piece.shape))
        done += piece.size
    builder.launch(requests.Sort(ordered, ordered, in_place=True), ONE_ROW)


def _unite(builder: Builder, first: View, second: View, joins_nans: bool) -> None:
    tiles = -(-(first.size + second.size) // builder.tuning("union_tile"))
    splits = builder.temporary("splits", (tiles + 1,), INT64)
    offsets = builder.temporary("runs before each tile", (tiles + 1,), INT64)
    total = builder.temporary("distinct values", (1,), INT64)
    builder.launch(requests.CountUnion(first, second, splits, offsets, total, joins_nans), ONE_ROW)

    def lower_rest(rest: Builder, count: int) -> None:
        values = rest.result("values", (count,), first.dtype)
        request = requests.WriteUnion(first, second, splits, offsets, values, joins_nans)
        rest.launch(request, ONE_ROW)

    builder.wait_for(total, lambda values: int(values[0]), lower_rest, assumed=1)
