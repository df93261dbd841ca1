"""An array that another thread keeps overwriting."""

import contextlib
import itertools
import threading

import numpy as np
import patterns


def fillings(shape, dtype):
    """Contents that agree in no count: of digits, ties, zeros, missing elements or small keys."""
    dtype = np.dtype(dtype)
    plain = "int64" if dtype.kind == "M" else dtype
    found = [patterns.make(name, shape, plain) for name in ("random", "special", "sorted")]
    ends = np.unique(patterns.special_values(np.dtype(plain)))[[0, -1]]
    found += [np.full(shape, value, plain) for value in (*ends, -0.0)]
    return [found[i].view(dtype) for i in (0, 3, 1, 4, 0, 5, 2, 4, 3)]


@contextlib.contextmanager
def being_overwritten(library, shape, dtype, contents=None):
    contents = [library.put(x) for x in contents or fillings(shape, dtype)]
    array, done = library.put(library.get(contents[0])), threading.Event()
    library.wait()

    def overwrite():
        if library.is_gpu:
            import torch

            torch.cuda.set_stream(torch.cuda.Stream())
        for content in itertools.takewhile(lambda _: not done.is_set(), itertools.cycle(contents)):
            array[...] = content

    writer = threading.Thread(target=overwrite)
    writer.start()
    try:
        yield array
    finally:
        done.set()
        writer.join()
        library.wait()


def assert_in_range(library, indices, length):
    indices = library.get(indices)
    assert indices.min() >= 0
    assert indices.max() < length
