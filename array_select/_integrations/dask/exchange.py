"""sort, argsort and rankdata of a slice that is too long to join.

Each block is sorted, which makes it a *run*. `splitters` cuts every run into a *parcel* for each
block of the sorted slice, and each of those blocks then sorts the parcels that it gets. The cuts
are at exact ranks, so the sorted slice has the chunks of the input, whatever its values. Ranks then
go back to their elements, by a second exchange.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask._task_spec import TaskRef
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from ..._dtypes import INT64, numpy_dtype
from ..._engine import calls
from ..._ops.rank import Rank
from ..._ops.sort import Sort
from ..._results import Array
from ..._shapes import Shape
from . import blocks, ties
from .eager import taken
from .graphs import Layer, with_step
from .rechunking import block_bytes, flattened
from .slices import Slices
from .splitters import Brackets, Counts, Splitters


def is_needed(slices: Slices) -> bool:
    """Runs and parcels carry no mask, so a masked slice is joined, however long it is."""
    is_long = slices.length * slices.x.dtype.itemsize > block_bytes()
    return slices.are_split and is_long and not slices.declares_mask


def run(slices: Slices, operation: Sort | Rank) -> Array:
    """The result has its own axis last."""
    x, name, layer = flattened(slices.function, slices.x, slices.batch), slices.name(), Layer()
    dtype = numpy_dtype(slices.results[0].dtype)
    for index in np.ndindex(x.shape[:-1]):
        inputs = [TaskRef((x.name, *index, number)) for number in range(x.numblocks[-1])]
        results = _Graph(layer, name, index, operation, x.chunks[-1]).results(inputs)
        for number, result in enumerate(results):
            layer.add((name, *index, number), _as_block, result, x.ndim, dtype)
    return da.Array(HighLevelGraph.from_collections(name, layer, [x]), name, x.chunks, dtype)


def _as_block(result: NDArray[Any], ndim: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    return blocks.widened(result, dtype).reshape(*[1] * (ndim - 1), -1)


class _Run(NamedTuple):
    values: NDArray[Any]
    indices: NDArray[Any] | None  # where they were in the slice, for argsort


class _Graph:
    """The tasks of one slice."""

    def __init__(
        self, layer: Layer, name: str, index: Shape, operation: Sort | Rank, lengths: Shape
    ) -> None:
        self._layer, self._name, self._index = layer, name, index
        self._operation = dataclasses.replace(operation, axis=None)
        ascending = Sort(operation.function, None)
        self._sort = self._operation if isinstance(self._operation, Sort) else ascending
        self._splitters = Splitters(dataclasses.replace(self._sort, index_dtype=INT64), lengths)

    def _one(self, step: str, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        return self._layer.add((with_step(self._name, step), *self._index), function, *arguments)

    def _each(
        self, step: str, function: Callable[..., Any], arguments: Callable[[int], Any]
    ) -> list[TaskRef]:
        """A task for each block."""
        return [
            self._layer.add(
                (with_step(self._name, step), *self._index, number), function, *arguments(number)
            )
            for number in range(len(self._splitters.lengths))
        ]

    def results(self, inputs: list[TaskRef]) -> list[TaskRef]:
        sort, splitters, count = self._sort, self._splitters, len(inputs)
        starts = np.cumsum((0, *splitters.lengths)).tolist()
        runs = self._each("blocks", _sorted_block, lambda i: (sort, inputs[i], starts[i]))
        samples = self._each("sample", _sample, lambda i: (splitters, runs[i]))
        brackets = self._one("brackets", _brackets, splitters, *samples)
        near = self._each("candidates", _candidates, lambda i: (splitters, i, runs[i], brackets))
        cuts = self._one("splitters", _cuts, splitters, brackets, *near)
        senders = self._each("split", _split, lambda i: (i, runs[i], cuts))
        parcels = self._layer.exchange(with_step(self._name, "parcel"), senders, count)
        if isinstance(self._operation, Sort):
            return self._each("merge", _merged, lambda i: (sort, parcels[i]))

        rank = self._operation
        ranked = self._each("merge", _ranked, lambda i: (rank, parcels[i]))
        ends = self._each("ends", ties.ends_of, lambda i: (ranked[i],))
        shifts = self._one("ties", ties.shifts, rank, *ends)
        senders = self._each("shift", _shifted, lambda i: (i, ranked[i], shifts, cuts))
        parcels = self._layer.exchange(with_step(self._name, "return"), senders, count)
        return self._each("place", _placed, lambda i: (splitters.argsort, inputs[i], parcels[i]))


def _sorted_block(sort: Sort, block: Any, start: int) -> _Run:
    values = blocks.unmasked(sort.function, block).reshape(-1)
    found = calls.run(sort, (values,))
    return (
        _Run(found, None) if sort.index_dtype is None else _Run(taken(values, found), found + start)
    )


def _sample(splitters: Splitters, run: _Run) -> NDArray[Any]:
    return splitters.sample(run.values)


def _brackets(splitters: Splitters, *samples: NDArray[Any]) -> Brackets:
    return splitters.brackets(samples)


def _candidates(splitters: Splitters, number: int, run: _Run, brackets: Brackets) -> NDArray[Any]:
    return splitters.candidates(number, run.values, brackets)


def _cuts(splitters: Splitters, brackets: Brackets, *candidates: NDArray[Any]) -> Counts:
    return splitters.cuts(brackets, candidates)


def _split(number: int, run: _Run, cuts: Counts) -> list[_Run]:
    values = blocks.parcels(run.values, cuts[number])
    if run.indices is None:
        return [_Run(own, None) for own in values]
    return list(map(_Run, values, blocks.parcels(run.indices, cuts[number])))


def _merged(sort: Sort, parcels: Sequence[_Run]) -> Any:
    found = calls.run(sort, (blocks.join(sort.function, [own.values for own in parcels]),))
    indices = [own.indices for own in parcels if own.indices is not None]
    return taken(np.concatenate(indices), found) if indices else found


def _ranked(rank: Rank, parcels: Sequence[_Run]) -> ties.Ranked:
    return ties.ranked(rank, blocks.join(rank.function, [own.values for own in parcels]))


def _shifted(
    number: int, ranked: ties.Ranked, shifts: list[ties.Shift], cuts: Counts
) -> list[NDArray[Any]]:
    ends = np.cumsum(np.diff(cuts, prepend=0)[:, number])
    return blocks.parcels(shifts[number].applied(ranked), ends)


def _placed(argsort: Sort, block: Any, parcels: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The block is sorted again, which costs less than keeping its order would."""
    in_order = np.concatenate(parcels)
    ranks = np.empty_like(in_order)
    ranks[calls.run(argsort, (blocks.read(argsort.function, block),))] = in_order
    return ranks
