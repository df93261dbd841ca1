"""lexsort, whose keys are packed into as few sorts as hold them."""

import numpy as np
import patterns
import pytest
import stack_oracle
from strategy_cases import THREADS
from support import GPU, assert_same

import array_select as sel
from array_select._check.cases import SHARED
from array_select._engine.overrides import override


@pytest.mark.parametrize("facts", [GPU, THREADS], ids=["kernels", "host"])
@pytest.mark.parametrize(
    "dtypes",
    [
        "int32,float32",
        "bool,int8,float16",
        "int16,float32,int32",
        "int64,uint8,complex64,int8,int8",
    ],
)
def test_lexsort(device, facts, dtypes):
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    rng = np.random.default_rng(len(dtypes))
    for shape, axis in (((300,), 0), ((40, 3), 0), ((3, 40), -1)):
        keys = [
            patterns.make("special", shape, dtype, seed)
            for seed, dtype in enumerate(dtypes.split(","))
        ]
        keys[-1] = np.resize(keys[-1].ravel()[:3], shape)  # so that every key has a say
        flags = (rng.random(len(keys)) < 0.5).tolist()
        with override(None, facts, **SHARED):
            got = sel.lexsort([device.put(key) for key in keys], axis, descending=flags)
        assert_same(device.get(got), stack_oracle.lexsort(keys, axis, flags))
