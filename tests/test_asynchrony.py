"""Calls that return before their work is done."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import libraries
import numpy as np
import oracle
import patterns
import pytest
from support import GPU, LIBRARIES, assert_same

import array_select as sel
from array_select._overrides import override

pytestmark = pytest.mark.unguarded
X = patterns.make("random", (50, 2000))
CUDA = {library.family: library for library in LIBRARIES if library.name in ("torch:cuda", "cupy")}


@pytest.fixture(params=["in order", "out of order"])
def queue(request, usm):
    import dpctl

    queue = dpctl.SyclQueue(
        usm.put(X[0]).sycl_device, property="in_order" if request.param == "in order" else "default"
    )
    yield queue
    queue.wait()


@pytest.mark.parametrize("facts", [None, GPU], ids=["native", "gpu-shaped"])
def test_a_long_chain_with_dpctl_and_no_waits(queue, facts):
    dpt = libraries.dpctl_tensor()

    def chain(module, xp, x):
        for step in range(20):
            x = module.sort(-x, axis=step % 2)
            small = module.sort(x[:2, :50])  # little enough to run at once, if nothing is pending
            x = xp.roll(x, 7 * step) + small[1, 3]
        return x

    with override(device=facts):
        assert_same(
            dpt.asnumpy(chain(sel, dpt, dpt.asarray(X, sycl_queue=queue))), chain(np, np, X)
        )


def test_an_input_may_be_dropped_or_overwritten_at_once(queue):
    dpt, results = libraries.dpctl_tensor(), []
    for step in range(20):
        x = dpt.asarray(X, sycl_queue=queue)
        results.append(sel.argsort(x))
        if step % 2:
            x[...] = 0
        del x
        gc.collect(0)
        dpt.ones(X.shape, dtype="f4", sycl_queue=queue)  # takes the memory, if it was freed
    for result in results:
        assert_same(dpt.asnumpy(result), np.argsort(X, kind="stable"))


def test_a_call_returns_before_its_work_is_done(queue):
    import dpctl.utils

    if threading.active_count() > 1 and queue.sycl_device.is_cpu:
        pytest.skip("with other threads about, calls on a CPU queue wait")
    x = libraries.dpctl_tensor().asarray(patterns.make("random", (2**23,)), sycl_queue=queue)
    manager = dpctl.utils.SequentialOrderManager[queue]
    manager.wait()
    sel.argsort(x)
    assert manager.num_submitted_events > 0


def test_eight_threads(library):
    def work(seed):
        x = patterns.make("some_nan", (3, 40_000), seed=seed)
        array, expected = library.put(x), oracle.argsort(x)
        for _ in range(10):
            assert_same(library.get(sel.argsort(array)), expected)
            assert_same(library.get(sel.kthvalue(array, 9000).indices), expected[:, 8999])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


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
def test_cupy_side_stream():
    import cupy

    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(X)
        for _ in range(20):
            x = sel.sort(-x)
        assert_same(x.get(), np.sort(X))
