import libraries
import numpy as np
import oracle
import patterns
import pytest
from support import GPU, assert_same

from array_select import lowlevel
from array_select._overrides import override

X = patterns.make("special", (3, 5, 40))


def wait(events):
    keep_alive, computed = events
    computed.wait()
    keep_alive.wait()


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


def test_depends_orders_the_work(usm):
    x = patterns.make("random", (500_000,))
    src, middle, dst = (usm.put(a) for a in (x, np.zeros_like(x), np.zeros_like(x)))
    _, first = lowlevel.sort_descending(src, 1, middle, src.sycl_queue)
    wait(lowlevel.sort_ascending(middle, 1, dst, src.sycl_queue, depends=[first]))
    assert_same(usm.get(dst), np.sort(x))


def test_empty_input_returns_finished_events(usm):
    import dpctl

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
        assert [event.execution_status for event in events] == [
            dpctl.event_status_type.complete
        ] * 2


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
