"""explain shows every step of a call, and runs none."""

import functools

import numpy as np
import pytest
from strategy_cases import longest
from support import GPU, needs_host

import array_select as sel
from array_select._engine.overrides import override


def operations(function, *args, **options):
    return [operation for operation, _ in sel.explain(function, *args, **options).steps]


def test_one_launch_and_bad_arguments(library):
    x = library.put(np.zeros((64, 4096), np.float32))
    plan = sel.explain(sel.nanmedian, x, axis=0)
    assert plan.steps == (("select", plan.strategy),)
    assert plan.workspace_bytes < 2**20 and plan.device is not None
    out = library.put(np.ones((4096, 64), np.float32)).T
    assert sel.explain(sel.sort, x, out=out).workspace_bytes >= 64 * 4096 * 4
    assert library.get(out).all()
    with pytest.raises(ValueError, match="kthvalue: k"):
        sel.explain(sel.kthvalue, x, 0)
    with pytest.raises(TypeError, match="explain: function"):
        sel.explain(np.sort, x)


def test_the_steps_after_a_wait(library):
    x = library.put(np.float32([3, np.nan, 3]))
    order = library.put(np.int64([0, 2, 1]))
    for found, before, after in (
        (operations(sel.unique_counts, x), ["sort", "count_runs"], ["write_runs"]),
        (operations(sel.nanargmax, x), ["extreme", "extreme"], ["copy"]),
        (
            operations(sel.searchsorted, x, x, sorter=order),
            ["extreme", "extreme"],
            ["take", "search"],
        ),
    ):
        assert found == [*before, "download", *after]


def test_the_copy_into_a_strided_out_is_the_last_step(library):
    x, base = library.put(np.ones((4, 3), np.float32)), library.put(np.zeros(8, np.int64))
    steps = operations(sel.nanargmax, x, axis=1, out=base[::2])
    assert steps[-3:] == ["download", "copy", "copy"]
    with pytest.raises(ValueError, match="overlaps the input"):
        sel.explain(sel.sort, x, out=x)


@pytest.mark.parametrize(
    ("dtype", "length", "k", "options", "expected"),
    [
        ("float32", 100_000, 50, {}, ["top_k"]),
        ("float32", 100_000, 50, {"sorted": False}, ["top_k", "order_top"]),
        ("float32", 100_000, 2000, {}, ["top_k"]),
        ("float32", 5_000_000, 2000, {}, ["top_k", "order_top"]),
        ("float32", 100_000, 5000, {"sorted": False}, ["top_k"]),
        ("float32", 100_000, 5000, {}, ["sort", "copy", "take"]),
        # Too many for order_top, but sorted already.
        ("float64", longest("merge", 64), longest("merge", 64) * 3 // 4, {}, ["top_k"]),
    ],
)
def test_how_a_gpu_orders_its_top_k(device, dtype, length, k, options, expected):
    if dtype in device.lacks:
        pytest.skip("the device lacks this dtype")
    with override(device=GPU):
        x = device.put(np.zeros((4, length), dtype))
        assert operations(sel.top_k, x, k, **options) == expected


@needs_host
def test_a_partial_a_number_and_a_masked_array():
    x = np.zeros(100, np.float32)
    assert operations(functools.partial(sel.quantile, x), [0.5]) == ["select"]
    assert operations(sel.isin, 3, x) == ["write", "sort", "search"]
    masked = np.ma.array(x, mask=x > 0)
    assert operations(sel.median, masked) == ["quantiles"]
    plain, joined = (sel.explain(sel.nanmedian, masked, where=w) for w in (None, x == 0))
    assert joined.workspace_bytes == plain.workspace_bytes + x.size
