"""Gradients under JAX, against finite differences and against those under torch."""

import jax_support
import numpy as np
import pytest
from every_call import parts
from jax_calls import TRACED
from jax_support import assert_equal_results, inputs, jax, jnp, on_dict, torch_device

import array_select as sel

platform = jax_support.platform  # a fixture
pytestmark = pytest.mark.usefixtures("platform")

# The name of a call, and that of its `x`.
WITH_GRADIENT = {
    **dict.fromkeys(["keep_top", "kthvalue", "max_with_index", "median with weights"], "x"),
    **dict.fromkeys(["median with indices", "min_with_index", "nanmedian", "nanpercentile"], "x"),
    **dict.fromkeys(["nanquantile", "sort", "sort of all", "take_along_axis", "top_k"], "x"),
    **{"median": "ordered", "percentile": "ordered", "quantile": "rows"},
    "median of a number": "number",
}


def values_by_x(name, arrays):
    call, key = on_dict(TRACED[name]), WITH_GRADIENT[name]
    return lambda x: parts(call(arrays | {key: x}))[0], arrays[key]


@pytest.mark.parametrize("name", WITH_GRADIENT)
def test_the_gradient_is_torchs_also_among_ties_and_nans(name):
    torch, arrays = pytest.importorskip("torch"), inputs(0)
    function, x = values_by_x(name, jax.tree.map(jnp.asarray, arrays))
    values, backward = jax.vjp(function, x)
    assert_equal_results(values, function(x))
    seed = np.random.default_rng(1).random(values.shape, np.float32)

    tensors = {key: torch.tensor(array, device=torch_device()) for key, array in arrays.items()}
    function, x = values_by_x(name, tensors)
    function(x.requires_grad_()).backward(torch.tensor(seed, device=x.device))
    assert x.grad.any()
    np.testing.assert_allclose(backward(seed)[0], x.grad.cpu(), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("name", ["sort", "top_k", "nanquantile", "nanpercentile", "kthvalue"])
def test_both_modes_and_second_derivatives(name):
    from jax.test_util import check_grads

    with jax.enable_x64(True):
        arrays = inputs(0) | {"x": np.random.default_rng(0).permutation(240).reshape(4, 6, 10) / 99}
        function, x = values_by_x(name, jax.tree.map(jnp.asarray, arrays))
        squares = jax.jit(lambda x: jnp.nan_to_num(function(jnp.asarray(x)), neginf=0) ** 2)
        check_grads(squares, (x,), order=2, eps=1e-5)


def test_gradients_of_a_batch_are_precise_without_64_bits():
    """The quantile lies at 0.3 * 2**21 = 629,145.6, where float32 has steps of 1/16."""
    x = jnp.tile(jnp.arange(2**21 + 1, dtype=np.float32), (2, 1))
    gradient = jax.grad(lambda row: sel.nanquantile(row, 0.3))
    of_sum = jax.grad(lambda rows: jax.vmap(lambda row: sel.nanquantile(row, 0.3))(rows).sum())
    for function in (jax.vmap(gradient), jax.jit(jax.vmap(jax.jit(gradient))), of_sum):
        np.testing.assert_allclose(function(x)[1, 629_145:629_147], [0.4, 0.6], rtol=1e-6)


def test_under_checkpointing():
    gradient = jax.grad(jax.checkpoint(lambda x: sel.quantile(x, 0.25)))
    assert gradient(jnp.float32([4, 1, 3, 2])).tolist() == [0, 0.25, 0, 0.75]


def test_only_x_has_one_and_none_is_lost():
    x = jnp.float32([4, 1, 9])
    assert jax.grad(lambda w: sel.median(x, weights=w) + w[0])(x).tolist() == [1, 0, 0]
    assert jax.grad(lambda x: x[sel.argmax(x)] + sel.rankdata(x)[0])(x).tolist() == [0, 0, 1]
    with pytest.raises(TypeError, match="rolling_median has no gradient"):
        jax.grad(lambda x: sel.rolling_median(x, 2)[1])(x)
    stopped = jax.grad(lambda x: sel.rolling_median(jax.lax.stop_gradient(x), 2)[1] * x[0])
    assert stopped(x).tolist() == [2.5, 0, 0]
