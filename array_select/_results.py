"""The named tuples that functions return."""

from typing import TYPE_CHECKING, Any, Generic, NamedTuple

Array = Any  # of any library in docs/arrays.md

if TYPE_CHECKING:  # Python's own TypeVar takes a default only from 3.13 on
    from typing_extensions import TypeVar

    Part = TypeVar("Part", covariant=True, default=Any)
else:
    from typing import TypeVar

    Part = TypeVar("Part", covariant=True)


class ValuesIndices(NamedTuple, Generic[Part]):
    """Selected elements, and where they are along the axis."""

    values: Part
    indices: Part


class ValuesCounts(NamedTuple, Generic[Part]):
    """The result of `mode`: the commonest values, and how often each occurs."""

    values: Part
    counts: Part


class ClippedStats(NamedTuple, Generic[Part]):
    """The result of `sigma_clipped_stats`."""

    mean: Part
    median: Part
    std: Part
    count: Part  # type: ignore[assignment]  # it hides the tuple's method
    lower: Part
    upper: Part


class UniqueCountsResult(NamedTuple, Generic[Part]):
    """The result of `unique_counts`."""

    values: Part
    counts: Part


class UniqueInverseResult(NamedTuple, Generic[Part]):
    """The result of `unique_inverse`."""

    values: Part
    inverse_indices: Part


class UniqueAllResult(NamedTuple, Generic[Part]):
    """The result of `unique_all`."""

    values: Part
    indices: Part
    inverse_indices: Part
    counts: Part
