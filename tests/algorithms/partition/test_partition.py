"""The order that partition leaves is the same under every plan."""

import numpy as np
import oracle
import patterns
import pytest
from support import GPU, LIBRARIES, Check, needs_host

import array_select as sel
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

PLANS = [
    pytest.param(DeviceFacts(is_cpu=True, compute_units=1), id="one thread"),
    pytest.param(DeviceFacts(is_cpu=True, compute_units=5), id="threads"),
    pytest.param(GPU, id="kernels"),
]
TUNING = {
    "partition_sort_length": 0,
    "narrow_partition_pivots": 4,
    "host_grain": 99,
    "host_split_length": 99,
}


def stable_order_of_classes(x, kth, axis, descending=False):
    """Each pivot's value is a class, and so is each gap between them. NaNs are the greatest."""
    nans = oracle.is_nan(x)
    ranks = np.unique(np.where(nans, np.zeros((), x.dtype), x), return_inverse=True)[1]
    ranks = -ranks if descending else ranks
    ranks = np.moveaxis(np.where(nans, x.size, ranks.reshape(x.shape)), axis, -1)[..., None]
    pivots = np.sort(ranks, -2)[..., kth, :].swapaxes(-1, -2)
    classes = (ranks >= pivots).sum(-1) + (ranks > pivots).sum(-1)
    return np.moveaxis(np.argsort(classes, kind="stable"), -1, axis)


@pytest.mark.parametrize("dtype", ["int16", "float32", "uint64"])
@pytest.mark.parametrize("facts", PLANS)
def test_each_class_keeps_the_order_of_the_input(device, facts, dtype):
    if facts.is_cpu and device.is_gpu:
        pytest.skip("a plan for the host")
    for pattern, shape, axis, kth in (
        ("random", (20_011,), 0, [10_000]),
        ("some_nan", (20_011,), 0, [0, 3000, 3001, -1]),
        ("special", (2, 5000, 3), 1, [1, 2, 2500]),
        ("sorted", (9001,), 0, [4000]),
        ("reversed", (4500, 2), 0, [7, 3000]),
        ("two_valued", (9, 700), 1, [5, 600]),
    ):
        x = patterns.make(pattern, shape, dtype)
        for options in ({}, {"descending": True}):
            check, order = Check(device, x), stable_order_of_classes(x, kth, axis, **options)
            with override(device=facts, **TUNING):
                check.compare(sel.argpartition, (kth, axis), options, order)
                values = np.take_along_axis(x, order, axis)
                check.compare(sel.partition, (kth, axis), options, values)


def test_a_short_descending_row_and_numpys_positional_arguments(library):
    x = library.put(np.array([[3, np.nan, 9, 4]], np.float32))
    assert library.get(sel.argpartition(x, 1, 1, "introselect", descending=True))[0, 1] == 3
    assert library.get(sel.partition(x, 0, 1, "introselect", descending=True))[0, 0] == 9
    assert library.get(sel.argsort(x, 1, "stable")).tolist() == [[0, 3, 2, 1]]
    assert library.get(sel.sort(x, None, "quicksort"))[:3].tolist() == [3, 4, 9]


@needs_host
@pytest.mark.parametrize("place", [1, 500, 991, 1023, 8500])
def test_one_stray_in_a_block_of_one_class(place):
    """The host moves 1024 elements at once if they have one class."""
    x = np.arange(9001, dtype=np.float32)
    x[place] = 9001 - place
    check, order = Check(LIBRARIES[0], x), stable_order_of_classes(x, [4000], 0)
    with override(device=DeviceFacts(is_cpu=True, compute_units=1), **TUNING):
        check.compare(sel.argpartition, (4000,), {}, order)
        check.compare(sel.partition, (4000,), {}, x[order])
