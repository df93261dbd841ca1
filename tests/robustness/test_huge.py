"""More than 2**31 and 2**32 elements: bytes on the CPU, float32 on CUDA. It needs 16 GB, or 70."""

import numpy as np
import pytest

import array_select as sel

pytestmark = [pytest.mark.huge, pytest.mark.unguarded]


def filled(device, size, value):
    if device.name == "numpy":
        return np.full(size, value, np.uint8)
    if device.name != "torch:cuda":
        pytest.skip("too large for most SYCL GPUs")
    import torch

    torch.cuda.empty_cache()
    return torch.full((size,), float(value), device="cuda")


@pytest.mark.parametrize("size", [2**31 + 11, 2**32 + 11])
def test_one_row(device, size):
    x = filled(device, size, 7)
    x[::2] = 5
    x[size - 3], x[size - 2], x[3] = 9, 1, 8  # in place of a 5, a 7 and a 7
    fives = (size + 1) // 2 - 1

    assert (int(sel.argmax(x)), int(sel.argmin(x))) == (size - 3, size - 2)
    assert [part.tolist() for part in sel.top_k(x, 4)] == [[9, 8, 7, 7], [size - 3, 3, 1, 5]]
    assert [int(part) for part in sel.kthvalue(x, 1 + fives)] == [5, size - 1]
    assert [int(part) for part in sel.kthvalue(x, size - 2)] == [7, size - 4]
    assert sel.nanquantile(x, [0, 0.25, 0.5], nodata=5).tolist() == [1, 7, 7]
    if device.is_gpu and size > 2**32:
        with pytest.raises(ValueError, match=r"2\*\*32"):
            sel.sort(x)
    else:
        assert sel.sort(x)[[0, 1, fives, fives + 1, -3, -2, -1]].tolist() == [1, 5, 5, 7, 7, 8, 9]


@pytest.mark.parametrize(
    ("rows", "length"), [(2**27 + 1, 17), (2**22 + 1, 1024), (2**15 + 1, 2**17)]
)
def test_many_rows(device, rows, length):
    x = filled(device, rows * length, 7).reshape(rows, length)
    x[-1, 1:], x[-1, 2] = 3, 1
    for array, axis in ((x, 1), (x.T, 0)):
        medians = sel.median(array, axis, method="lower")
        assert int(medians[-1]) == 3 and bool((medians[:-1] == 7).all())
        assert sel.argmin(array, axis=axis)[-2:].tolist() == [0, 2]
    assert sel.top_k(x, 2, mode="smallest", index_dtype="int32").indices[-2:].tolist() == [
        [0, 1],
        [2, 1],
    ]
    assert sel.sort(x)[-2:, [0, 1, -1]].tolist() == [[7, 7, 7], [1, 3, 7]]


def test_moving_windows(device):
    """On a constant, only a run of more than half a window shows."""
    x = filled(device, 2**32 + 2**16, 7)
    x[-2000:] = 3
    for window in (5, 101, 3001):
        medians = sel.rolling_median(x, window, min_count=1, method="lower")
        assert int((medians[2**31 :] == 3).sum()) == 2000 - window // 2
        del medians
    for size in (3, 4):
        medians = sel.median_filter(x.reshape(-1, 256), size)
        assert medians[[0, -12, -1], 0].tolist() == [7, 7, 3]
        del medians


def test_sampling(device):
    size = 2**31 + 2**16
    x = device.put(np.zeros(size, np.float16))
    sel.keep_top(x, k=size - 8, p=1 - 2**-28, fill=1, out=x)
    assert x[-18:].tolist() == [0] * 2 + [1] * 16
    indices = sel.top_k(x, 2, lengths=device.put(np.array(size - 15))).indices
    assert indices.tolist() == [size - 16, 0]
