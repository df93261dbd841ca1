"""Splits a group statistic into several, if its groups lie in different blocks.

The months of a long record are such groups. A *cohort* is a run of groups that start in the same
block. It reads only the stretch of `x` that they span, so one month of the result needs one block.
"""

import dataclasses
import itertools
from typing import Any

import dask.array as da
import numpy as np

from ..._libraries import kinds, to_host
from ..._ops.groups import GroupStatistic
from ..._ops.rows import Axes
from ..._results import Array
from .graphs import in_memory, shaped

# Cohorts are used if their stretches add up to at most this many times the length of the axis.
MOST_OVERLAP = 2

Part = tuple[GroupStatistic, tuple[Any, ...]]  # with its inputs


def split(operation: GroupStatistic, inputs: tuple[Any, ...]) -> list[Part]:
    """A call for each cohort, in the order of the groups; or none, if one call is as good."""
    function, x, beside = operation.function, inputs[0], operation.named(inputs)
    named = zip(operation.input_names, inputs, strict=True)
    operation.infer([shaped(function, *pair) for pair in named], has_float64=True)
    if kinds.is_dask(type(beside["labels"])) or not operation.groups or not x.size:
        return []
    labels = to_host(function, "labels", beside["labels"])
    along = operation.axes_of("labels", labels.shape, x.shape)
    varying = [axis for axis, size in zip(along, labels.shape, strict=True) if size > 1]
    axis = max(varying, key=lambda a: x.numblocks[a], default=None)
    if axis is None or x.numblocks[axis] == 1:
        return []

    labels = labels.astype(np.int64)
    cohorts = _cohorts(np.moveaxis(labels, along.index(axis), -1), operation.groups, x.chunks[axis])
    covered = sum(stretch.stop - stretch.start for _, stretch in cohorts)
    if len(cohorts) < 2 or covered > MOST_OVERLAP * x.shape[axis]:
        return []

    def cut(name: str, array: Any, stretch: slice) -> Any:
        array = array if kinds.is_dask(type(array)) else in_memory(function, name, array)
        pairs = zip(operation.axes_of(name, array.shape, x.shape), array.shape, strict=True)
        return array[
            (*(stretch if a == axis and size > 1 else slice(None) for a, size in pairs), ...)
        ]

    parts = []
    for groups, stretch in cohorts:
        own = {name: cut(name, array, stretch) for name, array in beside.items()}
        own["labels"] = cut("labels", labels, stretch) - groups.start
        part = x[(slice(None),) * axis + (stretch,)]
        parts.append((dataclasses.replace(operation, groups=len(groups)), (part, *own.values())))
    return parts


def _cohorts(labels: Any, count: int, chunks: tuple[int, ...]) -> list[tuple[range, slice]]:
    """The groups of each, and its stretch along the last axis of `labels`."""
    length, is_valid = labels.shape[-1], (labels >= 0) & (labels < count)
    places = np.broadcast_to(np.arange(length), labels.shape)[is_valid]
    firsts, ends = np.full(count, length), np.zeros(count, np.int64)
    np.minimum.at(firsts, labels[is_valid], places)
    np.maximum.at(ends, labels[is_valid], places + 1)

    occurring = np.flatnonzero(ends)  # an empty group stays with the one before it
    blocks = np.digitize(firsts[occurring], np.cumsum(chunks))
    edges = [0, *occurring[1:][blocks[1:] != blocks[:-1]].tolist(), count]
    return [
        (range(begin, end), slice(int(firsts[begin:end].min()), int(ends[begin:end].max())))
        for begin, end in itertools.pairwise(edges)
    ]


def joined(operation: GroupStatistic, x: Array, results: list[Array]) -> Array:
    """The cohorts' results, along the axis of the groups."""
    first = Axes.of(operation.function, x.shape, operation.axis).axes[0]
    return da.concatenate(results, len(operation.q_shape) + first)
