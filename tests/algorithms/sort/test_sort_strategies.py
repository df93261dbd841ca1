"""Each strategy for sorting, forced, at every key width. Kernels also run on the CPU queue."""

import numpy as np
import patterns
import pytest
from forced import cases, has_indices, inputs
from strategy_cases import THREADS, longest
from support import GPU, LIBRARIES, Check, needs_host, pick

from array_select._check.cases import SHARED, SORTS
from array_select._engine.overrides import override


@cases(*SORTS)
def test_sort(device, name, width):
    for check, axis, length, rng in inputs(device, name, width):
        options = {"descending": pick(rng, False, True), "nan_position": pick(rng, "last", "first")}
        check.sort(axis=axis, **options)
        if has_indices(name, width, length) and length % 3 == 0:
            check.sort_with_indices(axis=axis, **options)
        elif has_indices(name, width, length):
            check.argsort(axis=axis, index_dtype=pick(rng, "int32", "int64"), **options)


@pytest.mark.parametrize("shape", [(1, 4096), (9, 700), (300, 13)], ids=str)
@pytest.mark.parametrize("strategy", ["merge", "host_adaptive_sort"])
def test_wide_keys_that_differ_only_in_their_last_bits(device, shape, strategy):
    if strategy == "host_adaptive_sort" and device.is_gpu:
        pytest.skip("a strategy for CPU queues")
    rng = np.random.default_rng(0)
    shape = shape[0], min(shape[1], longest(strategy, 64))
    x = rng.integers(-2, 2, shape) * 4096 + rng.integers(-3, 3, shape)
    x[-1] = np.iinfo(np.int64).max - rng.integers(0, 3, shape[1])  # next to the padding
    with override(strategy, GPU if strategy == "merge" else THREADS):
        for array, axis in ((x, 1), (x.T.copy(), 0)):
            check = Check(device, array, strategy=strategy)
            check.sort(axis=axis)
            check.argsort(axis=axis, descending=not axis)


def test_radix_sort_scans_many_chunks_with_a_whole_group(device):
    x = patterns.make("random", (257 * 7680 + 5,), "uint8")
    with override("radix_sort", GPU, radix_chunk_tiles=1):
        Check(device, x, strategy="radix_sort").argsort()


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64"])
@needs_host
def test_rows_of_one_element(dtype):
    x = patterns.make("special", (130, 1, 300), dtype)
    with override(device=THREADS, **SHARED):
        for view in (x, x[::-1, :, ::2], x[:, :, :7].T):
            check = Check(LIBRARIES[0], view, view)
            check.sort(axis=1)
            check.argsort(axis=1, index_dtype="int32")
            check.sort_with_indices(axis=1)
            check.top_k(1, axis=1)
