"""Each strategy of keep_top, forced, against sampling_oracle.py. Kernels also run on a CPU."""

import layouts
import numpy as np
import patterns
import pytest
import strided
from layouts import pick
from sampling_oracle import check_keep_top
from strategy_cases import THREADS, longest
from support import FLOATS, GPU, LIBRARIES, held_by, is_on_host

from array_select._check.cases import FEW_BINS, SHARED, SHARED_TOP_P
from array_select._engine.overrides import override

LONG = [1, 33, 700, 4097, 9000]
# name: strategy, tuning, lengths
CASES = {
    "team": ("top_p_bisect", {}, [1, 2, 9, 16, 17, 64, 129, 500, 1024]),
    "alone": ("top_p_histogram", {"top_p_part": 10**9}, LONG),
    "alone, many passes": ("top_p_histogram", {"top_p_part": 10**9, **FEW_BINS}, [50, 700]),
    "shared": ("top_p_histogram", SHARED_TOP_P, LONG),
    "shared, then alone": (
        "top_p_histogram",
        {**SHARED_TOP_P, **FEW_BINS, "top_p_rounds": 1},
        [5000],
    ),
    "shared to the end": (
        "top_p_histogram",
        {**SHARED_TOP_P, "top_p_bins": 64, "top_p_long_length": 0},
        [5000],
    ),
    "host": ("host_top_p_histogram", {}, [2, 31, 32, 64, 65, 1023, 1024, 1025, *LONG]),
    "host, many passes": ("host_top_p_histogram", FEW_BINS, LONG),
    "host, shared": ("host_top_p_histogram", SHARED, [40_001]),
}
LOGITS = {
    "usual": lambda rng, shape: 3 * rng.standard_normal(shape),
    "flat": lambda rng, shape: np.zeros(shape) * rng.choice([-1, 1], shape),
    "nearly flat": lambda rng, shape: 7 + 1e-5 * rng.standard_normal(shape),
    "peaked": lambda rng, shape: 30 * rng.standard_normal(shape),
    "tied": lambda rng, shape: rng.integers(-3, 3, shape) / 2,
    "mostly -inf": lambda rng, shape: np.where(
        rng.random(shape) < 0.01, rng.random(shape), -np.inf
    ),
    "far": lambda rng, shape: np.where(rng.random(shape) < 0.5, rng.random(shape) / 99, -6e4),
    "no mass": lambda rng, shape: rng.choice([-np.inf, np.nan], shape),
}


def logits(pattern, shape, dtype, rng):
    if pattern in LOGITS:
        return LOGITS[pattern](rng, shape).astype(dtype)
    return patterns.make(pattern, shape, dtype, int(rng.integers(2**31)))


def forced(library, name):
    strategy, tuning, _ = CASES[name]
    if library.is_gpu and strategy == "host_top_p_histogram":
        pytest.skip("a strategy for CPU queues")
    return override(strategy, THREADS if strategy == "host_top_p_histogram" else GPU, **tuning)


def cuts(library, rng, rows, length):
    """Values of k and p. On a device, those for each row go beyond their range."""
    ks = rng.choice([-1, 0, 1, 2, 50, length // 3, length - 1, length, 2**40], rows)
    ps = rng.choice(
        [0, 0.1, 0.5, 0.9, 0.999999, 1, *([] if is_on_host(library) else [-1, 2, np.nan])], rows
    )
    return [(ks, None), (None, ps.astype(np.float32)), (ks, ps), (length // 2, 0.9), (None, 0.75)]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", CASES)
def test_every_strategy(device, name, dtype):
    if not held_by(device, [dtype]):
        pytest.skip("the library lacks this dtype")
    strategy, _, lengths = CASES[name]
    rng = np.random.default_rng([len(name), len(dtype)])
    is_slow = not device.is_gpu and strategy != "host_top_p_histogram"
    with forced(device, name):
        for pattern in (*LOGITS, "special", "bits", "some_nan"):
            for length in [pick(rng, *lengths)] if is_slow else lengths:
                length = min(length, longest(strategy, 8 * np.dtype(dtype).itemsize))
                rows, axis = 19 if length < 200 else 2, pick(rng, 0, 1, 1)
                x = logits(pattern, (rows, length) if axis else (length, rows), dtype, rng)
                options = cuts(device, rng, rows, length)
                for k, p in [pick(rng, *options)] if is_slow else options:
                    check_keep_top(device, x, k, p, axis, pick(rng, -np.inf, 0), strategy=strategy)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", FLOATS)
def test_every_instruction_set_cuts_alike(dtype):
    rng = np.random.default_rng(0)
    for pattern in ("usual", "tied", "special"):
        check_keep_top(LIBRARIES[0], logits(pattern, (9, 3001), dtype, rng), 2000, rng.random(9))


@pytest.mark.parametrize("kind", layouts.NEAR + layouts.FAR, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("name", ["team", "alone", "host"])
@pytest.mark.parametrize(
    "library", [one for one in LIBRARIES if one.name in ("numpy", "cupy")], ids=str
)
def test_any_layout(library, name, kind):
    rng = np.random.default_rng([len(name), len(kind.__name__)])
    with (
        forced(library, name),
        strided.drawn(library, kind, rng, 5, (40, 90)) as (layout, x, array),
    ):
        axis = layout.axes[0] if len(layout.axes) == 1 else None
        ks = rng.integers(1, 60, np.delete(x.shape, axis) if axis is not None else ())
        check_keep_top(library, x, np.asarray(ks), 0.8, axis, array=array)
