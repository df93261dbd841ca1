"""The named tuples that functions return."""

from typing import Any, NamedTuple

Array = Any  # of any library in docs/arrays.md


class ValuesIndices(NamedTuple):
    """Selected elements, and where they are along the axis."""

    values: Array
    indices: Array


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
