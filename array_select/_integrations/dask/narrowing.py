"""Finds the elements at given ranks, in data that can only be read a piece at a time.

A pass sorts each piece and takes a regular sample, which fixes any value's rank to within a known
error. So each wanted rank lies between two values of the merged sample: its bracket. The next pass
counts all elements, but samples only those inside a bracket, and so the brackets shrink. The last
pass keeps all that is left. Nothing is random, and nothing depends on the dtype.

The brackets' ends are the *edges*. They cut the values into *cells*: the gap below the first edge,
that edge, the next gap, and so on. Ties with an edge are only counted, so they take no memory.

With weights, each element counts as often as its mass says. Brackets then shrink in mass, so one
may keep many light elements.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import blocks
from .eager import order_of, search, sort

Counts = NDArray[np.int64]


class Schedule(NamedTuple):
    passes: int  # at most
    sample_size: int


class Sample(NamedTuple):
    values: NDArray[Any]  # distinct and ascending, with the least and the greatest among them
    up_to: Counts  # how many elements are at most each value
    error: int  # by how much a count, up to or below any value, may fall short


class Tally(NamedTuple):
    """What a pass learns from some pieces."""

    cells: Counts
    sample: Sample  # of the elements in open cells


class Found(NamedTuple):
    values: NDArray[Any]
    among_ties: Counts  # each one's rank among the elements that equal it


@dataclasses.dataclass(frozen=True)
class Narrowing:
    """The state before a pass. The first has no edges, and needs `ranks` only once it has read."""

    function: str
    schedule: Schedule  # what is left of it
    ranks: Counts = dataclasses.field(default_factory=lambda: np.empty(0, np.int64))
    edges: NDArray[Any] | None = None
    is_open: NDArray[np.bool_] = dataclasses.field(default_factory=lambda: np.ones(1, bool))

    @property
    def _sample_size(self) -> float:
        return self.schedule.sample_size if self.schedule.passes > 1 else np.inf

    def read(self, values: NDArray[Any], masses: Counts | None = None) -> Tally:
        """`values` have no NaN, and the dtype of the edges. No mass is zero."""
        if masses is not None:
            return self._read_weighted(values, masses)
        if self.edges is None:
            return Tally(np.array([values.size]), _sample(sort(values), self._sample_size))
        # For one rank, nearly all elements are outside the edges, and need no sorting.
        inside = values >= self.edges[0]
        below = values.size - np.count_nonzero(inside)
        inside &= values <= self.edges[-1]
        ordered = sort(values[inside])

        bounds = np.stack([search(ordered, self.edges, side) for side in ("left", "right")], -1)
        cells = np.diff(bounds.ravel(), prepend=0, append=ordered.size)
        sample = _sample(ordered[np.repeat(self.is_open, cells)], self._sample_size)
        cells[0] += below
        cells[-1] += values.size - below - ordered.size
        return Tally(cells, sample)

    def _read_weighted(self, values: NDArray[Any], masses: Counts) -> Tally:
        cells = np.zeros(self.is_open.size, np.int64)
        if self.edges is None:
            cells[0] = masses.sum()
        else:
            cell = search(self.edges, values, "left") + search(self.edges, values, "right")
            np.add.at(cells, cell, masses)
            values, masses = values[self.is_open[cell]], masses[self.is_open[cell]]
        order = order_of(values)
        exact = _distinct(values[order], np.cumsum(masses[order]), 0)
        return Tally(cells, _thinned(exact, self._sample_size))

    def merge(self, tallies: Sequence[Tally]) -> Tally:
        samples = [tally.sample for tally in tallies]
        values = blocks.join(self.function, [sample.values for sample in samples])
        weights = np.concatenate([np.diff(sample.up_to, prepend=0) for sample in samples])
        order = order_of(values)
        error = sum(sample.error for sample in samples)
        merged = _distinct(values[order], np.cumsum(weights[order]), error)
        cells = np.sum([tally.cells for tally in tallies], axis=0)
        return Tally(cells, _thinned(merged, self._sample_size))

    def after(self, tally: Tally) -> "Narrowing | Found":
        """The next state, given the tally of all pieces."""
        cells, sample = tally
        ends = np.cumsum(cells)
        cell = search(ends, self.ranks, "right")
        at_edge = cell % 2 == 1
        if (cell == cells.size).any() or not (at_edge | self.is_open[cell]).all():
            raise ValueError(
                f"{self.function}: x gave other values when its blocks were computed again; "
                "make it deterministic, or pass x.persist()"
            )

        # The brackets, as places in the sample.
        in_sample = self.ranks - np.cumsum(cells * ~self.is_open)[cell]
        low = search(sample.up_to, in_sample - sample.error, "right")
        high = search(sample.up_to, in_sample, "right")

        # The same, as places among the sample and the edges together. None may leave its cell.
        points = sample.values
        if self.edges is not None:
            points = np.concatenate([self.edges, points])
            order = order_of(points)
            points, place = points[order], order_of(order)
            left, right = place[(cell - 1) // 2], place[cell // 2]
            low, high = (
                np.clip(place.take(self.edges.size + end, mode="clip"), left, right)
                for end in (low, high)
            )

        if sample.error == 0 or at_edge.all():
            starts = np.append(0, sample.up_to)[search(sample.up_to, in_sample, "right")]
            among_ties = np.where(at_edge, self.ranks - (ends - cells)[cell], in_sample - starts)
            return Found(points[low], among_ties)
        return self._between(points, low, high)

    def _between(self, points: NDArray[Any], low: Counts, high: Counts) -> "Narrowing":
        opening, closing = (np.bincount(end, minlength=points.size) for end in (low, high))
        is_edge = opening + closing > 0
        is_open = np.zeros(2 * np.count_nonzero(is_edge) + 1, bool)
        is_open[2::2] = np.cumsum(opening - closing)[is_edge] > 0  # the gap after each edge
        rest = self.schedule._replace(passes=self.schedule.passes - 1)
        return Narrowing(self.function, rest, self.ranks, points[is_edge], is_open)


def _sample(ordered: NDArray[Any], size: float) -> Sample:
    """It is exact if the elements have few enough distinct values."""
    if ordered.size == 0:
        return Sample(ordered, np.empty(0, np.int64), 0)
    bits = ordered.view(f"u{ordered.itemsize}")
    ends_run = bits[:-1] != bits[1:]
    if np.count_nonzero(ends_run) < size:
        places, step = np.flatnonzero(ends_run), 1
    else:
        step = -(-ordered.size // int(size))
        places = np.arange(0, ordered.size, step)
    places = np.append(places, ordered.size - 1)
    return _distinct(ordered[places], places + 1, step - 1)


def _thinned(sample: Sample, size: float) -> Sample:
    if sample.values.size <= size:
        return sample
    total = int(sample.up_to[-1])
    step = -(-total // int(size))
    wanted = 1 + step * np.arange(-(-total // step))
    places = search(sample.up_to, np.append(wanted, total), "left")
    return _distinct(sample.values[places], sample.up_to[places], sample.error + step - 1)


def _distinct(ordered: NDArray[Any], up_to: Counts, error: int) -> Sample:
    is_last = search(ordered, ordered, "right") == np.arange(1, ordered.size + 1)
    return Sample(ordered[is_last], up_to[is_last], error)
