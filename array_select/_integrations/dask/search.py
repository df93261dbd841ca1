"""The search for one slice's quantiles or k-th value, as stages that each take passes.

    Weighing -> CountValues -> Values -> Indices -> Fetch -> Answered

A stage `read`s each piece, `merge`s what it read, and says which stage comes `after` that. Only
weights need `Weighing`, and most searches end with `Values`. `Indices` finds which of the equal
elements is the wanted one, and `Fetch` reads it, since only the element itself has a zero's sign or
a NaN's payload.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _masked
from ..._devices import runtime
from ..._dtypes import INT64
from ..._engine import calls
from ..._libraries.contents import Flags
from ..._ops.extreme import Extreme
from ..._ops.kthvalue import KthValue
from ..._ops.statistic import Statistic
from . import blocks, pieces
from .masses import Heaviest, Scale, most_refinements
from .narrowing import Counts, Found, Narrowing, Schedule, Tally
from .pieces import Piece

# An index is wider than most elements, so a piece's are listed in parts: at most so many, and
# of at least so many elements.
INDEX_PARTS, INDEX_PART_LENGTH = 16, 1 << 16


@dataclass(frozen=True)
class Question:
    operation: Statistic | KthValue
    schedule: Schedule
    length: int  # of the slice
    is_masked: bool = False  # the first pass finds that out
    scale: Scale | None = None  # of the weights, once they are known

    @property
    def function(self) -> str:
        return self.operation.function

    @property
    def picks(self) -> bool:
        return isinstance(self.operation, KthValue) or self.operation.picks

    @property
    def wants_indices(self) -> bool:
        return isinstance(self.operation, KthValue) or self.operation.return_indices

    @property
    def most_passes(self) -> int:
        """The count of valid elements is the first of the schedule's passes for the values."""
        passes = 2 * self.schedule.passes + 1 if self.picks else self.schedule.passes
        return passes + (1 + most_refinements(self.length) if self._has_weights else 0)

    @property
    def _has_weights(self) -> bool:
        return "weights" in self.operation.input_names

    def first_stage(self) -> "Stage":
        return Weighing(self) if self._has_weights else CountValues(self)

    def weighed(self, piece: Piece) -> Piece:
        if self.scale is None or isinstance(self.operation, KthValue):
            return piece
        return piece.weighed(self.operation, self.scale)

    def answer(self, values: NDArray[Any], index: int = 0) -> "Answered":
        return Answered(np.ma.array(values, mask=False) if self.is_masked else values, index)


class Answered(NamedTuple):
    values: NDArray[Any]  # one for each quantile
    flat_index: int  # if it is wanted, and so there is one value


@dataclass(frozen=True)
class Weighing:
    """Masses depend on the slice's largest weight."""

    question: Question

    def read(self, piece: Piece) -> Heaviest:
        assert isinstance(self.question.operation, Statistic)
        return piece.heaviest(self.question.operation)

    def merge(self, parts: Sequence[Heaviest]) -> Heaviest:
        return Heaviest.merged(parts)

    def after(self, heaviest: Heaviest) -> "Stage":
        scale = heaviest.scale(self.question.length)
        return CountValues(dataclasses.replace(self.question, scale=scale))


class Counted(NamedTuple):
    tally: Tally  # of the valid elements
    first_missing: tuple[int, NDArray[Any]] | None  # its index, and itself in an array
    is_masked: bool
    has_negative_zero: bool


@dataclass(frozen=True)
class CountValues:
    """The first pass, which also counts the valid elements. The wanted ranks depend on that.

    With weights, it is repeated if their total calls for a finer scale.
    """

    question: Question

    @property
    def _narrowing(self) -> Narrowing:
        return Narrowing(self.question.function, self.question.schedule)

    def read(self, piece: Piece) -> Counted:
        missing, first = piece.missing(self.question.operation), None
        if missing.any():
            at = calls.run(Extreme("argmax", False, INT64, largest=True), (missing,))
            first = int(piece.indices(at)), piece.data.flat[at : at + 1]
        values, masses = piece.without(missing)
        has_negative_zero = self.question.picks and bool(pieces.are_negative_zeros(values).any())
        tally = self._narrowing.read(values, masses)
        return Counted(tally, first, piece.is_masked, has_negative_zero)

    def merge(self, parts: Sequence[Counted]) -> Counted:
        return Counted(
            self._narrowing.merge([part.tally for part in parts]),
            min((part.first_missing for part in parts if part.first_missing), default=None),
            any(part.is_masked for part in parts),
            any(part.has_negative_zero for part in parts),
        )

    def after(self, counted: Counted) -> "Stage":
        question = dataclasses.replace(self.question, is_masked=counted.is_masked)
        operation, valid = question.operation, int(counted.tally.cells[0])
        dtype = counted.tally.sample.values.dtype  # the common one of all pieces
        # Without a missing element, a slice that has nothing valid is all dropped.
        index, missing = counted.first_missing or (0, np.zeros(1, dtype))
        missing = missing.astype(dtype)

        weights: list[float] = []
        if isinstance(operation, KthValue):
            if operation.k > valid:
                return Indices.start(question, missing, None, np.array([operation.k - 1 - valid]))
            ranks = [operation.k - 1]
        elif valid == 0 or (counted.first_missing and not operation.skip_nans):
            element = np.ma.array(missing) if question.is_masked else missing
            values = _of_one(operation, element, is_dropped=not counted.first_missing)
            return Answered(values, 0 if operation.skip_nans else index)
        elif question.scale and (finer := question.scale.refined(valid)) != question.scale:
            return CountValues(dataclasses.replace(question, scale=finer))
        else:
            operation.nodata_bits(calls.shaped(question.function, "x", np.empty(0, dtype)).dtype)
            ranks, weights = _positions(operation, valid)
        narrowing = dataclasses.replace(self._narrowing, ranks=np.array(ranks))
        return Values(question, narrowing, weights, counted.has_negative_zero).after(counted.tally)


def _of_one(statistic: Statistic, element: NDArray[Any], is_dropped: bool) -> Any:
    """A slice whose result is "missing" has that of its first missing element alone."""
    alone = dataclasses.replace(
        statistic, q_shape=(len(statistic.q),), axis=None, keepdims=False, return_indices=False
    )
    where = np.zeros(1, bool) if is_dropped else None
    return _masked.run(alone, alone.with_arrays(element, where=where))


def _positions(statistic: Statistic, valid: int) -> tuple[list[int], list[float]]:
    """Each quantile's rank; or if it is interpolated, its two ranks and its weight."""
    positions = [
        runtime.host().position(statistic.query(target, 1), valid)
        for target in range(len(statistic.q))
    ]
    if statistic.picks:
        return [low for low, _, _ in positions], []
    return [rank for *ranks, _ in positions for rank in ranks], [weight for *_, weight in positions]


@dataclass(frozen=True)
class Values:
    question: Question
    narrowing: Narrowing
    weights: list[float]
    has_negative_zero: bool

    def read(self, piece: Piece) -> Tally:
        assert self.narrowing.edges is not None  # the first pass has set them
        values, masses = piece.without(piece.missing(self.question.operation))
        dtype = self.narrowing.edges.dtype
        return self.narrowing.read(blocks.promoted(self.question.function, values, dtype), masses)

    def merge(self, parts: Sequence[Tally]) -> Tally:
        return self.narrowing.merge(parts)

    def after(self, tally: Tally) -> "Stage":
        question, found = self.question, self.narrowing.after(tally)
        if not isinstance(found, Found):
            return dataclasses.replace(self, narrowing=found)
        if not question.picks:
            assert isinstance(question.operation, Statistic)
            dtype = question.operation.dtype
            between = [
                calls.run(Statistic(question.function, (weight,), (1,), dtype=dtype), (pair,))
                for weight, pair in zip(self.weights, found.values.reshape(-1, 2), strict=True)
            ]
            return question.answer(np.concatenate(between))
        lacks_sign = pieces.are_float_zeros(found.values) & self.has_negative_zero
        if lacks_sign.any():
            return Indices.start(question, found.values, lacks_sign, found.among_ties[lacks_sign])
        if question.wants_indices:
            return Indices.start(question, found.values, lacks_sign, found.among_ties)
        return question.answer(found.values)


@dataclass(frozen=True)
class Indices:
    """The same narrowing, over the indices of the elements that equal one value."""

    question: Question
    narrowing: Narrowing
    values: NDArray[Any]
    tied: NDArray[Any] | None  # None for the NaNs
    to_fetch: Flags  # of `values`

    @classmethod
    def start(
        cls, question: Question, values: NDArray[Any], zeros: Flags | None, ranks: Counts
    ) -> "Indices":
        """For `zeros` among the values, or else for the only value; with None, that is a NaN."""
        narrowing = Narrowing(question.function, question.schedule, ranks)
        if zeros is None:
            return cls(question, narrowing, values, None, np.ones(1, bool))
        return cls(question, narrowing, values, values[zeros][:1] if zeros.any() else values, zeros)

    def read(self, piece: Piece) -> Tally:
        ties = piece.missing(self.question.operation)
        if self.tied is not None:
            skipped = ties if piece.mask is None else ties | piece.mask
            with np.errstate(invalid="ignore"):  # a signalling NaN
                data = piece.data.astype(self.tied.dtype, copy=False)
            ties = pieces.equal(data, self.tied) & ~skipped
        ties = ties.ravel()
        step = max(INDEX_PART_LENGTH, -(-ties.size // INDEX_PARTS))
        masses, tallies = None if piece.weights is None else piece.weights.ravel(), []
        for first in range(0, ties.size or 1, step):  # a piece of unknown size may be empty
            local = first + np.flatnonzero(ties[first : first + step])
            tallies.append(
                self.narrowing.read(piece.indices(local), None if masses is None else masses[local])
            )
        return self.merge(tallies)

    def merge(self, parts: Sequence[Tally]) -> Tally:
        return self.narrowing.merge(parts)

    def after(self, tally: Tally) -> "Stage":
        found = self.narrowing.after(tally)
        if not isinstance(found, Found):
            return dataclasses.replace(self, narrowing=found)
        if self.to_fetch.any():
            return Fetch(self.question, self.values, self.to_fetch, found.values)
        return self.question.answer(self.values, int(found.values[0]))


@dataclass(frozen=True)
class Fetch:
    question: Question
    values: NDArray[Any]
    to_fetch: Flags
    indices: Counts  # of those to fetch

    def read(self, piece: Piece) -> dict[int, Any]:
        return piece.elements(self.indices)

    def merge(self, parts: Sequence[dict[int, Any]]) -> dict[int, Any]:
        return {index: element for part in parts for index, element in part.items()}

    def after(self, elements: dict[int, Any]) -> "Stage":
        values = self.values.copy()
        values[self.to_fetch] = [elements[index] for index in self.indices.tolist()]
        return self.question.answer(values, int(self.indices[0]))


Stage = Weighing | CountValues | Values | Indices | Fetch | Answered
