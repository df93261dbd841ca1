"""Data that lead the sample sort down each of its paths."""

import numpy as np
import patterns
import pytest
import sampler
from strategy_cases import PROGRESS
from support import GPU, Check, assert_same, groups_may_wait, held_by

import array_select as sel
from array_select._check.cases import FEW_DIGITS, LEVELS
from array_select._engine.overrides import override

LENGTH = 40_001  # several tiles under every policy


def check_orders(device, x, facts=GPU, **tuning):
    with override("sample_sort", facts, **tuning):
        check = Check(device, x, strategy="sample_sort")
        check.sort()
        check.argsort(descending=True, index_dtype="int32")


def random_bits(shape=LENGTH):
    return np.random.default_rng(0).integers(0, 2**64, shape, np.uint64)


def sampled_places(length, bits):
    """As `Sample::position` has them, for a sample of 2^bits."""
    return np.arange(2**bits) * length + sampler.anywhere(2**bits, length) >> bits


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("sampled", ["least", "equal"])
def test_data_built_against_the_sampler(device, dtype, sampled):
    """Whatever the sample's size, it misses the rest, which all go to one bucket."""
    x = np.random.default_rng(0).integers(10**6, 10**9, LENGTH).astype(dtype)
    places = np.concatenate([sampled_places(LENGTH, bits) for bits in range(5, 12)])
    x[places] = places if sampled == "least" else 0
    check_orders(device, x)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("tuning", [{}, LEVELS], ids=["one level", "levels"])
def test_ties_that_span_many_buckets(device, dtype, tuning):
    rng = np.random.default_rng(0)
    x = rng.integers(-(10**9), 10**9, (3, LENGTH)).astype(dtype)
    x[0, rng.random(LENGTH) < 0.5] = 7
    x[1, 9000:30_000] = np.iinfo(dtype).max
    x[2] = rng.choice(x[2, :5], LENGTH)
    check_orders(device, x, **tuning)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_buckets_whose_bins_are_crowded(device, dtype):
    """The rows need a second try by key, a third by index, and a merge sort."""
    rng = np.random.default_rng(0)
    shape, bits = (3, LENGTH), 8 * np.dtype(dtype).itemsize - 2
    x = rng.integers(0, 2**bits, shape) >> rng.integers(0, bits, shape)
    x[1] = rng.choice(rng.integers(0, 2**bits, 400), LENGTH)
    x[2] = x[1] + rng.integers(0, 50, LENGTH)
    check_orders(device, x.astype(dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("share", [1e-4, 0.5])
def test_zeros_and_nans_keep_their_bits_and_their_order(device, dtype, share):
    """Only a stretch in the middle has any but +0 and the quiet NaN."""
    if not held_by(device, [dtype]):
        pytest.skip("the library lacks this dtype")
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2, LENGTH)).astype(dtype)
    special = rng.random(x.shape) < share
    x[special] = rng.choice([0, np.nan], special.sum())
    x[:, 17_000:17_900] = patterns.make("special", (2, 900), dtype)
    with override("sample_sort", GPU):
        Check(device, x).sort(descending=True, nan_position="first")
        Check(device, x.T.copy()).sort(axis=0)
        Check(device, x).sort_with_indices()


def test_a_bucket_with_more_runs_than_one_batch(device):
    """Nearly sorted, so that some runs are whole tiles and most are empty."""
    x = np.arange(600 * 8192, dtype=np.int32)
    x[::1001] = x[::1001][::-1]
    with override("sample_sort", GPU):
        assert_same(device.get(sel.sort(device.put(x))), np.arange(x.size, dtype=np.int32))


@pytest.fixture(params=[GPU, PROGRESS], ids=["counted", "looked back"])
def facts(request, device):
    if request.param.groups_progress and not groups_may_wait(device):
        pytest.skip("this device's groups may not wait for each other")
    return request.param


@pytest.mark.parametrize("varying", [0, 0xFF00, 0x0100_0000_0000_0003, 0xFF_FFFF])
def test_keys_that_differ_in_few_digits(device, facts, varying):
    x = random_bits(9001) & varying | 0x1234_5678_9ABC_DEF0 & ~varying
    check_orders(device, x.view("i8"), facts, look_back_tiles=1, **FEW_DIGITS)


@pytest.mark.parametrize("outlier", [0, 1 << 20], ids=["none", "unsampled"])
def test_rows_that_vary_in_different_digits(device, facts, outlier):
    x = random_bits((3, 9001)) & np.uint64([[0xFF], [0], [0xFF << 40]])
    x[1, 77] = outlier
    check_orders(device, x.view("i8"), facts, look_back_tiles=1, **FEW_DIGITS)
