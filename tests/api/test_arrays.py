"""Arrays as people hold them."""

import numpy as np
import oracle
import patterns
import pytest
from support import LIBRARIES, assert_same, needs_host

import array_select as sel

X = patterns.make("special", (6, 50))
TORCH = [library for library in LIBRARIES if library.family == "torch"]
CALLS = [
    lambda x: sel.sort(x, axis=0),
    lambda x: sel.argsort(x, axis=None),
    lambda x: sel.top_k(x, 3).values,
    lambda x: sel.nanmedian(x, 1),
    lambda x: sel.nanquantile(x, [0.3], 0, method="lower"),
    lambda x: sel.argmax(x, axis=1),
    lambda x: sel.unique_values(x),
    lambda x: sel.isin(x, x[0]),
    lambda x: sel.partition(x, 4),
]


def field_of_records(x, _):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


def mapped(x, folder):
    np.save(folder / "x.npy", x)
    return np.load(folder / "x.npy", mmap_mode="r")


FORMS = {
    "big-endian": lambda x, _: x.astype(x.dtype.newbyteorder(">")),
    "unaligned": lambda x, _: np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(
        x.shape
    ),
    "field": field_of_records,
    "fortran": lambda x, _: np.asfortranarray(x),
    "memory map": mapped,
}


@needs_host
@pytest.mark.parametrize("dtype", ["float32", "int16", "float64"])
@pytest.mark.parametrize("form", FORMS)
def test_numpy_forms(form, dtype, tmp_path):
    x = patterns.make("special", X.shape, dtype)
    held = FORMS[form](x, tmp_path)
    for call in CALLS:
        assert type(call(held)) is np.ndarray
        assert_same(call(held), call(x))
    assert_same(held.astype(dtype), x)


@needs_host
@pytest.mark.parametrize("form", ["big-endian", "field"])
def test_out_in_such_forms(form):
    out = FORMS[form](np.zeros_like(X), None)
    assert sel.sort(X, out=out) is out
    assert_same(out.astype(X.dtype), oracle.sort(X))
    with pytest.raises(ValueError, match="overlaps the input"):
        sel.sort(out, out=out)


@needs_host
def test_copies_count_in_explain():
    assert sel.explain(sel.argmax, X).workspace_bytes == 0
    assert sel.explain(sel.argmax, X.astype(">f4")).workspace_bytes == X.nbytes


@needs_host
def test_broadcast_and_overlapping_views():
    for view in (
        np.broadcast_to(X[0], X.shape),
        np.broadcast_to(X[:, :1], X.shape),
        np.lib.stride_tricks.sliding_window_view(X[0], 9),
    ):
        for call in CALLS:
            assert_same(call(view), call(view.copy()))


@needs_host
def test_lists_series_and_scalars():
    pandas = pytest.importorskip("pandas")
    assert_same(sel.sort([3, 1, 2]), np.array([1, 2, 3]))
    assert_same(
        sel.argsort(pandas.Series([2.0, None, 1.0], index=list("abc"))), np.array([2, 0, 1])
    )
    assert type(sel.median([1, 2])) is np.float64
    assert type(sel.argmax(np.float32(3))) is np.int64
    assert type(sel.sort(np.array(3))) is np.ndarray and sel.sort(np.array(3)).shape == ()
    with pytest.raises(TypeError, match="sort: x is no array"):
        sel.sort([[1], [1, 2]])


def test_results_stay_in_the_input_s_library(library):
    x = library.put(X)
    for call in CALLS:
        assert type(call(x)) is type(x)
        assert call(x).device == x.device
    assert_same(library.get(x), X)


@pytest.mark.parametrize("usm_type", ["device", "shared", "host"])
def test_usm_type_and_queue_are_kept(usm, usm_type):
    import dpctl
    import libraries

    from array_select._devices.sycl import ExecutionPlacementError

    dpt, other = libraries.dpctl_tensor(), usm.put(X)
    queue = dpctl.SyclQueue(other.sycl_device)
    x = dpt.asarray(X, usm_type=usm_type, sycl_queue=queue)
    result = sel.sort(x)
    assert (result.usm_type, result.sycl_queue) == (usm_type, queue)
    assert_same(usm.get(result), oracle.sort(X))
    for call in (lambda: sel.sort(x, out=other), lambda: sel.isin(x, other)):
        with pytest.raises(ExecutionPlacementError):
            call()
    with pytest.raises(TypeError, match="x2 must be"):
        sel.isin(x, X)


def test_a_dpctl_tensor_program_can_switch(usm):
    import libraries

    x = np.random.default_rng(0).permutation(60).reshape(5, 12).astype(np.float32)
    dpt, array = libraries.dpctl_tensor(), usm.put(x)
    for program in (
        lambda m: m.sort(array, axis=0, descending=True, stable=True, kind="radixsort"),
        lambda m: m.argsort(array, kind="mergesort"),
        lambda m: m.top_k(array, 3, axis=-1, mode="smallest").indices,
        lambda m: m.argmax(array, axis=1, keepdims=True),
        lambda m: m.searchsorted(array[0], array, side="right", sorter=m.argsort(array[0])),
    ):
        assert_same(usm.get(program(sel)), usm.get(program(dpt)))


@pytest.mark.parametrize("library", TORCH, ids=str)
def test_torch_gradients_and_pending_signs(library):
    import torch

    x = library.put(np.float32([2, 3, 1])).requires_grad_()
    assert sel.argsort(x).tolist() == [2, 0, 1]
    with torch.no_grad():
        assert sel.median(x) == 2
    z = library.put(np.complex64([1 + 1j, 1 + 2j])).conj()
    assert sel.argsort(z).tolist() == sel.argsort(z.imag).tolist() == [1, 0]
    with pytest.raises(TypeError, match=r"meta.*cpu\(\)"):
        sel.sort(torch.empty(3, device="meta"))
    with pytest.raises(TypeError, match="sparse"):
        sel.sort(x.detach().to_sparse())
