"""What every lazy form starts from: the checks of a dask array, and a layer of tasks."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask._task_spec import Task, TaskRef
from numpy.typing import NDArray

from ..._engine import calls
from ..._libraries import kinds, to_host
from ..._libraries.contents import is_masked_data
from ..._results import Array
from ..._shapes import Shape, Shaped
from . import blocks

Key = tuple[Any, ...] | str
FAN_IN = 4  # of a merge, whose inputs are all in memory at once


def with_step(name: str, step: str) -> str:
    """A name that ends in a token, with one more word before that. dask shows only the words."""
    words, _, token = name.rpartition("-")
    return f"{words}-{step}-{token}"


def _nothing(*_: Any) -> None:
    return None


def _received(_: None, *parcels: Any) -> tuple[Any, ...]:
    return parcels


class Layer(dict[Key, Any]):
    def add(self, key: Key, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        self[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def exchange(self, name: str, senders: Sequence[TaskRef], count: int) -> list[TaskRef]:
        """Each sender gives a list with a parcel for each of `count` receivers.

        Returns a tuple of parcels for each receiver. Every parcel has a task of its own, so that
        only it moves. Left alone, dask would serve one receiver after another, and for each read
        every list back from disk. So all receivers wait for a task that wants each list unpacked.
        """
        own = len(self)  # keeps the keys of two exchanges apart
        parcels = [
            [self.add((name, own, i, to), operator.getitem, sender, to) for to in range(count)]
            for i, sender in enumerate(senders)
        ]
        unpacked = [
            self.add((with_step(name, "pack"), own, i), _nothing, *sent)
            for i, sent in enumerate(parcels)
        ]
        gate = self.add((with_step(name, "gate"), own), _nothing, *unpacked)
        return [
            self.add((with_step(name, "receive"), own, to), _received, gate, *received)
            for to, received in enumerate(zip(*parcels, strict=True))
        ]

    def add_tree(
        self, name: str, index: Shape, parts: list[TaskRef], merge: Callable[..., Any]
    ) -> TaskRef:
        """Add tasks that merge the parts in order, a few at a time."""
        level = 0
        while len(parts) > 1:
            parts = [
                self.add((name, *index, level, first), merge, *parts[first : first + FAN_IN])
                for first in range(0, len(parts), FAN_IN)
            ]
            level += 1
        return parts[0]


def check_call(function: str, out: Any) -> None:
    if da.Array is not da.core.Array:
        raise TypeError(
            f"{function}: x is a dask array, and has no lazy form while array.query-planning is "
            "on; turn that setting off before dask.array is imported, or pass x.compute()"
        )
    if out is not None:
        raise ValueError(
            f"{function}: out must be None, since x is a dask array; use dask.array.store"
        )


def has_unknown_sizes(x: Array) -> bool:
    return any(math.isnan(size) for size in x.shape)


def with_chunks_of(x: Array, size: int) -> Array:
    """The same blocks, declared to have this size wherever theirs is unknown."""
    chunks = [tuple(size if math.isnan(n) else n for n in sizes) for sizes in x.chunks]
    return da.Array(x.dask, x.name, tuple(chunks), meta=x._meta)


def shaped(function: str, name: str, array: Array) -> Shaped:
    """The shape and the dtype that an input declares. It need not be lazy."""
    if not kinds.is_dask(type(array)):
        return calls.shaped(
            function, name, np.asarray(array) if is_masked_data(name, array) else array
        )
    if has_unknown_sizes(array):
        raise ValueError(
            f"{function}: {name} has unknown chunk sizes, shape {array.shape}; "
            f"call {name}.compute_chunk_sizes()"
        )
    if not isinstance(array._meta, np.ndarray):
        raise TypeError(
            f"{function}: {name} must have NumPy blocks, but has {type(array._meta)}; "
            f"convert them with {name}.map_blocks"
        )
    return Shaped(
        array.shape, calls.shaped(function, name, blocks.read(function, array._meta)).dtype
    )


def declares_mask(function: str, x: Array) -> bool:
    """It need not be lazy."""
    meta = x._meta if kinds.is_dask(type(x)) else x
    return isinstance(meta, np.ndarray) and kinds.is_masked(type(blocks.read(function, meta)))


def meta_of(ndim: int, dtype: np.dtype[Any], is_masked: bool) -> NDArray[Any]:
    """What a result declares of its blocks."""
    meta = np.empty((0,) * ndim, dtype)
    return np.ma.array(meta) if is_masked else meta


def in_memory(function: str, name: str, array: Array) -> Any:
    """An input that is not lazy, as a plain or a masked NumPy array."""
    return array if is_masked_data(name, array) else to_host(function, name, array)


def as_lazy(function: str, name: str, array: Array) -> Array:
    """An input in memory becomes one block."""
    if kinds.is_dask(type(array)):
        return array
    return da.from_array(in_memory(function, name, array), -1)
