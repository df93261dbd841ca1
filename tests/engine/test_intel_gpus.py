"""Plans for Intel's GPUs, from what dpctl reports of them, and faults that only they would show."""

from typing import NamedTuple

import guard_zones
import libraries
import numpy as np
import patterns
import pytest
from stack_support import StackCheck
from support import GPU, SYCL_MARKS, Check

import array_select as sel
from array_select._engine import calls
from array_select._engine.overrides import override

pytestmark = SYCL_MARKS

UNDER_4_GIB = 2**32 - 8192


class Described(NamedTuple):
    """A stand-in for a dpctl.SyclDevice."""

    max_compute_units: int
    sub_group_sizes: tuple[int, ...]
    local_mem_size: int
    max_work_group_size: int
    has_aspect_fp64: bool
    max_mem_alloc_size: int
    is_gpu: bool = True
    is_cpu: bool = False


DESCRIBED = {
    "Iris Xe": Described(96, (8, 16, 32), 2**16, 512, False, UNDER_4_GIB),
    "Arc A770": Described(512, (8, 16, 32), 2**16, 1024, False, UNDER_4_GIB),
    "Arc B580": Described(160, (16, 32), 2**17, 1024, True, 11 * 2**30),
    "Max 1100": Described(448, (16, 32), 2**17, 1024, True, 45 * 2**30),
}
described = pytest.mark.parametrize("name", DESCRIBED)


def facts_of(name):
    from array_select._devices import sycl

    return sycl.facts_of(DESCRIBED[name])


def workspace_blocks(function, x, *args, **options):
    call = function.describe(x, *args, **options)
    return calls.program_of(call.operation, call.inputs).first.workspace_blocks


def zeros(shape, dtype):
    """Of any size, since they take no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def test_a_plan_counts_cores_and_not_vector_engines():
    cores = {name: facts_of(name).compute_units for name in DESCRIBED}
    assert cores == {"Iris Xe": 6, "Arc A770": 32, "Arc B580": 20, "Max 1100": 56}


@pytest.mark.parametrize(("name", "count"), [("Arc A770", 2), ("Max 1100", 1)])
def test_an_argsort_splits_its_workspace_only_where_it_must(name, count):
    x = zeros(2**28, np.float32)
    with override(device=facts_of(name)):
        blocks = workspace_blocks(sel.argsort, x)
        assert sel.explain(sel.argsort, x).workspace_bytes == sum(blocks)
    assert len(blocks) == count
    assert max(blocks) <= DESCRIBED[name].max_mem_alloc_size
    assert 4 * x.nbytes < sum(blocks) < 4.1 * x.nbytes


@described
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("length", [2500, 5000, 70_001, 2**27])
def test_the_largest_arrays_that_a_device_holds_have_plans(name, dtype, length):
    limit, itemsize = DESCRIBED[name].max_mem_alloc_size, np.dtype(dtype).itemsize
    for widest, function, args, options in (
        (itemsize, sel.sort, (), {}),
        (max(itemsize, 4), sel.argsort, (), {"index_dtype": "int32"}),
        (itemsize, sel.quantile, (np.linspace(0.1, 0.9, 8),), {}),
        (itemsize, sel.top_k, (50,), {}),
        (itemsize, sel.argmax, (), {}),
    ):
        x = zeros(((limit - 256) // widest // length, length), dtype)  # room to align
        with override(device=facts_of(name)):
            blocks = workspace_blocks(function, x, *args, axis=1, **options)
        assert max(blocks, default=0) <= limit, function.__name__


@described
@pytest.mark.parametrize("length", [24, 300, 9000, 70_000])
def test_a_described_device_plans_right_answers(usm, name, length):
    with override(device=facts_of(name)):
        check = Check(usm, patterns.make("some_nan", (length, 3)))
        check.argsort(axis=0)
        check.nanmedian(axis=0)
        check.top_k(5, axis=0)


@pytest.mark.parametrize("dtype", ["uint16", "float32", "int64"])
@pytest.mark.parametrize("share", [0.3, 0.55, 0.9])
def test_a_split_workspace_gives_the_same_answer(usm, dtype, share):
    x = patterns.make("random", (3, 9000), dtype)
    check = Check(usm, x)
    with override(device=GPU):
        (whole,) = workspace_blocks(sel.argsort, check.array)
    with override(device=GPU._replace(max_allocation=int(share * whole))):
        assert len(workspace_blocks(sel.argsort, check.array)) > 1
        check.argsort()
        check.sort()
        check.top_k(x.shape[1] - 1)  # its launches have different numbers of blocks


def test_rows_go_in_waves_that_the_device_can_allocate(usm):
    check = Check(usm, patterns.make("random", (9, 20_000)))
    with override("bracket", GPU):
        (whole,) = workspace_blocks(sel.median, check.array, axis=1)
    with override("bracket", GPU._replace(max_allocation=whole - 1)):
        (block,) = workspace_blocks(sel.median, check.array, axis=1)
        assert block < whole
        check.median(axis=1)


@pytest.mark.unguarded
def test_a_result_beyond_the_largest_allocation_names_that_limit(usm):
    one = usm.put(np.ones(1, np.float32))
    limit = one.sycl_device.max_mem_alloc_size
    with pytest.raises(MemoryError, match=f"the device allocates at most {limit} at once"):
        sel.sort(libraries.dpctl_tensor().broadcast_to(one, (2**42, 4)))


@pytest.mark.parametrize("guard", [256, 320])
def test_a_workspace_is_aligned_within_its_allocation(usm, monkeypatch, guard):
    """After a guard zone of 320 it must move on by 64 bytes, also if its top bit is set."""
    monkeypatch.setattr(guard_zones, "GUARD", guard)
    with override("radix_sort", GPU):
        Check(usm, patterns.make("random", (8192,))).sort()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64"])
def test_every_turn_of_the_loop_that_loads_from_anywhere(usm, dtype):
    """Groups and rows with two strides take that loop. Intel's compiler once cut it short."""
    x = patterns.make("random", (200, 6, 35), dtype)
    array, labels = usm.put(x), np.arange(24)[:, None] % 2
    with override(device=GPU):
        StackCheck(usm, x[:24, 0], 0).group_quantile(labels, 0.5, 2, "lower")
        StackCheck(usm, x[:50, :, 1:7], (1, 2), array=array[:50, :, 1:7]).median_abs_deviation()
        Check(usm, x[:, :, 1:], array[:, :, 1:]).sort(axis=None)
