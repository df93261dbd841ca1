"""sort(..., return_indices=True), as users call it."""

import numpy as np
import oracle
import patterns
import pytest
from strategy_cases import THREADS
from support import LIBRARIES, Check, assert_same, held_by, needs_host

import array_select as sel
from array_select._engine.overrides import override


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64", "complex64"])
@pytest.mark.parametrize("shape", [(0, 3), (70, 9), (3, 5001)], ids=str)
def test_values_and_indices(library, dtype, shape):
    if not held_by(library, [dtype]):
        pytest.skip("the library lacks this dtype")
    check = Check(library, patterns.make("special", shape, dtype))
    check.sort_with_indices()
    check.sort_with_indices(axis=0, descending=True, nan_position="first")
    check.sort_with_indices(axis=None)


def test_out_is_a_pair(library):
    x = patterns.make("some_nan", (4, 30))
    out = library.put(np.zeros((4, 60), "f4"))[:, ::2], library.put(np.zeros((4, 30), "i8"))
    found = sel.sort(library.put(x), return_indices=True, out=out)
    assert found.values is out[0] and found.indices is out[1]
    assert_same(library.get(out[0]), oracle.sort(x))
    assert_same(library.get(out[1]), oracle.argsort(x))
    with pytest.raises(ValueError, match="out must be"):
        sel.sort(library.put(x), return_indices=True, out=out[0])


@needs_host
def test_a_row_too_long_to_gather():
    with override("host_adaptive_sort", THREADS, host_gathered_bytes=0):
        Check(LIBRARIES[0], patterns.make("special", (2, 3000))).sort_with_indices()


@needs_host
@pytest.mark.parametrize("chunk_size", ["1KiB", "1MiB"], ids=["exchanged", "joined"])
def test_the_lazy_form(chunk_size):
    da, dask = pytest.importorskip("dask.array"), pytest.importorskip("dask")
    x = patterns.make("special", (2, 900))
    with dask.config.set({"array.chunk-size": chunk_size}):
        found = sel.sort(da.from_array(x, (1, 200)), descending=True, return_indices=True)
    assert_same(found.values.compute(), oracle.sort(x, descending=True))
    assert_same(found.indices.compute(), oracle.argsort(x, descending=True))
