import gate
import libraries
import numpy as np
import oracle
import patterns
import pytest
from gate import Gate, copy_after, on_queue
from support import GPU, assert_same

from array_select import lowlevel
from array_select._engine.overrides import override

queue, x = gate.queue, gate.x  # fixtures
X = patterns.make("special", (3, 5, 40))


def wait(events):
    keep_alive, computed = events
    computed.wait()
    keep_alive.wait()


def is_complete(event):
    import dpctl

    return event.execution_status == dpctl.event_status_type.complete


@pytest.mark.parametrize("facts", [None, GPU], ids=["native", "gpu-shaped"])
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_results(usm, dims, facts):
    src, rows = usm.put(X), X.reshape(*X.shape[: 3 - dims], -1)
    queue = src.sycl_queue
    with override(device=facts):
        for name, dtype in (("sort", "float32"), ("argsort", "int32"), ("argsort", "int64")):
            for direction in ("ascending", "descending"):
                dst = usm.put(np.zeros(X.shape, dtype))
                wait(getattr(lowlevel, f"{name}_{direction}")(src, dims, dst, queue))
                expected = getattr(oracle, name)(rows, descending=direction == "descending")
                assert_same(usm.get(dst), expected.astype(dtype).reshape(X.shape))

        values, indices = (
            usm.put(np.zeros(rows.shape[:-1], dtype)) for dtype in ("float32", "int32")
        )
        for events, expected in (
            (
                lambda: lowlevel.kthvalue(src, dims, 7, values, indices, queue),
                oracle.kthvalue(rows, 7),
            ),
            (
                lambda: lowlevel.nanmedian(src, dims, values, indices, queue),
                oracle.quantile(rows, 0.5, -1, "lower", True),
            ),
        ):
            wait(events())
            assert_same(usm.get(values), expected[0])
            assert_same(usm.get(indices), expected[1].astype(np.int32))


def nanmedian(src, values, depends):
    indices = libraries.dpctl_tensor().empty(values.shape, dtype="i8", sycl_queue=src.sycl_queue)
    return lowlevel.nanmedian(src, 1, values, indices, src.sycl_queue, depends)


def kthvalue(src, values, depends):
    indices = libraries.dpctl_tensor().empty(values.shape, dtype="i8", sycl_queue=src.sycl_queue)
    return lowlevel.kthvalue(src, 1, 7, values, indices, src.sycl_queue, depends)


def sort(src, dst, depends):
    return lowlevel.sort_descending(src, 1, dst, src.sycl_queue, depends)


def argsort(src, dst, depends):
    return lowlevel.argsort_ascending(src, 1, dst, src.sycl_queue, depends=depends)


def as_complex(x):
    """Its sort takes several launches."""
    return x + 1j * x[::-1]


# name: a call that writes to one destination, its input, and what it must write
ORDERED = {
    "sort": (sort, np.asarray, lambda x: oracle.sort(x, descending=True)),
    "complex sort": (sort, as_complex, lambda x: oracle.sort(x, descending=True)),
    "argsort": (argsort, np.asarray, oracle.argsort),
    "kthvalue": (kthvalue, np.asarray, lambda x: oracle.kthvalue(x, 7)[0]),
    "nanmedian": (nanmedian, np.asarray, lambda x: oracle.quantile(x, 0.5, -1, "lower")[0]),
}


@pytest.mark.unguarded
@pytest.mark.parametrize("name", ORDERED)
def test_work_follows_depends_and_ends_with_its_event_and_no_call_waits(queue, x, name):
    call, prepare, reference = ORDERED[name]
    for data in (prepare(x), prepare(-x)):
        expected = reference(data)
        source, src, dst, copy = (
            on_queue(queue, a) for a in (data, 0 * data, 0 * expected, 0 * expected)
        )
        with Gate(queue) as shut:
            events = call(src, dst, [copy_after([shut.event], src, source)])
            assert not any(map(is_complete, events))
            copy_after([events[1]], copy, dst)
        assert_same(libraries.dpctl_tensor().asnumpy(copy), expected)


@pytest.mark.unguarded
def test_the_order_manager_is_neither_asked_nor_told(usm):
    import dpctl
    import dpctl.utils

    queue = dpctl.SyclQueue(usm.put(X).sycl_device)
    manager, src, dst = (
        dpctl.utils.SequentialOrderManager[queue],
        *(on_queue(queue, X) for _ in "12"),
    )
    with Gate(queue) as shut:
        manager.add_event_pair(shut.event, shut.event)
        sort(src, dst, [])[1].wait()
        assert manager.num_submitted_events == 1
    assert_same(libraries.dpctl_tensor().asnumpy(dst), oracle.sort(X, descending=True))


@pytest.mark.parametrize("facts", [None, GPU], ids=["native", "gpu-shaped"])
@pytest.mark.parametrize("name", ORDERED)
def test_nothing_is_written_beside_a_destination(usm, name, facts):
    call, prepare, reference = ORDERED[name]
    data = prepare(patterns.make("random", (3, 4099)))
    expected = reference(data)
    zones = np.full(expected.size + 2 * 64, 77, expected.dtype)
    block = usm.put(zones)
    with override(device=facts):
        dst = block.__array_namespace__().reshape(block[64:-64], expected.shape)
        wait(call(usm.put(data), dst, []))
    zones[64:-64] = expected.ravel()
    assert_same(usm.get(block), zones)


def test_empty_input_returns_finished_events(usm):
    src, values, indices = (
        usm.put(np.zeros((2, 0), "f4")),
        usm.put(np.zeros(2, "f4")),
        usm.put(np.zeros(2, "i8")),
    )
    queue = src.sycl_queue
    for events in (
        lowlevel.sort_ascending(src, 1, usm.put(np.zeros((2, 0), "f4")), queue),
        lowlevel.kthvalue(src, 1, 1, values, indices, queue),
        lowlevel.nanmedian(src, 1, values, indices, queue),
    ):
        assert list(map(is_complete, events)) == [True, True]


def test_errors(usm):
    import dpctl

    src, dst, frozen = usm.put(X), usm.put(X), usm.put(X)
    frozen.flags.writable = False
    queue, other = src.sycl_queue, dpctl.SyclQueue(src.sycl_device)
    for arguments, words in (
        ((src, 1, usm.put(X[0]), queue), "dst must have shape"),
        ((src, 1, usm.put(X[:2]), queue), "dst must have shape"),
        ((src, 1, usm.put(np.zeros(X.shape, "i4")), queue), "dst must have dtype"),
        ((src, 0, dst, queue), "trailing_dims_to_sort must be from 1 to 3, but is 0"),
        ((src, 4, dst, queue), "trailing_dims_to_sort"),
        ((src[::-1], 1, dst, queue), "src must be C-contiguous"),
        ((src, 1, dst[::-1], queue), "dst must be C-contiguous"),
        ((src, 1, frozen, queue), "dst is read-only"),
        ((src, 1, src, queue), "dst overlaps"),
        ((src, 1, dst, other), "src is on"),
        ((src, 1, libraries.dpctl_tensor().asarray(X, sycl_queue=other), queue), "dst is on"),
    ):
        with pytest.raises(ValueError, match=f"sort_ascending: {words}"):
            lowlevel.sort_ascending(*arguments)
    with pytest.raises(ValueError, match="dst must have dtype"):
        lowlevel.argsort_ascending(src, 1, dst, queue)
    values, indices = usm.put(X[..., 0]), usm.put(np.zeros((3, 5), "i8"))
    with pytest.raises(ValueError, match="k must be from 1"):
        lowlevel.kthvalue(src, 1, 41, values, indices, queue)
    with pytest.raises(ValueError, match="values must have shape"):
        lowlevel.nanmedian(src, 2, values, indices, queue)
    for arguments in (
        (X, 1, dst, queue),
        (src, 1, None, queue),
        (src, 1, dst, None),
        (src, 1, dst, queue, [1]),
    ):
        with pytest.raises(TypeError, match="sort_ascending"):
            lowlevel.sort_ascending(*arguments)
