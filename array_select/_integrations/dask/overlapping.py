"""Moving windows: each block of results is an eager call on its elements and those around them."""

import bisect
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask._task_spec import TaskRef
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from ... import _masked
from ..._dtypes import numpy_dtype
from ..._engine.requests import ONE_ELEMENT, Window
from ..._masked.skipping import as_for
from ..._ops.windows import Windowed
from ..._results import Array
from ..._shapes import Shape
from . import blocks
from .graphs import Layer, declares_mask, meta_of, shaped


class _Stretch(NamedTuple):
    """What a block of results has along one axis."""

    sources: list[tuple[int, slice]]  # the blocks of `x` that it reads, and which part of each
    own: slice  # its results, among those of all that it reads


def _at_least(chunks: Shape, size: int) -> list[int]:
    """The edges of the chunks, once those that are shorter than `size` have joined a neighbour."""
    edges, length = [0], sum(chunks)
    for edge in itertools.accumulate(chunks):
        if edge - edges[-1] >= size and length - edge >= size:
            edges.append(edge)
    return [*edges, length]


def _sources(edges: Sequence[int], start: int, end: int) -> list[tuple[int, slice]]:
    """The parts of the blocks with these edges that lie between `start` and `end`."""
    numbers = range(bisect.bisect_right(edges, start) - 1, bisect.bisect_left(edges, end))
    return [
        (n, slice(max(start - edges[n], 0), min(end, edges[n + 1]) - edges[n]))
        for n in numbers
        if edges[n] < edges[n + 1]
    ]


def _stretches(chunks: Shape, window: Window) -> list[_Stretch]:
    """Each is as long as a window, so the eager call makes the right border at the array's ends."""
    edges, cuts = [0, *itertools.accumulate(chunks)], _at_least(chunks, window.size)
    length, after = edges[-1], window.size - 1 - window.before
    wraps = window.border == "wrap" and len(cuts) > 2
    stretches = []
    for start, end in itertools.pairwise(cuts):
        first, last = max(start - window.before, 0), min(end + after, length)
        sources, skipped = _sources(edges, first, last), start - first
        if wraps and start == 0:
            sources = _sources(edges, length - window.before, length) + sources
            skipped = window.before
        if wraps and end == length and after:
            sources += _sources(edges, 0, after)
        stretches.append(_Stretch(sources, slice(skipped, skipped + end - start)))
    return stretches


def run(operation: Windowed, x: Array) -> Array:
    function = operation.function
    is_masked = declares_mask(function, x)
    described = [shaped(function, "x", x)]
    (result,) = as_for(operation, is_masked).infer(described, has_float64=True)
    assert result.shape is not None
    dtype, q_shape = numpy_dtype(result.dtype), result.shape[: len(result.shape) - x.ndim]
    if 0 in result.shape:
        empty = np.empty(result.shape, dtype)
        return da.from_array(np.ma.array(empty) if is_masked else empty)

    windows = operation.windows(x.shape)
    along = [_stretches(sizes, windows.get(a, ONE_ELEMENT)) for a, sizes in enumerate(x.chunks)]
    name, layer = f"{function}-{tokenize(x, operation)}", Layer()
    for index in np.ndindex(*map(len, along)):
        stretches = [own[i] for own, i in zip(along, index, strict=True)]
        parts = []
        for number, sources in enumerate(itertools.product(*(s.sources for s in stretches))):
            part = TaskRef((x.name, *(block for block, _ in sources)))
            cut = tuple(own for _, own in sources)
            sizes = [x.chunks[axis][block] for axis, (block, _) in enumerate(sources)]
            if cut != tuple(slice(0, size) for size in sizes):  # so that only this part moves
                part = layer.add((f"margin-{name}", *index, number), _cut, function, part, cut)
            parts.append(part)
        grid, own = tuple(len(s.sources) for s in stretches), tuple(s.own for s in stretches)
        layer.add(
            (name, *(0 for _ in q_shape), *index), _results, operation, dtype, grid, own, *parts
        )
    chunks = [tuple(s.own.stop - s.own.start for s in stretches) for stretches in along]
    return da.Array(
        HighLevelGraph.from_collections(name, layer, [x]),
        name,
        (*((size,) for size in q_shape), *chunks),
        meta=meta_of(len(result.shape), dtype, is_masked),
    )


def _cut(function: str, block: Any, index: tuple[slice, ...]) -> NDArray[Any]:
    return blocks.read(function, block)[index].copy()


def _results(
    operation: Windowed, dtype: np.dtype[Any], grid: Shape, own: tuple[slice, ...], *parts: Any
) -> NDArray[Any]:
    """`parts` fill a grid of this shape, in C order."""
    function = operation.function
    arrays = [blocks.read(function, part) for part in parts]
    for axis, count in reversed(list(enumerate(grid))):
        firsts = range(0, len(arrays), count)
        arrays = [blocks.join(function, arrays[first : first + count], axis) for first in firsts]
    return blocks.widened(_masked.run(operation, (arrays[0],))[..., *own], dtype)
