"""Calls as users of NumPy and torch type them."""

from fractions import Fraction

import numpy as np
import patterns
import pytest
from support import assert_same

import array_select as sel

X = patterns.make("random", (3, 4, 5))
AS_IN_NUMPY = [
    ("sort", (0,), {}),
    *[("sort", (), {"kind": kind}) for kind in ("quicksort", "heapsort", "Merge", "q", None)],
    ("argsort", (1,), {"kind": "quicksort"}),
    ("argmax", (1,), {}),
    ("nanargmin", (0,), {}),
    ("median", (0,), {"overwrite_input": True}),
    ("nanmedian", (2,), {"overwrite_input": True}),
    ("quantile", (), {"q": 0.3, "method": "lower", "overwrite_input": True}),
    ("nanpercentile", (), {"q": 30, "axis": 1, "method": "lower", "overwrite_input": True}),
    ("partition", (), {"kth": [0, 1, 2, 3], "kind": "introselect"}),
    ("argpartition", (), {"kth": [0, 1], "axis": 0, "kind": "introselect"}),
    ("isin", (X[0, 0, 0],), {"assume_unique": True, "kind": "sort"}),
    ("unique", (), {}),
]


@pytest.mark.parametrize(("name", "args", "options"), AS_IN_NUMPY)
def test_as_in_numpy(library, name, args, options):
    x = library.put(X)
    got = getattr(sel, name)(x, *args, **options)
    assert_same(library.get(got), getattr(np, name)(X.copy(), *args, **options))
    assert_same(library.get(x), X)


def test_k_as_a_keyword_and_axis_in_its_place(library):
    x = library.put(X)
    assert_same(library.get(sel.kthvalue(x, k=1).values), X.min(-1))
    assert_same(library.get(sel.kthvalue(x, 1, 0).values), X.min(0))
    assert_same(library.get(sel.top_k(x, k=1).values), X.max(-1, keepdims=True))
    assert_same(library.get(sel.top_k(x, 1, 1).values), X.max(1, keepdims=True))


@pytest.mark.parametrize("axes", [(0, 2), (2, 0), (-1, 1), (0, 1, 2), (1,), ()])
def test_argmax_over_several_axes(library, axes):
    reduced = sorted(axis % 3 for axis in axes)
    kept = [axis for axis in range(3) if axis not in reduced]
    rows = X.transpose(kept + reduced).reshape([X.shape[axis] for axis in kept] + [-1])
    x = library.put(X)
    assert_same(library.get(sel.argmax(x, axes)), rows.argmax(-1))
    assert_same(library.get(sel.nanargmin(x, axes)), rows.argmin(-1))
    values = sel.max_with_index(x, axes, keepdims=True).values
    assert_same(library.get(values), X.max(axes, keepdims=True))


def test_fractions(device):
    x = device.put(np.arange(9, dtype=np.float32))
    assert device.get(sel.quantile(x, Fraction(1, 4))) == 2
    assert device.get(sel.percentile(x, [[Fraction(25, 2)], [100]])).tolist() == [[1], [8]]
    with pytest.raises(ValueError, match="q must be from 0 to 1"):
        sel.quantile(x, Fraction(10**400))


@pytest.mark.parametrize(
    "few", [[7, 300], (300, 7), {300, 7}, range(7, 301, 293), [7.0, 300.5, 300]], ids=repr
)
def test_a_collection_beside_an_array(library, few):
    x = library.put(np.arange(400, dtype=np.int16))
    assert np.flatnonzero(library.get(sel.isin(x, few))).tolist() == [7, 300]
    listed = sorted(few) if isinstance(few, set) else list(few)
    assert [bool(found) for found in sel.isin(few, x)] == [item % 1 == 0 for item in listed]
    assert library.get(sel.searchsorted(x, few)).tolist() == np.ceil(listed).tolist()


def test_other_things_beside_an_array(library):
    x = library.put(np.float32([4, 1, 3]))
    many = np.arange(3, 1000).tolist()  # more than one kernel's arguments hold
    assert library.get(sel.isin(x, many)).tolist() == [True, False, True]
    assert library.get(sel.isin(x, [])).tolist() == [False] * 3
    assert library.get(sel.isin(x, np.uint8(1))).tolist() == [False, True, False]
    assert [int(place) for place in sel.searchsorted([1, 2, 3], x, "right")] == [3, 1, 3]
    assert library.get(sel.searchsorted(x, np.float16(3.5), "left", [1, 2, 0])) == 2
