"""A radix sort of 64-bit keys leaves out digits. These data lead it to each choice."""

import numpy as np
import patterns
import pytest
from strategy_cases import PROGRESS
from support import GPU, Check, groups_may_wait, held_by

from array_select._check.cases import CHOSEN_DIGITS
from array_select._engine.overrides import override

pytestmark = pytest.mark.usefixtures("offsets")
LENGTH = 9001


@pytest.fixture(params=[GPU, PROGRESS], ids=["counted", "looked back"])
def offsets(request, device):
    if request.param.groups_progress and not groups_may_wait(device):
        pytest.skip("this device's groups may not wait for each other")
    with override("radix_sort", request.param, look_back_tiles=1, **CHOSEN_DIGITS):
        yield


def check_orders(device, x):
    check = Check(device, x, strategy="radix_sort")
    check.sort()
    check.argsort(descending=True, index_dtype="int32")


def random_bits(shape=LENGTH):
    return np.random.default_rng(0).integers(0, 2**64, shape, np.uint64)


@pytest.mark.parametrize("varying", [0, 0xFF00, 0x0100_0000_FF00_0003, 0xFF_FFFF])
def test_digits_on_which_all_keys_agree(device, varying):
    check_orders(device, (random_bits() & varying | 0x1234_5678_9ABC_DEF0 & ~varying).view("i8"))


def test_rows_that_vary_in_different_digits(device):
    x = random_bits((3, LENGTH)) & np.uint64([[0xFF], [0], [0xFF << 40]])
    check_orders(device, x.view("i8"))


def test_leading_digits_that_leave_most_keys_in_short_runs(device):
    check_orders(device, (random_bits((2, LENGTH)) >> 4).view("i8"))


@pytest.mark.parametrize("pattern", ["random", "special", "some_nan"])
def test_floats(device, pattern):
    for dtype in held_by(device, ["float64"]):
        check_orders(device, patterns.make(pattern, (2, 2 * LENGTH), dtype)[:, ::2])


@pytest.mark.parametrize("run", [2, 127, 128, 129, 130, 200])
@pytest.mark.parametrize("first_rank", [0, 2040, LENGTH - 200])
def test_a_run_that_the_sample_misses(device, run, first_rank):
    """Its keys agree on all but their last digit, and lie where no sample falls."""
    ordered = np.sort(random_bits() >> 1).view("i8")
    inside = slice(first_rank, first_rank + run)
    close = ordered[first_rank] & ~0xFF | np.arange(run)[::-1] // 2 + np.arange(run) % 2
    places = np.setdiff1d(np.arange(LENGTH), sampled_places())[: 7 * run : 7]
    others = np.random.default_rng(1).permutation(np.delete(ordered, inside))
    check_orders(device, np.insert(others, places - np.arange(run), close))


def sampled_places():
    """As `Sampling::anywhere` has them."""
    mixed = np.arange(1, 513, dtype=np.uint32) * 0x9E3779B9
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA6B
    mixed = (mixed ^ mixed >> 13) * 0xC2B2AE35
    return mixed.astype(np.int64) * LENGTH >> 32
