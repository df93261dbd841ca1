"""Copies of an array's graph, each of which waits for a gate.

A scheduler keeps a block until its last reader has run, so passes that shared the input's tasks
would keep the whole input. dask's own `bind` leaves many kinds of task shared.
"""

import copy
import dataclasses
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from dask._task_spec import DataNode, GraphNode, Task, TaskRef, convert_legacy_graph
from dask.base import tokenize
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer

from ..._results import Array
from .graphs import Key


class Copy(NamedTuple):
    array_name: str
    keys: Mapping[Key, Key]  # a key that is not here is a future's, which all copies share
    layers: set[str]

    def block(self, *index: int) -> TaskRef:
        key = (self.array_name, *index)
        return TaskRef(self.keys.get(key, key))


class Copies:
    """Builds a graph. Data that are in memory already, as after `persist`, are not copied."""

    def __init__(self, x: Array, name: str) -> None:
        self._array_name = x.name
        # No task of the original is used, but it keeps a cluster's futures alive.
        self._layers, self._dependencies = dict(x.dask.layers), dict(x.dask.dependencies)
        self._source = _optimized(x)
        nodes = convert_legacy_graph(dict(self._source))
        self._tasks = {key: node for key, node in nodes.items() if not isinstance(node, DataNode)}

        self._data_layer = f"data-{name}"
        token = tokenize(name)
        self._data_keys = {key: _renamed(key, token) for key in nodes if key not in self._tasks}
        layer = {new: DataNode(new, nodes[key].value) for key, new in self._data_keys.items()}
        self.insert(self._data_layer, layer, x.__dask_layers__())

    def insert(self, name: str, layer: Any, dependencies: Collection[Any]) -> None:
        self._layers[name], self._dependencies[name] = layer, set(dependencies)

    def graph(self) -> HighLevelGraph:
        return HighLevelGraph(self._layers, self._dependencies)

    def add(self, name: str, gate: TaskRef | None, gate_layer: str | None) -> Copy:
        """Add a copy whose tasks wait for `gate`, and give None if that is false."""
        token = tokenize(name)
        keys = self._data_keys | {key: _renamed(key, token) for key in self._tasks}
        ids = [node.spec.id for node in self._tasks.values() if _is_barrier(node)]
        shuffles = {old: f"{old}-{token}" for old in ids}

        shared = {self._data_layer, gate_layer} - {None}
        for old, layer in self._source.layers.items():
            tasks = {
                keys[key]: _copied(keys[key], self._tasks[key], keys, gate, shuffles)
                for key in layer
                if key in self._tasks
            }
            self.insert(
                f"{old}-{token}",
                MaterializedLayer(tasks, layer.annotations),
                shared | {f"{other}-{token}" for other in self._source.dependencies[old]},
            )
        return Copy(self._array_name, keys, {f"{old}-{token}" for old in self._source.layers})


def _renamed(key: Key, token: str) -> Key:
    return (f"{key[0]}-{token}", *key[1:]) if isinstance(key, tuple) else f"{key}-{token}"


def _optimized(x: Array) -> HighLevelGraph:
    """dask cannot see into a copied task, so slices and elementwise steps are fused beforehand."""
    if any(layer.annotations for layer in x.dask.layers.values()):  # fusing would drop them
        return x.dask
    keys = list(flatten(x.__dask_keys__()))
    return HighLevelGraph({x.name: dict(x.__dask_optimize__(x.dask, keys))}, {x.name: set()})


def _copied(
    key: Key, node: GraphNode, keys: Mapping[Key, Key], gate: Any, shuffles: Mapping[str, str]
) -> Task:
    inputs = tuple(sorted(node.dependencies, key=str))
    arguments = (
        (
            _with_ids(node, shuffles) if shuffles else node,
            inputs,
        ),  # dask does not look into a tuple
        True if gate is None else gate,
        *(TaskRef(keys.get(old, old)) for old in inputs),
    )
    if _is_barrier(node):
        spec = dataclasses.replace(node.spec, id=shuffles[node.spec.id])
        return type(node)(key, _run_if, *arguments, spec=spec)
    return Task(key, _run_if, *arguments, _data_producer=node.data_producer)


def _run_if(original: tuple[GraphNode, tuple[Key, ...]], is_needed: bool, *values: Any) -> Any:
    node, inputs = original
    return node(dict(zip(inputs, values, strict=True))) if is_needed else None


# A cluster may rechunk by a peer-to-peer shuffle. Its tasks find each other by an id among their
# arguments, which also ends the key of its barrier task. So each copy needs another id.


def _is_barrier(node: GraphNode) -> bool:
    return hasattr(node, "spec")


def _with_ids(value: Any, ids: Mapping[str, str]) -> Any:
    if type(value) is str:
        return ids.get(value, value)
    if type(value) is tuple:
        return tuple(_with_ids(item, ids) for item in value)
    if type(value) is dict:  # fused tasks
        return {key: _with_ids(item, ids) for key, item in value.items()}
    if isinstance(value, Task):
        value = copy.copy(value)
        value.args = _with_ids(value.args, ids)
    return value
