"""Medians and quantiles by group, against pandas and the oracle."""

import numpy as np
import patterns
import pytest
from stack_support import StackCheck
from support import GPU, assert_same, needs_host

import array_select as sel
from array_select._engine.overrides import override


def test_zones_of_every_size_as_in_pandas(library):
    """One has half of the image, some a few pixels, and some none."""
    pandas = pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    x = patterns.make("some_nan", (1100, 1000))
    zones = np.minimum(rng.zipf(1.7, x.shape), 20_000).astype(np.int32) - 2
    by_zone = pandas.Series(x.ravel()).groupby(zones.ravel())
    given = library.put(x), library.put(zones)
    expected = by_zone.median().reindex(range(19_999)).to_numpy()
    assert_same(library.get(sel.group_median(*given)), expected)
    got = sel.group_quantile(*given, 0.9, groups=30, method="lower")
    np.testing.assert_array_equal(library.get(got), by_zone.quantile(0.9, "lower")[1:31])


def test_months_of_a_time_axis(library):
    x = patterns.make("some_nan", (2, 400, 70))
    months = (np.arange(400) // 30 % 12).astype(np.uint8)
    got = sel.group_median(library.put(x), library.put(months), 1)
    expected = np.stack([np.nanmedian(x[:, months == month], 1) for month in range(12)], 1)
    assert_same(library.get(got), expected)


def test_the_sign_of_a_picked_zero_in_groups_of_unlike_sizes(device):
    """Teams that are sized for the large group take turns, and each looks for its element."""
    rng = np.random.default_rng(0)
    x = rng.choice(np.float32([-0.0, 0.0, -1, 1]), (2000, 40))
    labels = np.where(rng.random((2000, 1)) < 0.9, 0, rng.integers(1, 9, (2000, 1)))
    with override(device=GPU):
        StackCheck(device, x, 0).group_quantile(labels, 0.5, 9, "lower")


@pytest.mark.parametrize("axis", [None, 1, (0, 2), (1, 2)])
def test_the_groups_take_the_place_of_the_first_reduced_axis(device, axis):
    x = patterns.make("special", (4, 5, 6))
    reduced = range(3) if axis is None else np.atleast_1d(axis)
    shape = [n if a in reduced else 1 for a, n in enumerate(x.shape)]
    labels = np.random.default_rng(0).integers(-1, 4, shape)
    StackCheck(device, x, axis).group_quantile(labels, [[0.2], [0.5]], 3, "higher")


@needs_host
def test_labels_as_users_hold_them():
    x = patterns.make("random", (30, 3, 40))
    labels = np.random.default_rng(0).integers(0, 5, (30, 40))
    forms = [np.asfortranarray(labels), labels.astype(">i2"), labels.astype("u8"), labels.tolist()]
    for rows in (x, x[:, :1], np.asfortranarray(x[:, :1])):
        expected = [[np.median(row[labels == g]) for row in rows.swapaxes(0, 1)] for g in range(5)]
        for form in forms:
            assert_same(sel.group_median(rows, form, (0, 2)), np.array(expected))
        assert_same(sel.group_median(rows, labels.T, (2, 0)), np.array(expected))


@needs_host
def test_which_labels_count():
    x = np.float32([1, 2, 3, 4])
    assert sel.group_median(x, np.uint8([0, 2, 255, 0]).view(bool)).tolist() == [2.5, 2.5]
    assert np.isnan(sel.group_median(x, np.int8([-56, -1, -128, -2]), groups=256)).all()
    assert sel.group_median(x, [2**32, 0, 2**32 + 1, 1], groups=2).tolist() == [2, 4]
    assert sel.group_median(x, [-1, -2, -3, -1]).shape == (0,)
    assert sel.group_median(x[:0], np.int8([])).shape == (0,)
    assert np.isnan(sel.group_median(np.zeros((0, 3)), np.int8([]), 0, groups=2)).all()
    assert sel.group_median(np.float32(3), np.int8(1)).tolist()[1] == 3


def test_sparse_labels_are_refused_at_once(library):
    x, dates = library.put(np.ones(1000, np.float32)), np.arange(1000) % 28 + 20240101
    with pytest.raises(ValueError, match=r"labels has 20240128.*unique_inverse"):
        sel.group_median(x, library.put(dates))
    # A small result, and few groups, are made however empty they are.
    assert sel.group_median(x, library.put(dates % 10**6)).shape == (240129,)
    stack = library.put(np.ones((2, 20_000), np.float32))
    assert sel.group_median(stack, library.put(np.array([1, 365])), 0).shape == (366, 20_000)


@needs_host
def test_only_an_unknown_number_of_groups_waits():
    x, labels = np.zeros(9), np.arange(9)
    assert ("download", "wait") in sel.explain(sel.group_median, x, labels).steps
    assert ("download", "wait") not in sel.explain(sel.group_median, x, labels, groups=9).steps


@needs_host
@pytest.mark.parametrize(
    ("labels", "options", "error", "message"),
    [
        ([0.0, 1.0], {}, TypeError, "labels must hold integers, but has dtype float64"),
        (None, {}, TypeError, "labels must be an array of integers"),
        ([0, 1, 2], {}, ValueError, r"labels must have the shape of the reduced axes, \(2,\)"),
        (np.zeros((2, 3), int), {}, ValueError, "labels must have the shape of the reduced axes"),
        ([0, 1], {"groups": -1}, ValueError, "groups must be from 0"),
        ([0, 2**40], {}, ValueError, "labels has 1099511627776"),
        ([0, 2], {"method": "lower"}, ValueError, "a slice or group has nothing valid"),
    ],
)
def test_errors(labels, options, error, message):
    with pytest.raises(error, match=message):
        sel.group_median(np.zeros((2, 3), int), labels, 0, **options)
