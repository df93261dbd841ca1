"""What the tests run on, and comparisons of our results with the oracle's."""

import os

import libraries
import ml_dtypes  # noqa: F401  (teaches NumPy the name "bfloat16")
import numpy as np
import oracle
import pytest
from patterns import is_float

import array_select as sel
from array_select._devices import runtime
from array_select._devices.base import DeviceFacts
from array_select._engine import overrides

os.environ.setdefault("CL_CONFIG_CPU_O0_VECTORIZATION", "True")
LIBRARIES = libraries.find()
if not any(library.is_gpu for library in LIBRARIES):
    # Optimising the kernels for a CPU takes its runtime much longer. test_check.py does it once.
    os.environ.setdefault("SYCL_PROGRAM_COMPILE_OPTIONS", "-cl-opt-disable")
# One library for each device: the kernels do not depend on who owns the memory.
DEVICES = [
    library
    for library in LIBRARIES
    if library.name in ("numpy", "torch:cuda") or (library.family == "usm" and library.is_gpu)
]
USM = [library for library in LIBRARIES if library.family == "usm"]
NATIVE = runtime.host() if runtime.is_built("host") else runtime.cuda()
INSTRUCTION_SETS = NATIVE.instruction_sets if runtime.is_built("host") else []
GPU = DeviceFacts(is_cpu=False, compute_units=4)
IS_SIMULATED = "XE_ISA" in os.environ  # under tools/intel/simulate.py

INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
REALS = INTEGERS + FLOATS
COMPLEX = ["complex64", "complex128"]
TIMES = ["datetime64[s]", "timedelta64[ns]"]
WIDTHS = {
    8: ["int8", "uint8", "bool"],
    16: ["float16", "uint16", "bfloat16", "int16"],
    32: ["float32", "int32", "float32", "uint32"],
    64: ["float64", "int64", "float64", "uint64", *TIMES],
}

needs_host = pytest.mark.skipif(not runtime.is_built("host"), reason="no host back end")
SYCL_MARKS = [
    pytest.mark.sycl,
    pytest.mark.skipif(not runtime.is_built("sycl"), reason="no SYCL back end"),
]
if not runtime.is_built("sycl"):
    # Kernels that a test forces on host memory run on the CPU queue, so that is where it ends.
    runtime.launcher = lambda: pytest.skip("no SYCL back end")


def held_by(library, dtypes):
    return [dtype for dtype in dtypes if library.holds(dtype)]


def is_on_host(library):
    """Whether its calls return only when they are done, and so check values."""
    return library.name in ("numpy", "torch:cpu")


def groups_may_wait(library):
    """On an Intel GPU that can hang. The simulator runs each group to its end before the next."""
    return IS_SIMULATED or not (library.is_gpu and library.family in ("usm", "dpnp"))


ARRAY_FUNCTIONS = {name: f for name in sel.__all__ if hasattr(f := getattr(sel, name), "describe")}
ARRAY_FUNCTIONS |= {f"ragged.{name}": getattr(sel.ragged, name) for name in sel.ragged.__all__}


def needs_sycl(test):
    for mark in SYCL_MARKS:
        test = mark(test)
    return test


def assert_same(got, expected, context=""):
    """The same shape, dtype and bits."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype), context
    if got.tobytes() != expected.tobytes():
        wrong = (
            np.frombuffer(got.tobytes(), "u1") != np.frombuffer(expected.tobytes(), "u1")
        ).argmax() // got.itemsize
        pytest.fail(
            f"{context}: element {wrong} is {got.flat[wrong]!r}, not {expected.flat[wrong]!r}"
        )


def without_zero_signs(x):
    return np.where(oracle.plain(x) == 0, x.dtype.type(0), x) if is_float(x.dtype) else x


class Check:
    """Compares calls on `array` with the oracle on `x`, its NumPy twin."""

    def __init__(self, library, x, array=None, strategy=None):
        self.library, self.x, self.strategy = library, x, strategy
        self.array = library.put(x) if array is None else array

    def compare(self, function, args, options, expected, normalise=lambda a: a):
        context = f"{function.__name__}({self.x.dtype}{self.x.shape}, {args}, {options})"
        if self.strategy:
            steps = sel.explain(function, self.array, *args, **options).steps
            assert self.strategy in [strategy for _, strategy in steps], f"{context}: {steps}"
        result = function(self.array, *args, **options)
        pairs = (
            zip(result, expected, strict=True)
            if isinstance(result, tuple)
            else [(result, expected)]
        )
        for got, wanted in pairs:
            if "index_dtype" in options and wanted is (
                expected[1] if isinstance(result, tuple) else expected
            ):
                wanted = wanted.astype(options["index_dtype"])
            assert_same(normalise(self.library.get(got)), normalise(wanted), context)

    def _against(self, function, reference, *args, **options):
        known = {name: value for name, value in options.items() if name != "index_dtype"}
        self.compare(function, args, options, reference(self.x, *args, **known))

    def sort(self, **options):
        self._against(sel.sort, oracle.sort, **options)

    def sort_with_indices(self, **options):
        expected = oracle.sort(self.x, **options), oracle.argsort(self.x, **options)
        self.compare(sel.sort, (), {**options, "return_indices": True}, expected)

    def argsort(self, **options):
        self._against(sel.argsort, oracle.argsort, **options)

    def top_k(self, k, **options):
        self._against(sel.top_k, oracle.top_k, k, **options)

    def kthvalue(self, k, **options):
        self._against(sel.kthvalue, oracle.kthvalue, k, **options)

    def extremes(self, axis):
        options = {"axis": axis}
        for largest, pair, index, skipping in (
            (True, sel.max_with_index, sel.argmax, sel.nanargmax),
            (False, sel.min_with_index, sel.argmin, sel.nanargmin),
        ):
            expected = oracle.extreme(self.x, axis, largest)
            self.compare(pair, (), options, expected)
            self.compare(index, (), options, expected[1])
            if oracle.is_nan(oracle.as_rows(self.x, axis)).all(-1).any():
                with pytest.raises(ValueError, match="all NaN"):
                    skipping(self.array, axis=axis)
            else:
                self.compare(skipping, (), options, oracle.extreme(self.x, axis, largest, True)[1])

    def _statistic(self, function, args, q, skip_nans, options):
        method, device = options.get("method", "linear"), overrides.current.get().device
        narrow = "float64" in self.library.lacks or (device and not device.has_float64)
        expected = oracle.quantile(
            self.x,
            q,
            options.get("axis"),
            method,
            skip_nans,
            options.get("nodata"),
            np.float32 if narrow else np.float64,
        )
        expected = expected if options.get("return_indices") else expected[0]
        # The oracle's exact arithmetic has no sign of zero.
        self.compare(
            function,
            args,
            options,
            expected,
            np.asarray if method in oracle.PICKING else without_zero_signs,
        )

    def median(self, **options):
        self._statistic(sel.median, (), 0.5, False, options)

    def nanmedian(self, **options):
        self._statistic(sel.nanmedian, (), 0.5, True, options)

    def quantile(self, q, **options):
        self._statistic(sel.quantile, (q,), q, False, options)

    def nanquantile(self, q, **options):
        self._statistic(sel.nanquantile, (q,), q, True, options)

    def partition(self, kth, axis=-1):
        order = self.library.get(sel.argpartition(self.array, kth, axis=axis))
        source = self.x.reshape(-1) if axis is None else self.x
        along = -1 if axis is None else axis
        assert_same(
            self.library.get(sel.partition(self.array, kth, axis=axis)),
            np.take_along_axis(source, order, along),
        )
        got, wanted = (
            np.moveaxis(order, along, -1),
            np.moveaxis(oracle.argsort(self.x, axis), along, -1),
        )
        cuts = np.unique(np.asarray(kth, np.int64) % got.shape[-1])
        cuts = np.stack([cuts, cuts + 1], -1).ravel()
        for ours, theirs in zip(np.split(got, cuts, -1), np.split(wanted, cuts, -1), strict=True):
            assert_same(np.sort(ours), np.sort(theirs), f"argpartition({self.x.shape}, {kth})")


def pick(rng, *options):
    return options[rng.integers(len(options))]
