"""Results do not depend on the floating-point mode, and the caller's mode is left as it was."""

import contextlib
import ctypes
import platform
import struct

import numpy as np
import oracle
import pytest
from strategy_cases import THREADS
from support import GPU, assert_same, needs_host

import array_select as sel
from array_select._engine.overrides import override

pytestmark = needs_host

LIBM = ctypes.CDLL("libm.so.6")
# Which word of libm's femode_t holds the control register, its bits that are mere status flags,
# and those of each mode. The register is MXCSR on x86-64, and FPCR on ARM.
WORD, STATUS_FLAGS, MODES = {
    "x86_64": (
        1,
        0x3F,
        {
            "flush to zero": 0x8000,
            "denormals are zero": 0x40,
            "both": 0x8040,
            "downward": 0x2000,
            "upward": 0x4000,
            "toward zero": 0x6000,
        },
    ),
    "aarch64": (
        0,
        0,
        {
            "flush to zero": 1 << 24,
            "flush float16 to zero": 1 << 19,
            "downward": 2 << 22,
            "upward": 1 << 22,
            "toward zero": 3 << 22,
        },
    ),
}[platform.machine()]


def read_mode():
    mode = (ctypes.c_uint32 * 2)()
    LIBM.fegetmode(mode)
    mode[WORD] &= ~STATUS_FLAGS
    return list(mode)


@pytest.fixture(params=MODES.values(), ids=MODES)
def mode(request):
    @contextlib.contextmanager
    def changed():
        default, other = read_mode(), read_mode()
        other[WORD] |= request.param
        LIBM.fesetmode((ctypes.c_uint32 * 2)(*other))
        try:
            yield
            assert read_mode() == other
        finally:
            LIBM.fesetmode((ctypes.c_uint32 * 2)(*default))

    return changed


def subnormal(units):
    return struct.unpack("<d", units.to_bytes(8, "little"))[0]


@pytest.mark.parametrize(
    "facts",
    [THREADS, pytest.param(GPU, marks=pytest.mark.sycl)],
    ids=["threads", "kernels"],
)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int64"])
def test_interpolation(library, mode, facts, dtype):
    if library.is_gpu and facts.is_cpu:
        pytest.skip("a plan for the host")
    if dtype in library.lacks or (dtype == "int64" and "float64" in library.lacks):
        pytest.skip("the device has no float64")
    rng, size = np.random.default_rng(0), np.dtype(dtype).itemsize
    # Half of the rows are subnormal, and the others need rounding.
    bits = rng.integers(0, 2 ** (8 * size - 2), (16, 6)) >> np.tile([[0], [5 * size]], (8, 1))
    x = bits.astype(f"u{size}").view(dtype)
    q, copies = [0.1, 0.5, 0.7], (100 if facts.is_cpu else 1)
    expected = np.tile(oracle.quantile(x, q, 1, "median_unbiased")[0], copies)
    array = library.put(np.tile(x, (copies, 1)))
    with override(device=facts, host_grain=16):
        with mode():
            during = sel.quantile(array, q, axis=1, method="median_unbiased")
        after = sel.quantile(array, q, axis=1, method="median_unbiased")
    assert_same(library.get(during), expected)
    assert_same(library.get(after), expected)


def test_ranks(mode):
    x, q = np.arange(101), [*range(101), subnormal(100)]
    expected = [np.percentile(x, q, method=method) for method in ("lower", "higher")]
    with mode():
        got = [sel.percentile(x, q, method=method) for method in ("lower", "higher")]
    assert_same(got, expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_subnormal_argument_is_not_zero(mode, dtype):
    x = np.array([0, 0, 1, 1, 1, 2, 3], f"u{np.dtype(dtype).itemsize}").view(dtype)
    for zero, least in ((x[0], x[2]), (0.0, float(x[2]))):
        with mode():
            places = [sel.searchsorted(x, needle) for needle in (zero, least)]
            medians = [sel.nanmedian(x, nodata=n, method="higher") for n in (zero, least)]
        assert places == [0, 2]
        assert_same(medians, x[[2, 5]])


def test_a_subnormal_nodata_in_dask_tasks(mode):
    da = pytest.importorskip("dask.array")
    x = np.uint64([0, 0, 1, 1, 1, 2, 3]).view(np.float64)
    for chunks in (3, 7):
        lazy = [
            sel.nanmedian(da.from_array(x, chunks), nodata=nodata, method="higher")
            for nodata in (0.0, subnormal(1))
        ]
        with mode():
            medians = [median.compute(scheduler="synchronous") for median in lazy]
        assert_same(medians, x[[2, 5]])


def test_an_error_leaves_the_mode_too(mode):
    with mode(), pytest.raises(ValueError, match="q must be from 0 to 1"):
        sel.quantile(np.ones(3), np.uint64([2**63 + 1]).view(np.float64))
