"""The benchmark's check passes our answers, and no answer with one element out of place."""

from dataclasses import replace

import numpy as np
import pytest
import sweep
from cases import Case
from measure import Device, Sample, reference_for
from stack_answers import StackReference as Reference
from support import LIBRARIES, needs_host

pytestmark = [needs_host, pytest.mark.unguarded]

CASES = [
    *(
        case
        for base in (
            Case("sort", (3, 70, 2), 1, pattern="some_nan"),
            Case("sort", (300,), pattern="small_range", dtype="int32"),
        )
        for case in sweep.calls(base)
    ),
    Case("nanmedian", (9, 20), 0, dtype="int16", beside="where"),
    Case("median", (9, 20), 0, beside="weights"),
    Case("median_abs_deviation", (9, 20), 0),
    Case("sigma_clipped_stats", (40, 20), 0),
    Case("group_median", (200,), beside="labels", groups=7),
    Case("rankdata", (200,), pattern="small_range"),
    Case("rankdata", (9, 20), 0),
    Case("lexsort", (200,), beside="int32", groups=7),
    Case("rolling_median", (30, 4), 0, window=5),
    Case("median_filter", (9, 20), window=3, pattern="some_nan"),
    Case("rolling_quantile", (30,), window=4, places=3),
    Case("percentile_filter", (9, 20, 3), window=5, is_disk=True, percentile=10),
    Case("mode_filter", (9, 5, 4), box=(2, 3, 4), pattern="12_classes", dtype="uint8"),
    Case("mode", (9, 20), 0, pattern="12_classes", dtype="uint8"),
    Case("keep_top", (3, 200), k=50, p=0.9, deviation=3),
    Case("keep_top", (3, 200), k=50),
    Case("sort", (3, 200), return_indices=True),
    Case("top_k", (3, 200), k=9, beside="lengths"),
    Case("searchsorted", (1, 200), pattern="sorted", dtype="uint8"),
    Case("isin", (200,), k=20, pattern="small_range", dtype="int64"),
    Case("take_along_axis", (200,), pattern="permutation", dtype="int64"),
    *(
        Case(function, (200,), pattern="small_range", dtype="int16")
        for function in ("unique", "unique_counts", "unique_inverse")
    ),
]


@pytest.fixture(params=[lib for lib in LIBRARIES if lib.family in ("numpy", "torch")], ids=str)
def device(request):
    return Device("any", [request.param])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_a_wrong_element_is_caught(device, case):
    sample, library = Sample(device, case), device.first
    sample.check(case)
    result = case.ours(sample.x)()
    results = [library.get(r) for r in (result if isinstance(result, tuple) else [result])]
    for spoilt in range(len(results)):
        wrong = [np.array(r) for r in results]
        flat = wrong[spoilt].reshape(-1)
        flat[0] = ~flat[0] if flat.dtype == bool else np.nan_to_num(flat[0]) + 1
        with pytest.raises(AssertionError):
            reference_for(case, sample.source).check(case, tuple(map(library.put, wrong)))


@pytest.mark.parametrize(
    ("case", "wrong"),
    [
        (Case("argsort", (4,)), [[3, 1, 0, 2]]),
        (Case("kthvalue", (4,), k=2), [5, 1]),
        (Case("top_k", (4,), k=2), [[5, 5], [0, 2]]),
        (Case("top_k", (4,), k=2, ordered=False), [[5, 5], [1, 2]]),
        (Case("partition", (4,)), [[5, 5, 5, 1]]),
    ],
)
def test_ties_and_sides_are_checked(device, case, wrong):
    put = device.first.put
    with pytest.raises(AssertionError):
        Reference(put(np.array([5, 5, 5, 1])), -1).check(
            case, tuple(put(np.array(w)) for w in wrong)
        )


def test_the_way_by_sorting_gives_the_same_answer(device):
    base = Case("top_k", (3, 70, 2), 1, k=9)
    x = Sample(device, base).x
    for case in (base, replace(base, ordered=False)):
        Reference(x, 1).check(case, sweep.by_sorting(case, x)())
