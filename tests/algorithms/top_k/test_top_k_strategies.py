"""Inputs that get a way of their own, because the usual one would be slow on them."""

import numpy as np
import patterns
import pytest
from strategy_cases import THREADS
from support import LIBRARIES, Check, needs_host

from array_select._check.cases import SHARED
from array_select._engine.overrides import override

pytestmark = needs_host


@pytest.fixture
def host():
    return LIBRARIES[0]


@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
@pytest.mark.parametrize("period", [256, 7001, 45_000])
@pytest.mark.parametrize("tuning", [{"host_grain": 10**9}, SHARED], ids=["alone", "shared"])
def test_top_k_of_a_ramp_that_resets(host, dtype, period, tuning):
    ramp = (np.arange(50_001) % period).astype(dtype)
    with override("host_top_k", THREADS, **tuning):
        for k in (1, 16, 100):
            Check(host, ramp, strategy="host_top_k").top_k(k)
            Check(host, ramp[::-1], strategy="host_top_k").top_k(k, mode="smallest")


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64"])
def test_rows_of_one_element(host, dtype):
    x = patterns.make("special", (130, 1, 300), dtype)
    with override(device=THREADS, **SHARED):
        for view in (x, x[::-1, :, ::2], x[:, :, :7].T):
            check = Check(host, view, view)
            check.sort(axis=1)
            check.argsort(axis=1, index_dtype="int32")
            check.top_k(1, axis=1)
