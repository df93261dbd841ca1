"""Calls return before their work is done, and that work keeps its place in the order."""

import gc
import importlib
import threading
import time
import weakref
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import gate
import libraries
import numpy as np
import oracle
import patterns
import pytest
from gate import Gate, copy_after, on_queue
from support import LIBRARIES, assert_same

import array_select as sel

pytestmark = pytest.mark.unguarded
queue, x = gate.queue, gate.x  # fixtures
X = patterns.make("random", (50, 2000))
CUDA = {library.family: library for library in LIBRARIES if library.name in ("torch:cuda", "cupy")}


def order_manager(queue):
    import dpctl.utils

    return dpctl.utils.SequentialOrderManager[queue]


def fill_behind(shut, target, source):
    """As one of dpctl's own operations would, if it took very long."""
    manager = order_manager(shut.queue)
    event = copy_after([shut.event], target, source)
    manager.add_event_pair(event, event)


def in_family(usm, array):
    return importlib.import_module("dpnp").asarray(array) if usm.family == "dpnp" else array


def unwrapped(array):
    return array.get_array() if hasattr(array, "get_array") else array


def download(array):
    return libraries.dpctl_tensor().asnumpy(unwrapped(array))


def sort_into(x, step):
    out = x.__array_namespace__().empty_like(x)
    sel.sort(x, out=out[:, ::step])
    return out


Q = np.linspace(0, 1, 11).tolist()  # more than one launch takes
# name: our call, and NumPy's. Those from "strided out" on have several steps.
CALLS = {
    "sort": (sel.sort, np.sort),
    "argmax": (lambda x: sel.argmax(x, axis=1), lambda x: x.argmax(1)),
    "top_k": (lambda x: sel.top_k(x, 9).values, lambda x: -np.sort(-x)[:, :9]),
    "out": (lambda x: sort_into(x, 1), np.sort),
    "strided out": (lambda x: sort_into(x, -1), lambda x: -np.sort(-x)),
    "quantile": (
        lambda x: sel.quantile(x, Q, axis=1, method="lower"),
        lambda x: np.quantile(x, Q, axis=1, method="lower"),
    ),
    "weights": (
        lambda x: sel.median(x, 1, weights=sel.isin(x[0], x[0])),
        lambda x: np.median(x, 1),
    ),
    "groups": (
        lambda x: sel.group_median(x, sel.lexsort([x[0]]), 1, groups=x.shape[1])[0],
        lambda x: x[0, x[0].argsort(kind="stable").argsort()],
    ),
    "clipping": (
        lambda x: sel.sigma_clipped_stats(x, 1, sigma=99).median,
        lambda x: np.median(x, 1),
    ),
    "partition": (lambda x: sel.partition(x, 700)[:, 700], lambda x: np.sort(x)[:, 700]),
    "isin": (lambda x: sel.isin(x, x[0]), lambda x: np.isin(x, x[0])),
    "isin a list": (lambda x: sel.isin(x, list(X[0])), lambda x: np.isin(x, X[0])),
    "take_along_axis": (lambda x: sel.take_along_axis(x, sel.argsort(x)), np.sort),
    "searchsorted in rows": (
        lambda x: sel.searchsorted(sel.sort(x), x[:, :1]),
        lambda x: (x < x[:, :1]).sum(1, keepdims=True),
    ),
    "searchsorted": (
        lambda x: sel.searchsorted(sel.sort(x[0]), 0.5),
        lambda x: (x[0] < 0.5).sum(),
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_follows_pending_work_and_does_not_wait_for_it(usm, queue, x, name):
    call, reference = CALLS[name]
    for data in (x, -x, 2 * x):  # a first call and repeated ones take different ways
        source, array = on_queue(queue, data), on_queue(queue, np.zeros_like(x))
        with Gate(queue) as shut:
            fill_behind(shut, array, source)
            result = call(in_family(usm, array))
        assert_same(download(result), reference(data))


@pytest.mark.parametrize("name", ["sort", "strided out"])
def test_later_work_follows_a_call(usm, queue, x, name):
    call, reference = CALLS[name]
    for data in (x, -x, 2 * x):
        source, array, copy = (on_queue(queue, a) for a in (data, 0 * x, 0 * x))
        with Gate(queue) as shut:
            fill_behind(shut, array, source)
            earlier = order_manager(queue).num_submitted_events
            result = call(in_family(usm, array))
            # Without the earlier events, which would delay the copy just as well.
            copy_after(order_manager(queue).submitted_events[earlier:], copy, unwrapped(result))
        assert_same(download(copy), reference(data))


def test_a_call_takes_its_turn_on_an_in_order_queue(usm, x):
    """Also behind work that dpctl's order manager has not been told of."""
    import dpctl

    queue = dpctl.SyclQueue(usm.put(x).sycl_device, property="in_order")
    source, array = on_queue(queue, x), on_queue(queue, 0 * x)
    with Gate(queue):
        copy_after([], array, source)
        result = sel.sort(in_family(usm, array))
    assert_same(download(result), np.sort(x))


def test_explain_does_not_wait(usm, queue):
    array = in_family(usm, on_queue(queue, X))
    with Gate(queue):
        assert sel.explain(sel.argsort, array).steps[0][0] == "sort"


def test_an_idle_thread_makes_no_call_wait(usm, queue, x):
    """Every notebook has such threads."""
    source, array = on_queue(queue, x), on_queue(queue, 0 * x)
    with Gate(queue) as shut:
        thread = threading.Thread(target=shut.opened.wait)
        thread.start()
        fill_behind(shut, array, source)
        result = sel.sort(in_family(usm, array))
    thread.join()
    assert_same(download(result), np.sort(x))


def test_a_long_chain_with_dpctl(queue, x):
    dpt = libraries.dpctl_tensor()

    def chain(module, xp, x):
        for step in range(6):
            x = module.sort(-x, axis=step % 2)
            x = xp.roll(x, 7 * step) + module.sort(x[:2, :50])[1, 3]
        return x

    source, array = on_queue(queue, x), on_queue(queue, 0 * x)
    with Gate(queue) as shut:
        fill_behind(shut, array, source)
        result = chain(sel, dpt, array)
    assert_same(download(result), chain(np, np, x))


def test_an_input_may_be_overwritten_at_once(queue, x):
    source, array, zeros = (on_queue(queue, a) for a in (x, 0 * x, 0 * x))
    with Gate(queue) as shut:
        fill_behind(shut, array, source)
        result = sel.argsort(array)
        array[...] = zeros
    assert_same(download(result), np.argsort(x, kind="stable"))


def test_an_input_may_be_dropped_at_once(queue, x):
    dpt, source, array = libraries.dpctl_tensor(), on_queue(queue, x), on_queue(queue, x)
    address = array._pointer
    with Gate(queue) as shut:
        order_manager(queue).add_event_pair(shut.event, shut.event)
        result = sel.argsort(array)
        del array
        gc.collect(0)
        fresh = [dpt.empty_like(source) for _ in range(20)]
        assert address not in [other._pointer for other in fresh]
    assert_same(download(result), np.argsort(x, kind="stable"))


def test_a_small_workspace_lasts_until_the_call_is_done(queue, monkeypatch):
    """On a CPU queue it is NumPy's memory."""
    if not queue.sycl_device.is_cpu:
        pytest.skip("a GPU's workspace is USM")
    data, made, empty = X[0], [], np.empty

    def watched(*args):
        made.append(weakref.ref(array := empty(*args)))
        return array

    source, array = on_queue(queue, data), on_queue(queue, 0 * data)
    with Gate(queue) as shut, monkeypatch.context() as patched:
        fill_behind(shut, array, source)
        patched.setattr(np, "empty", watched)
        result = sel.median(array)
        assert [reference() is None for reference in made] == [False]
    assert download(result) == np.median(data)
    deadline = time.monotonic() + 10
    while made[0]() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert made[0]() is None


@pytest.mark.parametrize("then", [lambda a: a, lambda a: -a], ids=["ours", "then dpctl's"])
def test_threads_that_wait_for_one_queue_both_get_the_result(queue, then):
    """DPC++'s wait takes the queue's list of host tasks with it, and the next wait finds none."""
    import dpctl

    x = patterns.make("random", (2**21,))
    array = on_queue(queue, x)
    download(then(sel.argsort(array[:9])))  # compiles
    with ThreadPoolExecutor(2) as pool, Gate(dpctl.SyclQueue(queue.sycl_device)):
        result = then(sel.argsort(array))  # as a host task, it has to stand in line
        reads = [pool.submit(download, result) for _ in range(2)]
        wait(reads, 0.2, FIRST_COMPLETED)  # for a read that comes too early to finish
    for read in reads:
        assert_same(read.result(), then(np.argsort(x, kind="stable")))


@pytest.mark.parametrize("shares_queue", [False, True])
def test_eight_threads(library, shares_queue):
    """With dpctl, each has its own queue, or all share an in-order one."""
    data = [patterns.make("some_nan", (3, 40_000), seed=seed) for seed in range(8)]
    arrays = [library.put(x) for x in data]
    if hasattr(arrays[0], "sycl_queue"):
        import dpctl

        shared = dpctl.SyclQueue(arrays[0].sycl_device, property="in_order")
        queues = [shared if shares_queue else dpctl.SyclQueue(shared.sycl_device) for _ in arrays]
        arrays = [array.to_device(queue) for array, queue in zip(arrays, queues, strict=True)]

    def work(x, array):
        expected = oracle.argsort(x)
        for _ in range(10):
            assert_same(library.get(sel.argsort(array)), expected)
            assert_same(library.get(sel.kthvalue(array, 9000).indices), expected[:, 8999])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, data, arrays))


@pytest.mark.skipif("torch" not in CUDA, reason="no torch on CUDA")
def test_torch_side_stream_and_graph():
    import torch

    x, stream, graph = (
        CUDA["torch"].put(np.zeros((4, 100_000), np.float32)),
        torch.cuda.Stream(),
        torch.cuda.CUDAGraph(),
    )
    data = patterns.make("random", (4, 100_000))
    source = CUDA["torch"].put(data)

    def calls():
        return (
            sel.top_k(x, 50).indices,
            sel.median(x, 1),
            sel.argsort(x),
            sel.searchsorted(sel.sort(x[0]), 0.5),
        )

    def check(results, data):
        expected = (
            oracle.top_k(data, 50)[1],
            np.median(data, 1),
            oracle.argsort(data),
            (data[0] < 0.5).sum(),
        )
        for got, wanted in zip(results, expected, strict=True):
            assert_same(CUDA["torch"].get(got), wanted)

    calls(), calls()  # which native code then knows, from another stream
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**8)  # on any other stream, our kernels would see zeros
        x.copy_(source)
        results = calls()
    stream.synchronize()
    check(results, data)

    with torch.cuda.graph(graph):
        results = calls()
    x.neg_()
    graph.replay()
    check(results, -data)


@pytest.mark.skipif("cupy" not in CUDA, reason="no CuPy")
def test_a_cupy_graph_keeps_its_memory_until_it_is_gone():
    """That is the workspace, and a result that the caller drops."""
    import cupy

    data, pool = patterns.make("random", (2**22,)), cupy.get_default_memory_pool()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.asarray(data)
        gc.collect()  # or else an earlier test's arrays may be freed during this one
        pool.free_all_blocks()
        before = pool.used_bytes()
        stream.begin_capture()
        ordered, indices = sel.sort(x), sel.top_k(x, 2**20).indices
        graph = stream.end_capture()
        others = [cupy.full(2**20, 7, cupy.float32) for _ in range(32)]
        graph.launch(stream)
        assert all(bool((other == 7).all()) for other in others)
        assert_same(ordered.get(), np.sort(data))
        assert_same(indices.get(), oracle.top_k(data, 2**20)[1])

        del graph, ordered, indices, others
        stream.synchronize()
        deadline = time.monotonic() + 10  # the driver lets go on a thread of its own
        while pool.used_bytes() > before and time.monotonic() < deadline:
            time.sleep(0.01)
        assert pool.used_bytes() == before


@pytest.mark.skipif("cupy" not in CUDA, reason="no CuPy")
def test_cupy_side_stream():
    import cupy

    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(X)
        for _ in range(20):
            x = sel.sort(-x)
        assert_same(x.get(), np.sort(X))
