"""JAX arrays that are sharded over two simulated CPU devices."""

import numpy as np
import pytest
from every_call import parts
from jax_calls import TRACED, WAITING
from jax_support import assert_equal_results, inputs, jax, jnp, on_dict
from support import assert_same, needs_host

import array_select as sel

pytestmark = needs_host
Spec = jax.sharding.PartitionSpec
COLLECTIVES = ("all-gather", "all-reduce", "all-to-all", "collective-permute")
# These order only along the last axes of x, whole or rows.
ALONG_LATER_AXES = [
    "argpartition", "argsort", "group_median", "isin", "keep_top", "kthvalue", "lexsort",
    "median of integers", "mode", "nanmedian", "nanquantile", "percentile_filter", "quantile",
    "rolling_quantile", "searchsorted", "searchsorted in rows", "sigma_clipped_stats", "sort",
    "top_k",
]  # fmt: skip


@pytest.fixture(params=["Auto", "Explicit"])
def mesh(request):
    kind = getattr(jax.sharding.AxisType, request.param)
    return jax.make_mesh((2,), ("d",), (kind,), devices=jax.devices("cpu"))


def sharded(arrays, mesh, spec):
    """Those that have three dimensions. The others are replicated."""
    specs = {key: spec if array.ndim == 3 else Spec() for key, array in arrays.items()}
    return {k: jax.device_put(a, jax.NamedSharding(mesh, specs[k])) for k, a in arrays.items()}


@pytest.mark.parametrize("name", ALONG_LATER_AXES)
def test_shards_along_another_axis_stay_where_they_are(name, mesh):
    call, arrays = on_dict(TRACED[name]), inputs(0)
    given = sharded(arrays, mesh, Spec("d"))
    compiled = jax.jit(call).lower(given).compile()
    assert not [word for word in COLLECTIVES if word in compiled.as_text()]
    for found in (compiled(given), call(given)):
        assert_equal_results(found, call(arrays))
        assert not any(part.is_fully_replicated for part in parts(found))


@pytest.mark.parametrize("name", sorted(set(TRACED) - {"sort of nothing"}))
def test_shards_along_any_axis_give_the_whole_arrays_answer(name, mesh):
    call, arrays = on_dict(TRACED[name]), inputs(0)
    assert_equal_results(jax.jit(call)(sharded(arrays, mesh, Spec(None, "d"))), call(arrays))


@pytest.mark.parametrize("name", ["unique_all", "group_median"])
def test_a_call_that_waits_gathers_the_shards(name, mesh):
    call, arrays = on_dict(WAITING[name][0]), inputs(0)
    assert_equal_results(call(sharded(arrays, mesh, Spec("d"))), call(arrays))


def test_gradients_and_batches(mesh):
    x = inputs(0)["rows"]
    given = jax.device_put(x, jax.NamedSharding(mesh, Spec("d")))
    gradient = jax.jit(jax.grad(lambda a: sel.quantile(a, 0.3, axis=-1).sum()))
    wanted = gradient(x)
    with jax.set_mesh(mesh):
        assert_same(np.asarray(sel.argpartition(given, 2)), np.int32(sel.argpartition(x, 2)))
        assert_equal_results(gradient(given), wanted)
        assert_equal_results(jax.jit(jax.vmap(sel.median))(given), sel.median(x, (1, 2)))


def test_inside_shard_map(mesh):
    arrays = inputs(0)
    x, mask = sharded(arrays, mesh, Spec("d"))["x"], arrays["mask"]

    @jax.shard_map(mesh=mesh, in_specs=Spec("d"), out_specs=Spec())
    def total(shard):
        return jax.lax.psum(sel.nanmedian(shard, where=jnp.asarray(mask)), "d")

    halves = [sel.nanmedian(half, where=mask) for half in np.split(arrays["x"], 2)]
    assert jax.jit(total)(x) == total(x) == sum(halves)

    @jax.shard_map(mesh=mesh, in_specs=Spec("d"), out_specs=Spec())
    def total_of_a_shared_row(shard):
        return jax.lax.psum(sel.nanmedian(jnp.float32([1, 2, 4]), where=shard[0]), "d")

    masks = jax.device_put(
        np.array([[1, 1, 0], [0, 0, 1]], bool), x.sharding.update(spec=Spec("d"))
    )
    assert jax.jit(total_of_a_shared_row)(masks) == 5.5
