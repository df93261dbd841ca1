"""Runs a call in canonical form shard by shard.

A dimension is *free* if the call treats each place along it by itself. Shards along free dimensions
stay where they are. XLA first gathers those along any other.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental.custom_partitioning import ArrayMapping, SdyShardingRule, custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

from ..._ops.groups import GroupStatistic
from ..._ops.lexsort import LexSort
from ..._ops.ragged import Ragged
from ..._ops.search import Comparison, SearchSorted
from ..._ops.statistic import Statistic
from ..._results import Array
from ..._shapes import Shape
from ..tracing.canonical import Inputs, canonical
from . import stages
from .stages import CallType

# For each dimension of an array: the free dimension that it is, if any.
Dimensions = list[int | None]


def needles_of(comparison: Comparison) -> str:
    """The input that has a result for each of its elements."""
    return "x2" if isinstance(comparison, SearchSorted) else "x1"


def _dimensions(operation: Any, inputs: Inputs) -> tuple[list[Dimensions], list[Dimensions]]:
    """Those of each input, and of each result."""
    results = CallType.about(operation, inputs).results
    shapes: list[Shape] = [array.shape for array in inputs]
    shape = results[0].shape or ()
    of_result: Dimensions = list(range(len(shape)))
    if isinstance(operation, Ragged):
        return [[None]] * len(inputs), [[None] * len(shape)] * len(results)
    if isinstance(operation, Comparison):
        of_inputs: list[Dimensions] = []
        for name, own in zip(operation.input_names, shapes, strict=True):
            rows = len(own) - 1 if isinstance(operation, SearchSorted) else 0
            free = len(own) if name == needles_of(operation) else rows
            of_inputs.append([axis if axis < free else None for axis in range(len(own))])
        return of_inputs, [of_result]

    axes = (operation.axis,) if isinstance(operation.axis, int) else operation.axis
    of_x: Dimensions = [None if axis in axes else axis for axis in range(len(shapes[0]))]
    merged = axes[1:] if isinstance(operation, GroupStatistic) else ()
    of_result = [None] * isinstance(operation, Statistic)
    of_result += [free for axis, free in enumerate(of_x) if axis not in merged]
    sizes = dict(zip(of_result, shape, strict=True))
    # An input is not split along a dimension in which it is broadcast.
    of_inputs = [
        [free if size == sizes.get(free) else None for free, size in zip(of_x, own, strict=True)]
        for own in shapes
    ]
    return of_inputs, [of_result] * len(results)


def _shardings(operation: Any, inputs: Inputs, specs: Sequence[Any], mesh: Any) -> tuple[Any, Any]:
    """Those of the inputs and of the results. They follow the first input that is split."""
    of_inputs, of_results = _dimensions(operation, inputs)
    split: dict[int | None, Any] = {}
    for dimensions, spec in zip(of_inputs, specs, strict=False):
        pairs = zip(dimensions, spec, strict=False)
        split = split or {free: names for free, names in pairs if free is not None and names}

    def following(arrays: list[Dimensions]) -> list[Any]:
        return [NamedSharding(mesh, PartitionSpec(*map(split.get, own))) for own in arrays]

    return following(of_inputs), following(of_results)


def run_by_shard(operation: Any, *inputs: Array) -> list[Array]:
    run = functools.partial(stages.run_whole, operation)
    types = [jax.ShapeDtypeStruct(array.shape, array.dtype) for array in inputs]
    has_64_bits = jax.config.jax_enable_x64

    def run_on_shards(*shards: Array) -> list[Array]:
        """XLA calls this as it compiles, which may be under other settings than the trace had."""
        no_mesh = jax.sharding.AbstractMesh((), ())
        with jax.enable_x64(has_64_bits), jax.sharding.use_abstract_mesh(no_mesh):
            return run(*shards)

    def partition(mesh: Any, arguments: Any, _: Any) -> Any:
        specs = [argument.sharding.spec for argument in arguments]
        of_inputs, of_results = _shardings(operation, types, specs, mesh)
        return mesh, run_on_shards, of_results, tuple(of_inputs)

    partitioned = custom_partitioning(lambda *arrays: run(*arrays))
    partitioned.def_partition(partition, sharding_rule=_rule(*_dimensions(operation, inputs)))
    return list(partitioned(*inputs))


def _rule(of_inputs: list[Dimensions], of_results: list[Dimensions]) -> SdyShardingRule:
    """XLA passes a sharding on between dimensions that have the same name here."""
    mappings = [
        ArrayMapping(
            *[f"own{n}_{a}" if free is None else f"free{free}" for a, free in enumerate(own)]
        )
        for n, own in enumerate([*of_inputs, *of_results])
    ]
    return SdyShardingRule(tuple(mappings[: len(of_inputs)]), tuple(mappings[len(of_inputs) :]))


def with_automatic_axes(
    run: Callable[..., list[Array]], operation: Any, inputs: Inputs
) -> list[Array]:
    """`run` gives the canonical results. A mesh with explicit axes must be told their shardings."""
    shardings = [jax.typeof(array).sharding for array in inputs]
    mesh = next((own.mesh for own in shardings if own.mesh.explicit_axes), None)
    if mesh is None:
        return run(*inputs)
    specs, stand_ins = [own.spec for own in shardings], inputs
    if not isinstance(operation, Comparison):
        is_stacked = isinstance(operation, LexSort) and operation.count is None
        empties = [np.broadcast_to(np.empty((), array.dtype), array.shape) for array in inputs]
        operation, stand_ins = canonical(np, operation, empties)
        specs = [specs[0][is_stacked:]]  # the other inputs' dimensions may have moved
    _, of_results = _shardings(operation, stand_ins, specs, mesh)
    with jax.sharding.use_abstract_mesh(mesh):
        automatic = jax.sharding.auto_axes(run, axes=mesh.explicit_axes, out_sharding=of_results)
        return list(automatic(*inputs))
