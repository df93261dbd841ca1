"""New chunks for an array, whose blocks keep their real dtypes and masks."""

import ctypes
import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask._task_spec import TaskRef
from dask.array import chunk
from dask.array.dispatch import concatenate_lookup
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes
from numpy.typing import NDArray

from ..._results import Array
from . import blocks
from .graphs import Layer


def block_bytes() -> int:
    """What a block may hold, by the user's settings."""
    return int(parse_bytes(dask.config.get("array.chunk-size")))


def rechunked(function: str, x: Array, chunks: Any) -> Array:
    parts = _mapped(function, x, _Part.of, function)
    moved = parts.rechunk(chunks)
    if moved.chunks == x.chunks:
        return x
    return _mapped(function, moved, _array_of)


def _mapped(function: str, x: Array, step: Callable[..., Any], *arguments: Any) -> Array:
    """As `x.map_blocks`, whose own way to name the tasks differs between releases of dask."""
    axes = tuple(range(x.ndim))
    constants = [item for argument in arguments for item in (argument, None)]
    options = {"meta": x._meta, "token": f"{function}-rechunk", "align_arrays": False}
    return da.blockwise(step, axes, x, axes, *constants, **options)


def flattened(function: str, x: Array, kept: int = 0) -> Array:
    """All axes after the first `kept` as one, in C order, and in chunks of about one size.

    A block then has part of only one slice. It is as large as the largest of `x`, or else a quarter
    of `block_bytes`: what takes a task for each pair of blocks wants few of them.
    """
    batch, shape = x.shape[:kept], x.shape[kept:] or (1,)
    size = max(math.prod(x.chunksize), block_bytes() // 4 // x.dtype.itemsize, 1)
    if x.size == 0:
        return da.from_array(np.empty((*batch, math.prod(shape)), x.dtype))
    x = x if x.ndim > kept else x[..., None]
    cut = next(a for a in range(len(shape)) if math.prod(shape[a + 1 :]) <= size)
    count = -(-shape[cut] // (size // math.prod(shape[cut + 1 :])))
    edges = [shape[cut] * i // count for i in range(count + 1)]
    along = tuple(np.diff(edges).tolist())
    x = rechunked(function, x, (*[1] * (kept + cut), along, *shape[cut + 1 :]))

    name, layer = f"{function}-flatten-{tokenize(x, kept)}", Layer()
    for index in np.ndindex(batch):
        for number, own in enumerate(np.ndindex(x.numblocks[kept:])):
            layer.add(
                (name, *index, number), _flat, function, kept, TaskRef((x.name, *index, *own))
            )
    lengths = tuple(n * math.prod(shape[cut + 1 :]) for n in along) * math.prod(shape[:cut])
    graph = HighLevelGraph.from_collections(name, layer, [x])
    return da.Array(graph, name, (*x.chunks[:kept], lengths), meta=x._meta)


def _flat(function: str, kept: int, block: Any) -> NDArray[Any]:
    return blocks.read(function, block).reshape(*[1] * kept, -1)


def _array_of(part: "_Part") -> NDArray[Any]:
    return part.array


@dataclasses.dataclass
class _Part(ctypes.Structure):
    """A block on its way through a rechunk, with all that dask asks of one there.

    dask would cast plain blocks to the dtype of the first. These, it leaves to `_join`. A cluster's
    shuffle takes only objects that have a buffer, and the base class gives it an empty one.
    """

    array: NDArray[Any]
    function: str

    @classmethod
    def of(cls, block: Any, function: str) -> "_Part":
        return cls(blocks.read(function, block), function)

    def __getitem__(self, index: Any) -> "_Part":
        return _Part(chunk.getitem(self.array, index), self.function)

    def copy(self) -> "_Part":
        return _Part(self.array.copy(), self.function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Part, (self.array, self.function)

    def __sizeof__(self) -> int:
        return self.array.nbytes

    nbytes = property(__sizeof__)
    ndim = property(lambda self: self.array.ndim)
    base = property(lambda self: self.array.base)


def _join(parts: Sequence[_Part], axis: int) -> _Part:
    # An empty block is often a placeholder, whose dtype means nothing.
    arrays = [part.array for part in parts if part.array.shape[axis]] or [parts[0].array]
    return _Part(blocks.join(parts[0].function, arrays, axis), parts[0].function)


concatenate_lookup.register(_Part, _join)
