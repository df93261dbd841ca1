"""Native code answers a call that it knows by its raw arguments, and none that only looks so."""

import contextlib
import inspect
import itertools
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import guard_zones
import numpy as np
import patterns
import pytest
from every_call import CALLS, Arrays, parts
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import run
from support import ARRAY_FUNCTIONS, GPU, assert_same, needs_host

import array_select as sel
from array_select._devices import runtime
from array_select._engine import calls, family, overrides
from array_select._engine.overrides import override

REPLAY = runtime.replay()
with_and_without_guard_zones = pytest.mark.parametrize(
    "guards", [True, pytest.param(False, marks=pytest.mark.unguarded)], ids=["guarded", "bare"]
)


class ReachedPython(Exception):
    pass


@contextlib.contextmanager
def only_native():
    def refuse(*_):
        raise ReachedPython

    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(calls, "run", refuse)
        yield


def teach(function, *args, **options):
    for _ in range(2):
        function(*args, **options)


def test_the_calls_have_every_function():
    assert set(ARRAY_FUNCTIONS) <= set(CALLS)


@with_and_without_guard_zones
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_known_call_gives_a_first_calls_answer(library, call, guards):
    wanted = []
    for seed in (1, 2):
        calls.forget()
        wanted.append(call(Arrays(library, seed)))
    for _ in range(2):
        call(Arrays(library, 0))
    with only_native():
        results = [call(Arrays(library, seed)) for seed in (1, 2)]
    for result, first in zip(results, wanted, strict=True):
        assert type(result) is type(first)
        for got, part in zip(parts(result), parts(first), strict=True):
            assert type(got) is type(part)
            assert_same(library.get(got), library.get(part))


@needs_host
@pytest.mark.unguarded
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "bfloat16", "c16", "M8[ms]", "m8[h]"])
def test_a_known_call_gives_scalars_of_every_kind(dtype):
    if dtype == "bfloat16":
        dtype = pytest.importorskip("ml_dtypes").bfloat16
    x = np.array([0, 7, 3]).astype(dtype)
    teach(sel.max_with_index, x[::-1].copy())
    with only_native():
        value, index = sel.max_with_index(x)
    assert (type(value), value.dtype, value) == (type(x[1]), x.dtype, x[1])
    assert (type(index), index) == (np.int64, 1)


def test_out_is_returned_as_it_was_passed(library):
    a = Arrays(library, 0)
    teach(sel.top_k, a.x, 3, out=[a.values, a.indices])
    with only_native():
        values, indices = sel.top_k(a.x, 3, out=[a.values, a.indices])
    assert values is a.values and indices is a.indices


@pytest.mark.parametrize("start", [-19, -1, 0, 2, 19])
def test_an_out_that_overlaps_is_refused(library, start):
    base = library.put(np.arange(100, dtype=np.float32))
    teach(sel.sort, base[40:60], out=base[60:80])
    with only_native():
        sel.sort(base[40:60], out=base[20:40])
    with pytest.raises(ValueError, match="overlaps the input"):
        sel.sort(base[40:60], out=base[40 + start : 60 + start])


def test_an_out_between_the_inputs_elements_is_known_only_at_that_distance(library):
    base = library.put(np.arange(40, dtype=np.float32))
    teach(sel.sort, base[0:20:2], out=base[1:21:2])
    with only_native():
        sel.sort(base[4:24:2], out=base[5:25:2])
    with pytest.raises(ValueError, match="overlaps the input"):
        sel.sort(base[0:20:2], out=base[2:22:2])


@needs_host
def test_bad_values_are_still_refused():
    x = np.ones((2, 5))
    teach(sel.top_k, x, 2, lengths=np.array([1, 2]))
    teach(sel.median, x, 1, weights=x[0])
    teach(sel.take_along_axis, x[0], np.uint64([1]))
    teach(sel.nanargmax, x)
    with only_native():
        with pytest.raises(IndexError, match=f"take_along_axis: indices .* has {2**64 - 1}"):
            sel.take_along_axis(x[0], np.uint64([2**64 - 1]))
        with pytest.raises(ValueError, match="nanargmax: x has a slice"):
            sel.nanargmax(x * np.nan)
        with pytest.raises(ValueError, match="top_k: lengths must not be negative"):
            sel.top_k(x, 2, lengths=np.array([1, -2]))
        with pytest.raises(ValueError, match="median: weights"):
            sel.median(x, 1, weights=-x[0])


@pytest.mark.parametrize("forced", [None, "merge"])
def test_the_guard_zones_and_a_forced_strategy_reach_a_known_call(device, monkeypatch, forced):
    """Only the calls under one override have the planted overrun."""
    x = device.put(np.ones(12, np.float32))
    with override(forced, GPU):
        faulty = overrides.current.get()
        with monkeypatch.context() as patched:
            guard_zones.shift_results(patched, 12)
            patched.setattr(guard_zones.Blocks, "check", lambda *_: None)
            teach(sel.sort, x)
        with only_native(), pytest.raises(AssertionError, match="outside the buffer 'values'"):
            sel.sort(x)
    assert overrides.current.get() != faulty
    with only_native(), pytest.raises(ReachedPython):
        sel.sort(x)
    teach(sel.sort, x)
    with only_native():
        assert_same(device.get(sel.sort(x)), np.ones(12, np.float32))


# Values that are equal, or have equal bytes, or print alike.
LOOK_ALIKES = [
    [1, True, 1.0, "1", np.int64(1), np.True_, np.float32(1), np.uint8(1), np.timedelta64(1, "s")],
    [0, False, 0.0, -0.0, None, np.float32(-0.0), np.int32(0), 2**64, 5e-324],
    [-1, 2**64 - 1, np.int8(-1), np.uint8(255), -2, -(2**64)],
    [[0, 1], (0, 1), [1, 0], [0, True], [0, 1.0], [[0], 1], [[0, 1]], [[0], [1]], [0, None], []],
    [np.array(1), np.array(0), np.array([1]), np.array([0]), np.array([[1]]), np.array([5e-324])],
    [np.int32, np.int64, np.float32, np.dtype("i4"), np.dtype(">i4"), "int32", "int64", int],
]
TEMPLATES = [
    lambda x, value: sel.top_k(x, value),
    lambda x, value: sel.median(x, value),
    lambda x, value: sel.median(x, keepdims=value),
    lambda x, value: sel.median(x, return_indices=value, method="lower"),
    lambda x, value: sel.nanmedian(x, nodata=value),
    lambda x, value: sel.quantile(x, value),
    lambda x, value: sel.partition(x, kth=value),
    lambda x, value: sel.keep_top(x, k=1, fill=value),
    lambda x, value: sel.keep_top(x, k=value),
    lambda x, value: sel.isin(x, value),
    lambda x, value: sel.argmax(x, index_dtype=value),
]


def look_alike_arrays(library, seed):
    source = np.random.default_rng(seed).integers(-1, 3, (4, 4)).astype(np.float32)
    x = library.put(source)
    arrays = [x[:2, :2], x[1:3, 1:3], x[::2, ::2], x[:2, :2].T, x[0], x[:, 0], x[:1]]
    arrays.append(library.put(source.view(np.int32))[:2, :2])
    if library.name == "numpy":
        unaligned = np.frombuffer(b"\0" + source.tobytes(), np.float32, offset=1).reshape(4, 4)
        others = source.astype(">f4"), unaligned, np.ma.masked_less(source, 1)
        arrays += [other[:2, :2] for other in others]
        arrays += [np.int64(source[0]).view(unit) for unit in ("i8", "M8[s]", "M8[ms]")]
    return arrays


def outcome(library, template, x, value):
    try:
        result = template(x, value)
    except (TypeError, ValueError) as error:
        return repr(error)
    arrays = [np.ma.filled(library.get(part), 7) for part in parts(result)]
    return list(map(type, parts(result))), [(a.dtype, a.shape, a.tobytes()) for a in arrays]


@pytest.mark.unguarded
@pytest.mark.parametrize("template", range(len(TEMPLATES)))
@settings(max_examples=25)
@given(data=st.data())
def test_no_call_gets_the_answer_of_one_that_looks_like_it(library, template, data):
    template, arrays = TEMPLATES[template], [look_alike_arrays(library, seed) for seed in (0, 1)]
    numbers = data.draw(st.lists(st.sampled_from(range(len(arrays[0]))), min_size=1, max_size=3))
    drawn = list(itertools.product(numbers, data.draw(st.sampled_from(LOOK_ALIKES))))
    wanted = []
    for number, value in drawn:
        calls.forget()
        wanted.append(outcome(library, template, arrays[1][number], value))
    for number, value in data.draw(st.permutations(drawn)) * 2:
        outcome(library, template, arrays[0][number], value)
    assert [outcome(library, template, arrays[1][n], value) for n, value in drawn] == wanted


@needs_host
def test_arguments_that_change_between_calls_are_read_again():
    x, listed, array, k = np.arange(5.0), [0.0], np.zeros(1), np.array(1)
    for number in (0, 0, 0, 1, 1, 1, 0):
        listed[0] = array[0] = number
        k[()] = number + 1
        assert sel.quantile(x, listed) == sel.quantile(x, array) == 4 * number
        assert sel.kthvalue(x, k).values == sel.median(listed) == number
        assert sel.isin(x, listed).argmax() == sel.searchsorted(x, array) == number
    for _ in range(3):
        x.shape = (5, 1) if x.ndim == 1 else (5,)
        assert sel.sort(x).shape == x.shape


@needs_host
def test_an_array_that_is_both_the_input_and_a_number_is_not_known():
    teach(sel.top_k, one := np.array(1), one)
    with pytest.raises(ValueError, match="top_k: k"):
        sel.top_k(two := np.array(2), two)


@needs_host
def test_a_call_whose_list_changed_while_it_ran_is_not_kept(monkeypatch):
    x, q, run_call = np.arange(5.0), [0.0], calls.run

    def changing(*args):
        q[0] = 1.0
        return run_call(*args)

    sel.quantile(x, q)
    with monkeypatch.context() as patched:
        patched.setattr(calls, "run", changing)
        sel.quantile(x, q)
    assert REPLAY.known_calls() == 0


@needs_host
@pytest.mark.parametrize(("text", "known"), [("2020-01-01", 1), ("now", 0), ("Today", 0)])
def test_a_time_that_is_read_from_the_clock_is_not_kept(text, known):
    teach(sel.searchsorted, np.arange(3).astype("M8[s]"), text)
    assert REPLAY.known_calls() == known


@with_and_without_guard_zones
@pytest.mark.parametrize("name", ["median", "sort", "argmax"])
def test_new_sizes_are_answered_natively(library, monkeypatch, name, guards):
    monkeypatch.setattr(family, "PATIENCE", 2)
    source = patterns.make("random", (60, 300))
    array, function = library.put(source), getattr(sel, name)
    for n in range(3, 9):
        function(array[:n, : 30 + n], axis=1)
    with only_native():
        for rows, length in [(9, 39), (60, 300), (2, 7)] * 3:
            found = function(array[:rows, :length], axis=1)
            assert_same(library.get(found), getattr(np, name)(source[:rows, :length], axis=1))
    with pytest.raises(ValueError, match="argmax: x has shape"):
        sel.argmax(array[:3, :0], axis=1)


@pytest.mark.unguarded
def test_known_calls_keep_no_array_alive_and_leak_no_reference(library):
    a = Arrays(library, 0)
    watched = [a.x, a.y, a.lengths, a.x.dtype, sel.ValuesIndices, overrides.current.get()]

    def references():
        for _ in range(5):
            sel.top_k(a.x, 3, lengths=a.lengths), sel.sort(a.x, out=a.y), sel.median(a.x)
        library.wait()
        return list(map(sys.getrefcount, watched))

    assert references() == references()
    if library.family in ("numpy", "torch"):  # the others have no weak references
        alive = [weakref.ref(array) for array in (a.x, a.y, sel.sort(a.x, out=a.y), sel.sort(a.x))]
        del a.x, a.y, watched[:]
        assert [reference() for reference in alive] == [None] * 4


@needs_host
@pytest.mark.unguarded
def test_only_so_many_calls_are_known():
    x, sizes = np.arange(10.0), set()
    for number in range(2 * REPLAY.capacity):
        teach(sel.nanmedian, x, nodata=number)
        sizes.add(REPLAY.known_calls())
    assert max(sizes) == REPLAY.capacity
    teach(sel.median, list(range(1000)))  # which has too long a key
    calls.forget()
    teach(sel.median, list(range(1000)))
    assert REPLAY.known_calls() == 0


@needs_host
@pytest.mark.unguarded
def test_threads_may_call_while_the_known_calls_are_dropped():
    rows = np.random.default_rng(0).random((4, 3000))

    def work(row):
        for turn in range(1500):
            x = row[: 2000 + turn % 7 * 100]  # long enough to release the GIL
            assert sel.kthvalue(x, 1 + turn % 2).values == np.partition(x, turn % 2)[turn % 2]
            if turn % 200 == 0:
                calls.forget()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, rows))


@needs_host
def test_a_child_does_not_replay_a_plan_for_threads_that_it_has_lost():
    code = """
    import signal
    x = np.arange(10**6 + 1)
    for _ in range(3):
        sel.median(x)
    known = sys.modules["array_select._replay"].known_calls
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        signal.alarm(30)
        print(known(), *[sel.median(x) for _ in range(3)], known(), flush=True)
        os._exit(0)
    os.waitpid(child, 0)
    print(known())
    """
    assert run(code).split() == ["0", *["500000.0"] * 3, "1", "1"]


@pytest.mark.parametrize("function", ARRAY_FUNCTIONS.values(), ids=ARRAY_FUNCTIONS)
def test_a_public_function_is_still_a_plain_one(function):
    assert inspect.isfunction(function) and pickle.loads(pickle.dumps(function)) is function
    assert inspect.signature(function).parameters == inspect.signature(function.describe).parameters


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # in torch's own code
class TestTorch:
    """Each call looks like the known one in its type, dtype, shape and strides."""

    @pytest.fixture
    def x(self, library):
        if library.family != "torch":
            pytest.skip("only torch has these")
        x = library.put(np.float32([2, 1, 3]))
        teach(sel.sort, x)
        teach(sel.rolling_median, x, 1)
        with only_native():
            sel.sort(x)
        return x

    def test_gradients(self, x):
        import torch
        from torch.autograd import forward_ad

        x.requires_grad_()
        with torch.no_grad():
            teach(sel.sort, x)
        assert sel.sort(x).requires_grad
        with forward_ad.dual_level():
            dual = forward_ad.make_dual(x.detach(), x.detach() * 2)
            assert forward_ad.unpack_dual(sel.sort(dual)).tangent.tolist() == [2, 4, 6]

    def test_pending_signs(self, x):
        import torch

        assert sel.sort(torch._neg_view(x)).tolist() == [-3, -2, -1]
        z = torch.complex(x * 0, x)
        teach(sel.sort, z)
        assert sel.sort(z.conj()).imag.tolist() == [-3, -2, -1]

    @pytest.mark.parametrize("size", [0, 8])
    def test_a_shrunk_storage(self, x, size):
        shrunk = x.clone()
        shrunk.untyped_storage().resize_(size)
        with pytest.raises(TypeError, match="without memory"):
            sel.sort(shrunk)

    def test_tracers_and_transforms(self, x):
        import torch
        from torch.fx.experimental.proxy_tensor import make_fx

        assert make_fx(lambda t: sel.sort(t))(x)(-x).tolist() == [-3, -2, -1]
        assert torch.vmap(sel.sort)(torch.stack([x, -x])).tolist() == [[1, 2, 3], [-3, -2, -1]]
        with pytest.raises(TypeError, match="is being traced"):
            make_fx(lambda t: sel.rolling_median(t, 1))(x)

    def test_a_default_device(self, x):
        import torch

        negated = torch._neg_view(x)
        with torch.device("meta"):
            with only_native():
                result = sel.sort(x)
            assert (result.device, result.tolist()) == (x.device, [1, 2, 3])
            assert sel.sort(negated).tolist() == [-3, -2, -1]

    def test_compile(self, x):
        import torch

        whole = torch.compile(lambda t: sel.sort(t) + 1, fullgraph=True, backend="eager")
        broken = torch.compile(lambda t: sel.rolling_median(t, 1) + 1, backend="eager")
        assert whole(-x).tolist() == [-2, -1, 0]
        assert broken(-x).tolist() == [-1, 0, -2]

    def test_out_gets_a_new_version(self, x):
        out = x.clone()
        teach(sel.sort, x, out=out)
        version = out._version
        with only_native():
            sel.sort(x, out=out)
        assert out._version > version
