"""A call under grad and jvp, and under vmap.

`compiled` puts the call in canonical form. `_differentiable` adds the gradient rule, `_batchable`
adds the rule for a batch, and that hands the call to sharding.py.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from ..._ops.lexsort import LexSort
from ..._ops.ragged import Ragged
from ..._ops.search import Comparison, SearchSorted
from ..._ops.statistic import Statistic
from ..._ops.take import TakeAlongAxis
from ..._results import Array
from ..tracing import gradients
from ..tracing.canonical import Inputs, canonical, past_a_batch
from ..tracing.gradients import Results
from . import sharding
from .stages import CallType


def compiled(call_type: CallType) -> Callable[..., list[Array]]:
    """A function from the inputs to the results. It has our function's name in a profile."""

    def run_canonical(*arrays: Array) -> list[Array]:
        if isinstance(call_type.operation, Comparison):
            return _differentiable(call_type.operation, arrays)
        return _differentiable(*canonical(jnp, call_type.operation, arrays))

    def run(*arrays: Array) -> list[Array]:
        found = sharding.with_automatic_axes(run_canonical, call_type.operation, arrays)
        return [a.reshape(r.shape) for a, r in zip(found, call_type.results, strict=True)]

    run.__name__ = call_type.operation.function
    return jax.jit(run)  # type: ignore[no-any-return]


# Gradients


def _differentiable(operation: Any, inputs: Inputs) -> list[Array]:
    """Only `x` gets a gradient, and a call does the rule's extra work only if that is wanted."""
    x, *others = inputs
    if not (operation.returns_values and jnp.issubdtype(x.dtype, jnp.inexact)):
        return _AUTODIFF.run(operation, inputs)

    def run(x: Array, others: list[Array]) -> list[Array]:
        return _AUTODIFF.run(operation, [x, *others])

    def run_with_tangent(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> Any:
        rule, (x, others) = gradients.RULES.get(type(operation)), primals
        if rule is None:
            raise TypeError(
                f"{operation.function} has no gradient; pass jax.lax.stop_gradient(x), or use a "
                "function that has one, such as sort, top_k or quantile"
            )
        return jax.jvp(
            lambda x: list(rule(_AUTODIFF, operation, [x, *others])), (x,), (tangents[0],)
        )

    with_rule = jax.custom_jvp(run)
    with_rule.defjvp(run_with_tangent)
    return list(with_rule(x, jax.lax.stop_gradient(others)))


_with_values = jax.custom_jvp(lambda exact, differentiable: exact)
_with_values.defjvp(lambda primals, tangents: (_with_values(*primals), tangents[1]))


class _Autodiff(gradients.Autodiff):
    xp = jnp

    def run(self, operation: Any, inputs: Inputs) -> list[Array]:
        return _batchable(operation, jax.lax.stop_gradient(list(inputs)))

    def sources(self, statistic: Statistic, inputs: Inputs) -> Results:
        value, lower, upper = gradients.quantile_ends(self.run, statistic, inputs)
        dtype = jnp.promote_types(value.dtype, jnp.float32)
        with jax.enable_x64(True):  # float32 cannot tell where between two ranks a quantile lies
            weights = gradients.quantile_weights(jnp, statistic, inputs, value)
            return lower, upper, *[weight.astype(dtype) for weight in weights]

    def as_indices(self, integers: Array) -> Array:
        return integers.astype(int)

    def gather(self, x: Array, axis: int, indices: Array) -> Array:
        return jnp.take_along_axis(x, indices, axis, mode="promise_in_bounds")

    def with_values(self, exact: Array, differentiable: Array) -> Array:
        return _with_values(exact, differentiable.astype(exact.dtype))


_AUTODIFF = _Autodiff()


# Batches


def _batchable(operation: Any, inputs: Inputs) -> list[Array]:
    run = jax.custom_batching.custom_vmap(functools.partial(sharding.run_by_shard, operation))
    run.def_vmap(functools.partial(_run_batch, operation))
    return list(run(*inputs))


def _run_batch(operation: Any, size: int, are_batched: Sequence[bool], *arrays: Array) -> Any:
    """One call takes the whole batch, unless an input that all rows share differs within it."""
    padded = [
        a if is_batched else a[None] for a, is_batched in zip(arrays, are_batched, strict=True)
    ]
    spread = [jnp.broadcast_to(array, (size, *array.shape[1:])) for array in padded]
    batched = {name for name, flag in zip(operation.input_names, are_batched, strict=True) if flag}

    searches_arrays = isinstance(operation, SearchSorted) and operation.input_names == ("x1", "x2")
    if searches_arrays and ("x1" in batched or arrays[0].ndim > 1):
        # x1 has several rows, and each gets its own needles.
        x1, x2 = spread
        needles = x2.reshape(*x1.shape[:-1], math.prod(x2.shape[x1.ndim - 1 :]))
        found = [_batchable(operation, [x1, needles])[0].reshape(x2.shape)]
    elif isinstance(operation, Comparison) and batched == {sharding.needles_of(operation)}:
        found = _batchable(operation, arrays)
    elif isinstance(operation, Comparison | Ragged) or "labels" in batched:
        found = _run_each(operation, are_batched, arrays)
    else:
        if isinstance(operation, LexSort):
            padded = spread
        elif not isinstance(operation, TakeAlongAxis):  # which broadcasts `x` itself
            padded[0] = spread[0]
        found = _batchable(
            dataclasses.replace(operation, axis=past_a_batch(operation.axis)), padded
        )
        if isinstance(operation, Statistic):
            found = [jnp.moveaxis(result, 1, 0) for result in found]
    return found, [True] * len(found)


def _run_each(operation: Any, are_batched: Sequence[bool], arrays: Inputs) -> list[Array]:
    def run_one(own: dict[int, Array]) -> list[Array]:
        return _batchable(operation, [own.get(n, array) for n, array in enumerate(arrays)])

    return list(jax.lax.map(run_one, {n: a for n, a in enumerate(arrays) if are_batched[n]}))
