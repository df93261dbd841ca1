"""The graph of a search in long slices, which moves no data and keeps no block.

Each pass reads its own copy of the input's graph, and starts when the pass before has ended. The
graph has as many passes as a search can need. Once all slices have their answers, the tasks of the
remaining passes do nothing.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._dtypes import numpy_dtype
from ..._ops.kthvalue import KthValue
from ..._ops.statistic import Statistic
from ..._results import Array
from ..._shapes import Shape
from . import blocks
from .copies import Copies
from .graphs import Layer, with_step
from .narrowing import Schedule
from .pieces import Piece
from .search import Answered, Question, Stage
from .slices import Slices

# dask shows a task by the words that its key starts with, and a digit would end them.
ORDINALS = (
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
    "fourteenth",
)


def reduce(slices: Slices, operation: Statistic | KthValue, schedule: Schedule) -> list[Array]:
    question = Question(operation, schedule, slices.length)
    # A result's empty block has no slice to take a dtype from.
    slices.x = slices.x.rechunk(
        {a: tuple(filter(None, slices.x.chunks[a])) for a in range(slices.batch)}
    )
    slices.bundle()
    name, pieces = slices.name(schedule), slices.pieces()
    copies = Copies(slices.x, name)

    # For each block of the batch, a list with the stage of each of its slices.
    stages: dict[Shape, Any] = {
        index: [question.first_stage()] * _slices_in(slices, index)
        for index in slices.batch_blocks()
    }
    step: str | None = None
    gate = None
    for number in range(question.most_passes):
        previous, step, layer = step, with_step(name, f"{ORDINALS[number]}-pass"), Layer()
        copy = copies.add(step, gate, previous)
        for index, before in stages.items():
            leaves = [
                layer.add(
                    (step, *index, *piece),
                    functools.partial(_read, question, offsets, slices.shape),
                    before,
                    copy.block(*index, *piece),
                )
                for piece, offsets in pieces
            ]
            root = layer.add_tree(with_step(step, "merge"), index, leaves, _merge)
            stages[index] = layer.add((with_step(step, "narrow"), *index), _after, root)
        gate = layer.add(with_step(step, "end"), _any_unanswered, *stages.values())
        copies.insert(step, layer, copy.layers)

    layer = Layer()
    for index, answers in stages.items():
        layer.add((name, *index), _results, question, answers)
    copies.insert(name, layer, {step})
    return slices.arrays(copies.graph(), name)


def _slices_in(slices: Slices, index: Shape) -> int:
    return int(np.prod([sizes[i] for sizes, i in zip(slices.x.chunks, index, strict=False)]))


Readings = list[tuple[Any, Any]]  # for each slice, its stage and what that has read


def _read(
    question: Question, offsets: Shape, shape: Shape, stages: list[Stage], block: Any
) -> Readings:
    if not _any_unanswered(stages):  # there may be no block
        return [(stage, None) for stage in stages]
    block, beside = blocks.Bundle.of(block)
    read = blocks.unmasked if isinstance(question.operation, KthValue) else blocks.read
    block = read(question.function, block)
    pieces = Piece.all_of(question.operation, blocks.Bundle(block, beside), offsets, shape)
    return [
        (stage, None if isinstance(stage, Answered) else stage.read(stage.question.weighed(piece)))
        for stage, piece in zip(stages, pieces, strict=True)
    ]


def _merge(*parts: Readings) -> Readings:
    merged = []
    for readings in zip(*parts, strict=True):
        stage, read = readings[0][0], [own for _, own in readings]
        merged.append((stage, None if isinstance(stage, Answered) else stage.merge(read)))
    return merged


def _after(readings: Readings) -> list[Stage]:
    return [stage if isinstance(stage, Answered) else stage.after(read) for stage, read in readings]


def _any_unanswered(*lists: list[Stage]) -> bool:
    return not all(isinstance(stage, Answered) for stages in lists for stage in stages)


def _results(question: Question, answers: list[Answered]) -> tuple[NDArray[Any], ...]:
    operation = question.operation
    values = blocks.join(question.function, [answer.values[:, None] for answer in answers])
    dtype = numpy_dtype(operation.index_dtype) if isinstance(operation, KthValue) else np.int64
    return values, np.array([answer.flat_index for answer in answers], dtype)
