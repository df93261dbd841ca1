"""unique_values of a large array on a GPU: it sorts two halves, and unites them."""

import numpy as np
import oracle
import patterns
import pytest
from strategy_cases import PROGRESS
from support import GPU, Check, needs_host

import array_select as sel
from array_select._check.cases import CHOSEN_DIGITS
from array_select._engine import calls
from array_select._engine.overrides import override
from array_select._ops import halves
from array_select._ops.unique import Unique


def check_halves(device, x, array=None, facts=GPU, **tuning):
    check = Check(device, x, array)
    with override(device=facts, halved_bytes=0, census_length=10**9, **tuning):
        assert "write_union" in dict(sel.explain(sel.unique_values, check.array).steps)
        values = oracle.unique_all(x)[0]
        check.compare(sel.unique_values, (), {}, values)
        check.compare(sel.unique, (), {}, values[: np.count_nonzero(~oracle.is_nan(values)) + 1])


@pytest.mark.parametrize("dtype", ["float16", "float32", "int64"])
def test_each_value_is_its_first_occurrence(device, dtype):
    """Bit for bit, so a zero's sign and a NaN's payload tell which half they came from."""
    for pattern in ("random", "special", "some_nan", "sorted", "reversed", "equal"):
        for length, tile in ((2, 3840), (7, 2), (1001, 31), (7680, 3840), (9001, 3840)):
            check_halves(device, patterns.make(pattern, (length,), dtype), union_tile=tile)


@pytest.mark.parametrize("zeros", [(0.0, -0.0), (-0.0, 0.0)])
def test_halves_that_share_all_their_values(device, zeros):
    numbers = np.random.default_rng(0).permutation(np.arange(1, 4000))
    check_halves(device, np.float32([[*numbers, zero, *-numbers] for zero in zeros]).ravel())


@pytest.mark.parametrize("shape", [(3, 5, 701), (1, 4001, 2), (2, 3, 3, 2, 81)], ids=str)
def test_halves_that_end_within_an_axis(device, shape):
    x = patterns.make("special", (*shape[:-1], shape[-1] + 2), "float32")
    check_halves(device, x[..., 1:-1], device.put(x)[..., 1:-1])
    check_halves(device, x.ravel()[::3], device.put(x.ravel())[::3])


@pytest.mark.parametrize("facts", [GPU, PROGRESS], ids=["counted", "looked back"])
@pytest.mark.parametrize("varying", [0xFF00, 0xFFFF, 0xFF_FFFF, 2**64 - 1, 0x0101_FFFF_FFFF_FFFF])
def test_a_sort_in_place_that_leaves_out_digits(device, facts, varying):
    if facts.groups_progress and device.is_gpu and device.family == "usm":
        pytest.skip("this device's groups may not wait for each other")
    x = (np.random.default_rng(0).integers(0, 2**64, (2, 18_001), np.uint64) & varying).view("i8")
    check_halves(device, x[:, 1:], device.put(x)[:, 1:], facts, look_back_tiles=1, **CHOSEN_DIGITS)


def test_a_sort_in_place_that_starts_again(device):
    """The sample misses a cluster, which then is too long a run to mend."""
    x = np.random.default_rng(0).integers(0, 2**63, (2, 40_001))
    x[:, 1000:1140] = 2**62 + np.arange(140)[::-1]
    check_halves(device, x[:, 1:], device.put(x)[:, 1:], **CHOSEN_DIGITS)


def test_halves_that_are_out_of_order(device, monkeypatch):
    """As after a sort whose input another thread overwrote. Any of the elements may come back."""

    def copy_stretch(builder, x, start, ordered):
        builder.copy(x.sliced(0, start, ordered.size), ordered)

    monkeypatch.setattr(halves, "_sort_stretch", copy_stretch)
    x = np.random.default_rng(0).permutation(400_000).astype(np.float32) + 1
    with override(device=GPU, halved_bytes=1):  # no other test shares this call's plan
        values = device.get(sel.unique_values(device.put(x)))
    assert np.isin(values, x).all()


@needs_host
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("distinct", [0.001, 0.3, 0.489, 0.491, 0.5])
def test_the_memory_bound_holds_for_any_number_of_values(dtype, distinct):
    """At worst, the second half adds no value to those of the first."""
    x = np.empty((2**14, 2**14 + 1), dtype)[:, 1:]
    count = int(distinct * x.size)
    with override(device=PROGRESS):
        stage = calls.program_of(Unique("unique_values"), (x,)).first
        held = peak = 0
        while True:
            held += sum(buffer.nbytes for buffer in stage.buffers)
            peak = max(peak, held + sum(stage.workspace_blocks))
            if not stage.wait:
                break
            stage = stage.wait.sequel(stage.wait.decide(np.array([count])))
    assert peak <= 1.1 * x.nbytes + count * x.itemsize


def test_a_large_array(device):
    if not device.is_gpu:
        pytest.skip("too slow for kernels on a CPU")
    for dtype in filter(device.holds, ["float32", "float64"]):
        x = patterns.make("random", (3, 2_000_003), dtype)
        for data in (x, np.round(x, 4) + 0):
            check = Check(device, data[:, 1:], device.put(data)[:, 1:])
            check.compare(sel.unique_values, (), {}, np.unique(check.x))
            Check(device, data).compare(sel.unique_values, (), {}, np.unique(data))
