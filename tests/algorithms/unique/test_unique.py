"""unique on long input: the counts of a small range, and runs that cross chunks."""

import numpy as np
import oracle
import patterns
import pytest
from overwriting import assert_in_range, being_overwritten
from support import GPU, Check

import array_select as sel
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import current, override

PLANS = [
    pytest.param(DeviceFacts(is_cpu=True, compute_units=5), id="host"),
    pytest.param(GPU, id="kernels"),
]


@pytest.fixture(params=PLANS)
def planned(request, device):
    if request.param.is_cpu and device.is_gpu:
        pytest.skip("a plan for the host")
    with override(
        device=request.param, count_values_length=100, count_values_part=9000, host_grain=999
    ):
        yield device


def check_unique(library, x):
    """On every other column, so that the input has two strides."""
    check = Check(library, x[:, :-1:2], library.put(x)[:, :-1:2])
    values, indices, inverse, counts = oracle.unique_all(check.x)
    check.compare(sel.unique_values, (), {}, values)
    check.compare(sel.unique, (False, True, True), {"equal_nan": False}, (values, inverse, counts))
    check.compare(sel.unique_all, (), {}, (values, indices, inverse, counts))


@pytest.mark.parametrize("dtype", ["bool", "int8", "int16", "uint16"])
def test_narrow_integers_are_counted(planned, dtype):
    for pattern in ("random", "special"):
        x = patterns.make(pattern, (7, 19_001), dtype)
        assert sel.explain(sel.unique_counts, planned.put(x)).steps[0][0] == "count_values"
        check_unique(planned, x)


@pytest.mark.parametrize("dtype", ["int32", "uint64"])
def test_wide_integers_of_any_range(planned, dtype):
    limits, rng = np.iinfo(dtype), np.random.default_rng(0)
    for span in (0, 1, 2047, 2048, 2**14 - 1, 2**15):
        offsets = rng.integers(0, span + 1, (3, 13_001), dtype)
        check_unique(planned, limits.max - offsets if span % 2 else limits.min + offsets)
    # Too many values to count, but few enough to search.
    with override(device=current.get().device, count_values_length=100, count_values_range=64):
        check_unique(planned, rng.integers(5, 1000, (3, 13_001), dtype))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
def test_runs_of_every_length(planned, dtype):
    if not planned.holds(dtype):
        pytest.skip("the device lacks this dtype")
    rng = np.random.default_rng(0)
    lengths = rng.choice([1, 1, 1, 2, 3, 31, 64, 128], 300)
    lengths[[0, 7, 100, 299]] = 1024, 5000, 1023, 3000
    for last in (np.nan, 999):
        x = np.repeat([*range(-150, 149), last], lengths).astype(dtype)
        check_unique(planned, np.repeat(rng.permutation(x), 2)[None])


@pytest.mark.parametrize("dtype", ["uint8", "int32"])
def test_an_overwritten_input_has_an_inverse_in_range(planned, dtype):
    """Its range, its counts and its inverse each come from a read of their own."""
    with being_overwritten(planned, (2**16,), dtype) as x:
        for _ in range(12):
            values, inverse = sel.unique_inverse(x)
            assert_in_range(planned, inverse, values.shape[0])


def test_a_large_array(device):
    if not device.is_gpu:
        pytest.skip("too slow for kernels on a CPU")
    for dtype in filter(device.holds, ["float32", "float64"]):
        x = patterns.make("random", (3, 700_003), dtype)
        for data in (x, np.round(x, 4) + 0):
            check = Check(device, data[:, 1:], device.put(data)[:, 1:])
            check.compare(sel.unique_values, (), {}, np.unique(check.x))
