"""A repeated call skips its checks and plan, and must not be told from a first one."""

import weakref

import numpy as np
import patterns
import pytest
from support import assert_same

import array_select as sel
from array_select import _replay
from array_select._call import Call

pytestmark = pytest.mark.unguarded

CALLS = [
    (sel.sort, (), {"descending": True}),
    (sel.argsort, (), {"axis": 0, "index_dtype": np.int32}),
    (sel.top_k, (3,), {"sorted": False}),
    (sel.top_k, (3,), {"axis": None}),
    (sel.kthvalue, (2,), {"axis": None}),
    (sel.argmax, (), {}),
    (sel.argmin, (), {"axis": 1, "keepdims": True}),
    (sel.max_with_index, (), {"axis": 0}),
    (sel.median, (), {}),
    (sel.nanmedian, ((0, 1),), {"method": "lower", "return_indices": True}),
    (sel.nanmedian, (0,), {"nodata": 0}),
    (sel.quantile, ([0.25, 0.5],), {"axis": 1}),
    (sel.nanpercentile, ((10, 90.0),), {}),
]


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    monkeypatch.setattr(_replay, "_recipes", {})


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def warm(function, *args, **options):
    for _ in range(3):
        function(*args, **options)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize(("function", "args", "options"), CALLS)
def test_a_replay_gives_new_arrays_with_a_first_calls_answer(
    library, monkeypatch, function, args, options, dtype
):
    arrays = [library.put(patterns.make("some_nan", (9, 700), dtype, seed)) for seed in range(3)]
    expected = [function.__wrapped__(x, *args, **options) for x in arrays]
    warm(function, arrays[0], *args, **options)
    with monkeypatch.context() as patched:
        patched.delattr(Call, "launch")
        results = [function(x, *args, **options) for x in arrays]
    for result, wanted in zip(results, expected, strict=True):
        assert type(result) is type(wanted)
        for got, part in zip(parts(result), parts(wanted), strict=True):
            assert type(got) is type(part)
            assert_same(library.get(got), library.get(part))


def test_each_layout_and_dtype_has_its_own_recipe(library):
    x = patterns.make("random", (12, 12))
    for source in (x, x.view(np.int32)):
        array = library.put(source)
        for index in (np.s_[:6, :6], np.s_[6:, 6:], np.s_[::2, :6], np.s_[:6, ::2], np.s_[:6]):
            warm(sel.sort, array[index])
            assert_same(library.get(sel.sort(array[index])), np.sort(source[index]))


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        (sel.top_k, 1, True),
        (sel.top_k, 1, 1.0),
        (sel.median, (1,), (True,)),
        (sel.median, [0, 1], [0, 1.0]),
    ],
)
def test_an_equal_argument_of_a_wrong_type_is_still_refused(library, function, good, bad):
    x = library.put(np.ones((3, 3), np.float32))
    warm(function, x, good)
    with pytest.raises(TypeError, match="must be an integer"):
        function(x, bad)


def test_a_changed_list_is_read_again(library):
    x, q = library.put(np.arange(5, dtype=np.float32)), [0.0]
    warm(sel.quantile, x, q)
    q[0] = 1.0
    assert library.get(sel.quantile(x, q)).tolist() == [4]


def test_calls_that_are_more_or_less_than_one_launch_repeat(library):
    x = np.arange(40, dtype=np.float32)[::-1].copy()
    array, empty, q = library.put(x), library.put(x[:0]), np.linspace(0, 1, 14)
    pairs = library.put(np.array([1 + 1j, 1 - 1j], np.complex64))
    for _ in range(3):
        assert library.get(sel.quantile(array, q, method="nearest")).tolist() == [*range(0, 40, 3)]
        assert library.get(sel.sort(pairs)).tolist() == [1 - 1j, 1 + 1j]
        assert np.isnan(library.get(sel.median(empty)))
        assert library.get(sel.top_k(array, 0).values).shape == (0,)


def test_an_array_that_needs_a_copy_gets_one(library):
    if library.name != "numpy":
        pytest.skip("only NumPy has such arrays")
    x = np.array([3, 1, 256], np.int32)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.int32, offset=1)
    for array in (x, x.astype(">i4"), unaligned):
        warm(sel.sort, array)
        assert sel.sort(array).tolist() == [1, 3, 256]


def test_a_tensors_gradient_and_pending_sign_are_still_seen(library):
    if library.family != "torch":
        pytest.skip("only torch has these")
    import torch

    x = library.put(np.array([1, 2], np.float32))
    tracked = x.clone().requires_grad_()
    warm(sel.sort, x)
    with torch.no_grad():
        warm(sel.sort, tracked)
    with pytest.raises(TypeError, match="requires grad"):
        sel.sort(tracked)
    z = torch.complex(x, x)
    warm(sel.sort, z.imag)
    assert sel.sort(z.conj().imag).tolist() == [-2, -1]


def test_a_failed_allocation_is_named(library, monkeypatch):
    def refuse(*_):
        raise MemoryError

    x = library.put(np.ones(5, np.float32))
    warm(sel.sort, x)
    (recipe,) = _replay._recipes.values()
    recipe.values = refuse
    monkeypatch.setattr(type(recipe.place), "empty", refuse)
    with pytest.raises(MemoryError, match="sort: cannot allocate 20 bytes"):
        sel.sort(x)


def test_a_recipe_keeps_no_array_alive(library):
    if library.family not in ("numpy", "torch"):
        pytest.skip("the others have no weak references")
    x = library.put(np.ones(5, np.float32))
    results = [sel.sort(x) for _ in range(3)]
    references = [weakref.ref(array) for array in (x, *results)]
    del x, results
    assert [reference() for reference in references] == [None] * 4


def test_only_so_many_calls_are_remembered(library, monkeypatch):
    monkeypatch.setattr(_replay, "CAPACITY", 4)
    x = library.put(np.arange(20, dtype=np.int32))
    for k in range(1, 20):
        warm(sel.kthvalue, x, k)
        assert library.get(sel.kthvalue(x, k).values) == k - 1
        assert len(_replay._recipes) <= 4
