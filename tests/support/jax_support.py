"""JAX with two CPU devices, and the same call on NumPy arrays as its oracle."""

import os
from types import SimpleNamespace

import numpy as np
import patterns
import pytest
from every_call import parts
from support import assert_same

from array_select._devices import runtime

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"  # XLA's notices would fail the tests' subprocesses
jax = pytest.importorskip("jax")
jax.config.update("jax_num_cpu_devices", 2)
jnp = jax.numpy


@pytest.fixture(params=["cpu", "cuda"])
def platform(request):
    """Each that both JAX and this build have. It is the default device during the test."""
    name = request.param
    if not runtime.is_built({"cpu": "host", "cuda": "cuda"}[name]):
        pytest.skip("this build lacks the back end")
    if name == "cuda" and jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")
    with jax.default_device(jax.devices(name)[0]):
        yield name


def inputs(seed, batch=()):
    """Named arrays for the calls below. They have ties, and only dtypes that JAX keeps."""
    rng = np.random.default_rng(seed)
    return {
        "x": patterns.make("some_nan", (*batch, 4, 6, 10), seed=seed).round(1),
        "whole": rng.integers(0, 9, (*batch, 4, 6, 10), np.int32),
        "mask": rng.random((*batch, 6, 10)) < 0.7,
        "weights": rng.random((*batch, 10, 6), np.float32),
        "labels": rng.integers(0, 3, (*batch, 6), np.int32),
        "lengths": rng.integers(1, 10, (*batch, 4, 6), np.int32),
        "ordered": np.sort(rng.standard_normal((*batch, 30), np.float32)),
        "rows": np.sort(rng.standard_normal((*batch, 4, 6, 7), np.float32)),
        "number": rng.standard_normal(batch, np.float32),
        "flat": patterns.make("some_nan", (*batch, 240), seed=seed).round(1),
        "flat_whole": rng.integers(0, 9, (*batch, 240), np.int32),
        "offsets": np.sort(rng.integers(0, 241, (*batch, 8), np.int32)),
    }


def on_dict(call):
    return lambda arrays: call(SimpleNamespace(**arrays))


def assert_equal_results(got, wanted):
    """Without JAX's 64-bit mode, NumPy's int64 and float64 are 32 bits wide."""
    assert isinstance(got, tuple) == isinstance(wanted, tuple)
    assert getattr(got, "_fields", None) == getattr(wanted, "_fields", None)
    for own, part in zip(parts(got), parts(wanted), strict=True):
        assert isinstance(own, jax.Array)
        part = np.asarray(part)
        assert_same(np.asarray(own), part.astype(jax.dtypes.canonicalize_dtype(part.dtype)))


def torch_device():
    return "cpu" if runtime.is_built("host") else "cuda"


def reference(call, arrays):
    """On NumPy's arrays, or on CuPy's in a build for CUDA alone. Other tests check those."""
    if runtime.is_built("host"):
        return call(arrays)
    import cupy

    return jax.tree.map(cupy.asnumpy, call(jax.tree.map(cupy.asarray, arrays)))
