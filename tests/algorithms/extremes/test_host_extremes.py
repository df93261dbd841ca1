"""The ways in which host_reduce reads rows: as vectors that overlap, and as folded columns."""

import numpy as np
import patterns
import pytest
from strategy_cases import THREADS
from support import LIBRARIES, Check, needs_host

from array_select._check.cases import SHARED
from array_select._engine.overrides import override

pytestmark = [needs_host, pytest.mark.usefixtures("instruction_set")]
dtypes = pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64"])


@dtypes
@pytest.mark.parametrize("length", [65, 127, 1025, 1100])
def test_the_first_of_two_at_each_place_near_the_end(dtype, length):
    x = np.ones((65, length), dtype)
    x[np.arange(65), length - 1 - np.arange(65)] = x[:, -1] = 2
    Check(LIBRARIES[0], x).extremes(1)


@dtypes
@pytest.mark.parametrize("shape", [(1, 5003, 2), (400, 67, 3), (2, 999, 50)], ids=str)
def test_a_few_columns(dtype, shape):
    with override(device=THREADS, **SHARED):
        for pattern in ("random", "special", "equal"):
            Check(LIBRARIES[0], patterns.make(pattern, shape, dtype)).extremes(1)
