"""The named tuples that functions return."""

from typing import Any, NamedTuple

Array = Any  # of any library in docs/arrays.md


class ValuesIndices(NamedTuple):
    """Selected elements, and where they are along the axis."""

    values: Array
    indices: Array


class ClippedStats(NamedTuple):
    """The result of `sigma_clipped_stats`."""

    mean: Array
    median: Array
    std: Array
    count: Array  # type: ignore[assignment]  # it hides the tuple's method
    lower: Array
    upper: Array


class UniqueCountsResult(NamedTuple):
    """The result of `unique_counts`."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """The result of `unique_inverse`."""

    values: Array
    inverse_indices: Array


class UniqueAllResult(NamedTuple):
    """The result of `unique_all`."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array
