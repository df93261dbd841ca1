"""Keywords, and each error of the interface."""

import numpy as np
import patterns
import pytest
from numpy.exceptions import AxisError
from numpy.lib.stride_tricks import as_strided
from support import GPU, assert_same, needs_host

import array_select as sel
from array_select._engine.overrides import override

X = patterns.make("random", (4, 6))
ERRORS = [
    (sel.sort, (), {"axis": 2}, AxisError, "axis 2"),
    (sel.median, (), {"axis": (0, -3)}, AxisError, "axis -3"),
    (sel.argmax, (), {"axis": 10**30}, AxisError, "axis 1000"),
    (sel.median, (), {"axis": (0, -2)}, ValueError, r"axis.*repeat.*\(0, -2\)"),
    (sel.sort, (), {"axis": 1.0}, TypeError, "axis.*1.0"),
    (sel.sort, (), {"axis": (0, 1)}, TypeError, "axis"),
    (sel.sort, (), {"kind": "fast"}, ValueError, "kind.*'fast'"),
    (sel.partition, (1,), {"kind": "stable"}, ValueError, "kind.*'stable'"),
    (sel.isin, (1,), {"kind": "hash"}, ValueError, "kind.*'hash'"),
    (sel.unique, ("yes",), {}, ValueError, "return_index.*'yes'"),
    (sel.argmax, (), {"axis": (1, -1)}, ValueError, "axis.*repeat"),
    (sel.sort, (), {"dim": 0}, TypeError, "dim is torch's.*pass axis"),
    (sel.median, (), {"keepdim": True}, TypeError, "keepdim is torch's.*pass keepdims"),
    (sel.top_k, (2,), {"largest": False}, TypeError, 'largest.*mode="smallest"'),
    (sel.sort, (), {"nan_position": "end"}, ValueError, "nan_position.*'end'"),
    (sel.sort, (), {"descending": "no"}, ValueError, "descending.*'no'"),
    (sel.argsort, (), {"index_dtype": "uint8"}, ValueError, "index_dtype.*uint8"),
    (sel.kthvalue, (0,), {}, ValueError, "k must be from 1.*6, but is 0"),
    (sel.kthvalue, (7,), {}, ValueError, "k.*7"),
    (sel.kthvalue, (2.0,), {}, TypeError, "k.*2.0"),
    (sel.kthvalue, (True,), {}, TypeError, "k.*True"),
    (sel.top_k, (-1,), {}, ValueError, "k.*-1"),
    (sel.top_k, (2,), {"mode": "max"}, ValueError, "mode.*'max'"),
    (sel.top_k, (2,), {"out": X}, ValueError, "out must be a pair"),
    (sel.partition, ([1, 6],), {}, ValueError, "kth.*6"),
    (sel.argpartition, (1.5,), {}, TypeError, "kth.*1.5"),
    (sel.median, (), {"method": "nearest"}, ValueError, "method.*'nearest'"),
    (sel.median, (), {"return_indices": True}, ValueError, "return_indices"),
    (sel.quantile, ([0.5, 1.5],), {}, ValueError, "q.*1.5"),
    (sel.quantile, (np.nan,), {}, ValueError, "q.*nan"),
    (sel.quantile, ("half",), {}, TypeError, "q.*half"),
    (sel.percentile, (101,), {}, ValueError, "q.*100.*101"),
    (sel.nanmedian, (), {"nodata": 1e39}, ValueError, "nodata.*float32.*1e"),
    (sel.nanmedian, (), {"nodata": "0"}, TypeError, "nodata.*'0'"),
    (sel.searchsorted, (1,), {}, ValueError, r"x1.*\(4, 6\)"),
]


@pytest.mark.parametrize(("function", "args", "options", "error", "words"), ERRORS)
def test_error_names_function_argument_and_value(library, function, args, options, error, words):
    with pytest.raises(error, match=f"^{function.__name__}: .*{words}"):
        function(library.put(X), *args, **options)


@pytest.mark.parametrize("nodata", [256, -1, 1.5, np.nan, np.inf])
def test_nodata_that_an_integer_cannot_hold(device, nodata):
    with pytest.raises(ValueError, match="nodata must fit in uint8"):
        sel.nanmedian(device.put(np.zeros(3, np.uint8)), nodata=nodata)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("nodata", [-9999.9, 0.1, 6e-8, -np.inf])
def test_nodata_is_rounded_as_the_data_were(device, dtype, nodata):
    if dtype in device.lacks:
        pytest.skip("the device lacks this dtype")
    x = np.array([nodata, nodata, 5]).astype(dtype)
    assert device.get(sel.nanmedian(device.put(x), nodata=nodata)) == 5


def test_empty_slices(device):
    empty = device.put(np.zeros((2, 0), np.int16))
    assert_same(device.get(sel.nanmedian(empty, 1, method="lower", nodata=-5)), np.int16([-5, -5]))
    assert sel.median(empty, 0, method="lower").shape == (0,)
    for function, options in ((sel.median, {"method": "lower"}), (sel.argmax, {})):
        with pytest.raises(ValueError, match="empty"):
            function(empty, axis=1, **options)


@pytest.mark.parametrize(
    "function", [sel.median, lambda x: sel.kthvalue(x, 1), lambda x: sel.partition(x, 1)]
)
def test_complex_is_refused_where_it_has_no_meaning(device, function):
    with pytest.raises(TypeError, match="complex64"):
        function(device.put(np.zeros(3, np.complex64)))


@needs_host
@pytest.mark.parametrize(
    "x", [np.array(["a"]), np.array([None]), np.zeros(2, "i4,i4"), np.zeros(2, np.longdouble), None]
)
def test_unsupported_dtype(x):
    with pytest.raises(TypeError, match="sort: x has dtype"):
        sel.sort(x)


@needs_host
def test_limits_are_named():
    x = np.broadcast_to(np.uint8(0), (2**32 + 1,))
    with pytest.raises(ValueError, match="int32 cannot index an axis of length 4294967297"):
        sel.argmax(x, index_dtype=np.int32)
    with override(device=GPU), pytest.raises(ValueError, match=r"sort: .*2\*\*32"):
        sel.explain(sel.sort, x)
    with override(device=GPU), pytest.raises(ValueError, match=r"partition: .*2\*\*32"):
        sel.explain(sel.partition, np.broadcast_to(np.float32(0), x.shape), 5)


def test_keepdims(device):
    x = device.put(np.zeros((2, 3, 4), np.float32))
    assert sel.median(x, (0, 2), keepdims=True).shape == (1, 3, 1)
    assert sel.quantile(x, [[0.1], [0.2]], 1, keepdims=True).shape == (2, 1, 2, 1, 4)
    assert sel.kthvalue(x, 1, axis=None, keepdims=True).indices.shape == (1, 1, 1)
    assert sel.argmax(x, axis=-1, keepdims=True).shape == (2, 3, 1)


def test_small_arguments_may_be_device_arrays(library):
    x = library.put(np.float32([4, 1, 3, 2]))
    assert library.get(sel.kthvalue(x, library.put(np.array(2))).values) == 2
    assert library.get(sel.partition(x, library.put(np.array([0, 3]))))[[0, 3]].tolist() == [1, 4]
    assert library.get(sel.quantile(x, library.put(np.float32([0, 1])))).tolist() == [1, 4]


@pytest.mark.parametrize(
    ("dtype", "values", "number", "place", "found"),
    [
        ("float32", [0.1, 0.2], 0.1, 0, True),
        ("float32", [1, np.inf], 1e300, 1, False),
        ("int8", [1, 127], 1000, 2, False),
        ("int8", [1, 2], 1.5, 1, False),
        ("uint8", [0, 255], -1, 0, False),
        ("uint64", [1, 2**64 - 1], 2**64 - 1, 1, True),
        ("int64", [1, 2], -(10**30), 0, False),
        ("complex64", [1, 1 + 2j], 1 + 2j, 1, True),
        ("bool", [False, True], True, 1, True),
    ],
)
def test_python_numbers_as_needles(device, dtype, values, number, place, found):
    x = device.put(np.array(values, dtype))
    assert device.get(sel.searchsorted(x, number)) == place
    assert device.get(sel.isin(number, x)) == found
    assert device.get(sel.isin(x, number)).any() == found


CALLS = [
    (sel.sort, (), {"axis": 0}),
    (sel.argsort, (), {"index_dtype": np.int32}),
    (sel.kthvalue, (2,), {}),
    (sel.top_k, (2,), {}),
    (sel.nanargmax, (), {"axis": 0}),
    (sel.max_with_index, (), {"axis": 0}),
    (sel.median, (1,), {"method": "lower", "return_indices": True}),
    (sel.nanquantile, ([0.2, 0.7], 0), {}),
]


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize(("function", "args", "options"), CALLS)
def test_out_is_filled_and_returned(library, function, args, options, step):
    x = library.put(X)
    result = function(x, *args, **options)
    expected = [library.get(part) for part in (result if isinstance(result, tuple) else [result])]
    bases = [
        library.put(np.full((*e.shape[:-1], step * e.shape[-1]), 99, e.dtype)) for e in expected
    ]
    outs = [base[..., ::step] for base in bases]
    returned = function(
        x, *args, **options, out=tuple(outs) if isinstance(result, tuple) else outs[0]
    )
    for got, out, base, wanted in zip(
        returned if isinstance(result, tuple) else [returned], outs, bases, expected, strict=True
    ):
        assert got is out
        assert_same(library.get(base)[..., ::step], wanted)
        assert step == 1 or np.all(library.get(base)[..., 1::2] == 99)


def test_bad_out(library):
    base = library.put(np.zeros((4, 12), np.float32))
    x = base[:, :6]
    for out, words in (
        (library.put(X.T), r"shape \(4, 6\), but has \(6, 4\)"),
        (library.put(X.astype(np.int32)), "dtype float32, but has int32"),
        (x, "overlaps the input"),
        (base[:, 5:11], "overlaps the input"),
    ):
        with pytest.raises(ValueError, match=f"sort: out .*{words}"):
            sel.sort(x, out=out)
    with pytest.raises(TypeError, match="out must be"):
        sel.sort(x, out=X.tolist())
    out = base[:, 6:]  # within the input's bounds, but on none of its elements
    assert sel.sort(x, out=out) is out


@needs_host
def test_out_that_cannot_be_written():
    frozen = X.copy()
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        sel.sort(X, out=frozen)
    with pytest.raises(ValueError, match="overlaps itself"):
        sel.sort(X, out=as_strided(X.copy(), X.shape, (8, 4)))
    both = np.zeros(4, np.int64)
    with pytest.raises(ValueError, match="overlaps the other result"):
        sel.kthvalue(X.astype(np.int64), 1, out=(both, both))


def test_out_survives_an_all_nan_slice(device):
    out = device.put(np.array([7, 7]))
    with pytest.raises(ValueError, match=r"nanargmin: .*all NaN"):
        sel.nanargmin(device.put(np.float32([[1, 2], [np.nan, np.nan]])), axis=1, out=out)
    assert device.get(out).tolist() == [7, 7]
