"""Groups in each way, forced, at every key width. Kernels also run on the CPU queue."""

import numpy as np
import patterns
import pytest
from slice_cases import inputs, ways
from support import GPU, assert_same, pick

import array_select as sel
from array_select._engine.overrides import override


def skewed_labels(check, rng):
    """One group has most of the elements, and one has none."""
    shape = tuple(n if a == check.axis else 1 for a, n in enumerate(check.x.shape))
    labels = rng.choice([-1, 0, 1, 3, 4, 5], shape, p=[0.03, 0.02, 0.7, 0.2, 0.02, 0.03])
    return labels.astype(pick(rng, "int8", "int16", "int32", "int64"))


@ways
def test_weighted_groups(device, way, width):
    for check, rng in inputs(device, way, width, 6):
        labels = skewed_labels(check, rng)
        weights = rng.integers(0, 5, pick(rng, labels.shape, check.x.shape))
        weights = weights.astype(pick(rng, "float32", "uint8", "int64"))
        for method in ("inverted_cdf", "averaged_inverted_cdf"):
            check.group_quantile(labels, pick(rng, 0.5, [0.1, 1]), pick(rng, 2, 5), method, weights)


@ways
def test_groups(device, way, width):
    for check, rng in inputs(device, way, width, 4):
        labels, groups = skewed_labels(check, rng), pick(rng, 2, 5)
        check.group_quantile(
            labels, pick(rng, 0.5, [0.1, 1]), groups, pick(rng, "linear", "nearest")
        )


@pytest.mark.parametrize("dtype", ["int16", "float32", "int64"])
def test_more_groups_than_a_tile_has_seats(device, dtype):
    """int64 keeps its turns from the count. int16 takes them as it moves, and so do the indices
    that stand in for a picked float."""
    rng = np.random.default_rng(0)
    x, groups = patterns.make("random", (20001,), dtype), 2500
    labels = rng.integers(-5, groups + 5, x.size)
    if dtype == "float32":  # these three are long enough to be searched for
        labels[: x.size // 2] = rng.choice([0, 1057, groups - 1], x.size // 2)
    labels[-groups:] = np.arange(groups)
    labels = rng.permutation(labels)
    with override(None, GPU):
        got = sel.group_quantile(
            device.put(x), device.put(labels), 0.5, groups=groups, method="lower"
        )
    members = (np.sort(x[labels == group]) for group in range(groups))
    assert_same(device.get(got), np.array([own[(own.size - 1) // 2] for own in members]))
