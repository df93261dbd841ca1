"""Exact selection in long slices, without moving data: radix select over merged histograms.

Each pass settles 16 bits of every wanted key. If the element itself is needed, further passes
settle its index among the ties in the same way. A pass reads its own copy of the input's graph,
which starts only when the pass before has ended, so no block stays in memory between passes.
"""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed
from dask.graph_manipulation import bind
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from .._devices import runtime
from .._dtypes import DType
from .._engine import calls
from .._ops.digit_counts import DIGIT, DigitCounts, digit_bits
from .._ops.statistic import Statistic
from .._results import Array
from .._shapes import Shape
from .slices import Layer, Slices, add_tree, flat_indices


class Search(NamedTuple):
    rank: int  # among the elements that match the prefixes
    weight: float
    key: int = 0  # the bits settled so far, in place
    place: int = 0  # the same, of the index
    bits: int = 0  # the element's own, once its index is settled


State = dict[Shape, list[Search]]  # by slice, within one block of the batch
Counts = dict[tuple[Shape, int, int], NDArray[Any]]  # by slice, key prefix and index prefix


class Problem(NamedTuple):
    statistic: Statistic
    rank: int | None  # kthvalue's
    dtype: DType
    nodata: int | None
    shape: Shape
    length: int

    def value(self, key: int) -> NDArray[Any]:
        return self.from_bits(runtime.host().decode(self.dtype.id, self.nodata, key))

    def from_bits(self, bits: int) -> NDArray[Any]:
        return np.array(bits, f"u{self.dtype.size}").view(self.dtype.name)

    def searches(self, valid: int) -> Iterator[Search]:
        if self.rank is not None:
            yield Search(self.rank, 0)
        for target in range(len(self.statistic.q) if self.rank is None else 0):
            low, high, weight = runtime.host().position(
                self.statistic.query(target, 1), valid, self.length
            )
            yield from (
                Search(rank, weight) for rank in ([low] if self.statistic.picks else [low, high])
            )


def _slices_of(problem: Problem, block: Array) -> Iterator[tuple[Shape, Any]]:
    return ((index, block[index]) for index in np.ndindex(block.shape[: -len(problem.shape)]))


def _count_keys(
    problem: Problem, known: int, _: Shape, block: Array, state: State | None = None
) -> Counts:
    counts: Counts = {}
    for index, piece in _slices_of(problem, block):
        prefixes = list({search.key for search in state[index]} if state else {0})
        operation = DigitCounts(problem.statistic.function, known, problem.nodata)
        bins = calls.run(operation, (piece, np.array(prefixes, np.uint64)))
        counts.update({(index, prefix, 0): own for prefix, own in zip(prefixes, bins, strict=True)})
    return counts


def _settle_keys(problem: Problem, known: int, counts: Counts, state: State | None = None) -> State:
    if state is None:  # the last bin counts the missing elements
        state = {
            index: list(problem.searches(problem.length - int(bins[-1])))
            for (index, _, _), bins in counts.items()
        }
    shift = 8 * problem.dtype.size - known - digit_bits(problem.dtype)

    def settled(index: Shape, search: Search) -> Search:
        digit, rank = _bin_of(counts[index, search.key, 0], search.rank)
        return search._replace(key=search.key | digit << shift, rank=rank)

    return {
        index: [settled(index, search) for search in searches] for index, searches in state.items()
    }


def _count_places(
    problem: Problem, shift: int, offsets: Shape, block: Array, state: State
) -> Counts:
    """A second row of bins gets the elements' bits. In the last pass, a bin has only one."""
    counts: Counts = {}
    for index, piece in _slices_of(problem, block):
        piece = np.asarray(piece, problem.dtype.name)
        for key, prefix in {(search.key, search.place) for search in state[index]}:
            value = problem.value(key)
            with np.errstate(invalid="ignore"):
                ties = piece == value if value == value else piece != piece
                if value != value and problem.nodata is not None:
                    ties |= piece == problem.from_bits(problem.nodata)
            places = flat_indices(np.flatnonzero(ties), piece.shape, offsets, problem.shape)
            inside = places >> shift + DIGIT == prefix >> shift + DIGIT
            digits = (places[inside] >> shift) % 2**DIGIT
            bins = counts[index, key, prefix] = np.zeros((2, 2**DIGIT), np.uint64)
            bins[0] = np.bincount(digits, minlength=2**DIGIT)
            bins[1, digits] = piece[ties][inside].view(f"u{piece.itemsize}")
    return counts


def _settle_places(problem: Problem, shift: int, counts: Counts, state: State) -> State:
    def settled(index: Shape, search: Search) -> Search:
        bins = counts[index, search.key, search.place]
        digit, rank = _bin_of(bins[0], search.rank)
        return search._replace(
            place=search.place | digit << shift, rank=rank, bits=int(bins[1, digit])
        )

    return {
        index: [settled(index, search) for search in searches] for index, searches in state.items()
    }


def _bin_of(bins: NDArray[Any], rank: int) -> tuple[int, int]:
    before = np.cumsum(bins) - bins
    digit = int(np.count_nonzero(before <= rank)) - 1
    return digit, rank - int(before[digit])


def _add(*parts: Counts) -> Counts:
    return {key: functools.reduce(np.add, (part[key] for part in parts)) for key in parts[0]}


def _answers(problem: Problem, located: bool, batch: Shape, dtype: Any, state: State) -> Any:
    values = np.empty((len(problem.statistic.q), *batch), dtype)
    indices = np.zeros(values.shape, np.int64)
    missing = 2 ** (8 * problem.dtype.size) - 1 if problem.nodata is not None else None
    for index, searches in state.items():
        for target in range(len(values)):
            if problem.statistic.picks:
                search = searches[target]
                own = located and search.key != missing
                values[target, *index] = (
                    problem.from_bits(search.bits) if own else problem.value(search.key)
                )
                indices[target, *index] = search.place
            else:
                low, high = searches[2 * target : 2 * target + 2]
                ends = np.stack([problem.value(low.key), problem.value(high.key)])
                between = Statistic("quantile", (low.weight,))
                values[target, *index] = (
                    np.nan if low.key == missing else calls.run(between, (ends,))
                )
    shape = (*problem.statistic.q_shape, *batch)
    return values.reshape(shape), indices.reshape(shape)


def select(slices: Slices, statistic: Statistic, rank: int | None = None) -> list[Array]:
    """With `rank`, that takes the place of the statistic's one quantile."""
    dtype = slices.dtype
    nodata = statistic.nodata_bits(dtype)
    problem = Problem(statistic, rank, dtype, nodata, slices.shape, slices.length)
    # Only the element itself has a zero's sign or a NaN's payload.
    located = problem.statistic.picks and (statistic.return_indices or dtype.kind == "f")
    passes: list[tuple[Any, Any, int]] = [
        (_count_keys, _settle_keys, known) for known in range(0, 8 * dtype.size, DIGIT)
    ]
    if located:
        passes += [
            (_count_places, _settle_places, shift)
            for shift in reversed(range(0, slices.length.bit_length(), DIGIT))
        ]

    name, pieces = slices.name(statistic, rank), slices.pieces()
    blocks = {
        index: shape
        for index in slices.batch_blocks()
        for shape in [tuple(sizes[i] for sizes, i in zip(slices.x.chunks, index, strict=False))]
    }
    previous: Any = None
    for number, (count, settle, bits) in enumerate(passes):
        step = f"pass{number}-{name}"
        x = slices.x if previous is None else bind(slices.x, previous, seed=step)
        layer: Layer = {}
        for index in blocks:
            state = [] if previous is None else [(f"pass{number - 1}-{name}", *index)]
            leaves = {
                (f"count-{step}", *index, *piece): (
                    functools.partial(count, problem, bits, offsets),
                    (x.name, *index, *piece),
                    *state,
                )
                for piece, offsets in pieces
            }
            layer.update(leaves)
            add_tree(layer, (f"sum-{step}", *index), list(leaves), _add)
            layer[step, *index] = (
                functools.partial(settle, problem, bits),
                (f"sum-{step}", *index),
                *state,
            )
        layer[step, "all"] = (_nothing, *((step, *index) for index in blocks))
        graph = HighLevelGraph.from_collections(
            step, layer, [x] if previous is None else [x, previous]
        )
        previous = Delayed((step, "all"), graph, layer=step)

    layer = {
        (name, *index): (
            functools.partial(_answers, problem, located, shape, slices.dtypes[0]),
            (step, *index),
        )
        for index, shape in blocks.items()
    }
    graph = HighLevelGraph.from_collections(name, layer, [previous])
    return slices.arrays(graph, name, slices.dtypes, statistic.q_shape)


def _nothing(*_: Any) -> None:
    """A task that only marks the end of others."""
