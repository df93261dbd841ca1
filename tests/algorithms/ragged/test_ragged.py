"""The ragged functions and group_top_k: their arguments, libraries and wrappers."""

import numpy as np
import patterns
import pytest
import ragged_oracle
from ragged_oracle import RaggedCheck, offsets_of
from support import INTEGERS, assert_same, held_by, needs_host

import array_select as sel
from array_select._engine import family

LENGTHS = [3, 0, 40, 1, 0, 17]
X, OFFSETS = np.array([5.0, 2, 9, 4, 1]), np.array([0, 2, 2, 5])


def test_every_library(library):
    x = patterns.make("special", (70,))
    check = RaggedCheck(library, x, offsets_of(LENGTHS, 4))
    check.sorts(descending=True)
    check.top_k(4)
    check.top_k(4, "int32", sorted=False)
    check.top_k(100, sorted=False, mode="smallest")
    check.quantile([[0.25], [0.5]], "linear")


@pytest.mark.parametrize("dtype", INTEGERS[1:])
def test_offsets_of_any_integer_dtype_and_stride(device, dtype):
    for held in held_by(device, [dtype]):
        x, offsets = patterns.make("random", (300,)), offsets_of(LENGTHS, 60, held)
        spread = device.put(np.repeat(offsets, 3))[::3]
        expected = ragged_oracle.argsort(x, offsets)
        assert_same(device.get(sel.ragged.argsort(device.put(x), spread)), expected)


@pytest.mark.parametrize(("size", "offsets"), [(0, [0]), (0, [0, 0, 0]), (5, [3]), (5, [5, 5])])
def test_no_rows_or_no_elements(device, size, offsets):
    check = RaggedCheck(device, patterns.make("random", (size,)), np.array(offsets))
    check.sorts()
    check.top_k(0)
    check.top_k(2)
    medians = device.get(sel.ragged.median(*check.arrays))
    assert_same(medians, np.full(len(offsets) - 1, np.nan, np.float32))


def test_calls_of_changing_sizes(device):
    """After a few, their family plans them without lowering."""
    for size in range(1, 3 * family.PATIENCE):
        lengths = np.arange(size) % 7
        check = RaggedCheck(device, patterns.make("random", (4 * size,)), offsets_of(lengths))
        check.sorts()
        check.top_k(size)
        check.quantile(1 / size, "linear")


@needs_host
@pytest.mark.parametrize(
    ("x", "offsets", "error", "message"),
    [
        (X, [0, 4, 3], ValueError, r"must not fall, but offsets\[1\] is 4 and offsets\[2\] is 3"),
        (X, [0, 2, 6], ValueError, r"from 0 to the length of x, 5, but offsets\[2\] is 6"),
        (X, np.array([-1, 2], "i1"), ValueError, r"from 0 to .* but offsets\[0\] is -1"),
        (X[:0], [0, 1], ValueError, r"the length of x, 0, but offsets\[1\] is 1"),
        (X, [0.0, 5.0], TypeError, "offsets must hold integers, but has dtype float64"),
        (X, OFFSETS[:0], ValueError, "one element more than there are rows"),
        (X, OFFSETS[None], ValueError, "offsets must have one dimension"),
        (X[None], OFFSETS, ValueError, r"x must have one dimension, but has shape \(1, 5\)"),
        (X + 1j, OFFSETS, TypeError, "x must be real"),
        (X, np.ma.masked_equal(OFFSETS, 2), TypeError, "offsets is or holds a masked array"),
    ],
)
def test_bad_arguments(x, offsets, error, message):
    for name, more in {"sort": (), "argsort": (), "top_k": (1,), "quantile": (0.5,)}.items():
        with pytest.raises(error, match=f"ragged.{name}: .*{message}"):
            getattr(sel.ragged, name)(x, offsets, *more)


@needs_host
def test_a_replayed_call_still_checks_its_offsets():
    offsets = OFFSETS.copy()
    for _ in range(4):
        sel.ragged.median(X, offsets)
    offsets[1] = 3
    with pytest.raises(ValueError, match=r"ragged\.median: offsets must not fall"):
        sel.ragged.median(X, offsets)


@needs_host
def test_bad_arguments_of_top_k():
    with pytest.raises(ValueError, match="k must not be negative, but is -1"):
        sel.ragged.top_k(X, OFFSETS, -1)
    with pytest.raises(ValueError, match=r"labels must have the shape of x, \(5,\)"):
        sel.group_top_k(X, OFFSETS, 1)
    with pytest.raises(TypeError, match="labels must hold integers"):
        sel.group_top_k(X, X, 1)
    with pytest.raises(ValueError, match="number them from 0 with unique_inverse"):
        sel.group_top_k(X, np.full(5, 20240101), 1)


@pytest.mark.parametrize("groups", [None, 0, 2, 9])
def test_group_top_k(library, groups):
    x = patterns.make("special", (200,))
    labels = np.random.default_rng(0).choice(
        [-1, 0, 1, 3, 4], x.size, p=[0.1, 0.6, 0.28, 0.01, 0.01]
    )
    members = [np.flatnonzero(labels == group) for group in range(5 if groups is None else groups)]
    for mode in ("largest", "smallest"):
        got = sel.group_top_k(library.put(x), library.put(labels), 6, groups=groups, mode=mode)
        for ours, expected in zip(got, ragged_oracle.top_k(x, members, 6, mode=mode), strict=True):
            assert_same(library.get(ours), expected)


@needs_host
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_a_masked_entry_is_missing(dtype):
    x = np.ma.MaskedArray(X.astype(dtype), [1, 0, 0, 1, 0])
    assert sel.ragged.sort(x, OFFSETS).tolist() == [2, None, 1, 9, None]
    assert sel.ragged.argsort(x, OFFSETS).tolist() == [1, 0, 4, 2, 3]
    values, indices = sel.ragged.top_k(x, OFFSETS, 2)
    assert (values.tolist(), indices[2].tolist()) == ([[2, None], [0, 0], [9, 1]], [2, 4])
    assert sel.ragged.median(x, OFFSETS, method="lower").tolist() == [2, None, 1]
    assert sel.ragged.median(np.ma.MaskedArray(X), OFFSETS).tolist() == [3.5, None, 4]
    assert sel.group_top_k(x, [0, 0, 1, 1, 1], 1).values.tolist() == [[2], [9]]


@needs_host
def test_arrays_as_users_hold_them():
    pa, units = pytest.importorskip("pyarrow"), pytest.importorskip("astropy.units")
    pd = pytest.importorskip("pandas")
    expected = np.array([3.5, np.nan, 4])
    assert_same(sel.ragged.median(X.astype(">f8"), OFFSETS.astype(">i4")), expected)
    assert_same(sel.ragged.median(X[::-1].copy()[::-1], OFFSETS.tolist()), expected)
    assert_same(sel.ragged.median(pd.Series(X), pd.Series(OFFSETS, list("abcd"))), expected)
    assert sel.ragged.top_k(X * units.km, OFFSETS, 1).values.unit == units.km
    lists = pa.array([[7], [5, None, 2], None, [9, 4, 1]])[1:]
    assert_same(sel.ragged.median(lists.values, lists.offsets), expected)


@needs_host
def test_there_is_no_lazy_form():
    lazy = pytest.importorskip("dask.array").from_array(X)
    for function, more in (
        (sel.ragged.sort, ()),
        (sel.ragged.median, ()),
        (sel.ragged.top_k, (1,)),
    ):
        with pytest.raises(TypeError, match="x is a dask array, which has no lazy form"):
            function(lazy, OFFSETS, *more)
    with pytest.raises(TypeError, match="no lazy form"):
        sel.group_top_k(lazy, np.zeros(5, int), 1)


@pytest.mark.unguarded
def test_a_cuda_graph_replays_with_other_offsets(library):
    if library.name != "torch:cuda":
        pytest.skip("only torch captures here")
    import torch

    x, rng = patterns.make("some_nan", (100_000,)), np.random.default_rng(0)
    array, offsets = library.put(x), library.put(np.zeros(41, np.int64))

    def run():
        return [
            sel.ragged.sort(array, offsets),
            sel.ragged.top_k(array, offsets, 3).indices,
            sel.ragged.median(array, offsets, method="lower"),
        ]

    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = run()
    for power in (1, 30):
        other = np.sort((x.size * rng.random(41) ** power).astype(np.int64))
        offsets.copy_(library.put(other))
        graph.replay()
        expected = [
            x[ragged_oracle.argsort(x, other)],
            ragged_oracle.top_k(x, ragged_oracle.rows_of(other), 3)[1],
            ragged_oracle.quantile(x, other, 0.5, "lower"),
        ]
        for got, wanted in zip(results, expected, strict=True):
            assert_same(library.get(got), wanted)
