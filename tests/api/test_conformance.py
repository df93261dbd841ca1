"""Seeded random calls of every function, over dtypes, shapes, axes, strides and libraries."""

import inspect

import numpy as np
import oracle
import patterns
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import COMPLEX, GPU, REALS, TIMES, Check, assert_same, held_by

import array_select as sel
from array_select._engine.overrides import current, override

SIDES = st.sampled_from([0, 1, 1, 2, 2, 3, 3, 4, 5, 9, 33])
SHAPES = st.lists(SIDES, max_size=4).filter(lambda shape: np.prod(shape) < 700)
INDEX = st.sampled_from(["int32", "int64"])
NANS = st.sampled_from(["last", "first"])
ORDERED = REALS + TIMES
examples = settings(max_examples=50)


def draw_array(data, library, dtypes, shapes=SHAPES):
    """A view of a larger array: sliced, reversed where the library can, and transposed."""
    shape = tuple(data.draw(shapes))
    dtype = data.draw(st.sampled_from(held_by(library, dtypes)))
    steps = [
        data.draw(st.sampled_from([1, 1, 2] if library.family == "torch" else [1, 1, 2, -1, -3]))
        for _ in shape
    ]
    pattern = data.draw(st.sampled_from(["special", "special", "random", "some_nan", "two_valued"]))
    base = patterns.make(
        pattern,
        tuple(n * abs(s) for n, s in zip(shape, steps, strict=True)),
        dtype,
        data.draw(st.integers(0, 99)),
    )
    window = (*(slice(None, None, step) for step in steps), ...)
    x, array = base[window], library.put(base)[window]
    if x.ndim >= 2 and data.draw(st.booleans()):
        x, array = x.mT, array.mT
    return Check(library, x, array)


def draw_axis(data, x):
    ndim = max(x.ndim, 1)
    return data.draw(st.one_of(st.integers(-ndim, ndim - 1), st.none()))


def length_of(x, axis):
    return oracle.as_rows(x, axis).shape[-1]


@pytest.fixture(params=["native", pytest.param("gpu-shaped", marks=pytest.mark.once)])
def planned(request, library):
    """The library, with its own device's plans or, for USM arrays on the CPU, with a GPU's."""
    if request.param == "gpu-shaped" and (library.family != "usm" or library.is_gpu):
        pytest.skip("USM arrays on the CPU queue stand for the rest")
    with override(device=GPU if request.param == "gpu-shaped" else None):
        yield library


@examples
@given(data=st.data(), descending=st.booleans(), nan_position=NANS, index_dtype=INDEX)
def test_sort_and_argsort(planned, data, descending, nan_position, index_dtype):
    check = draw_array(data, planned, ORDERED + COMPLEX * 2)
    options = {
        "axis": draw_axis(data, check.x),
        "descending": descending,
        "nan_position": nan_position,
    }
    check.sort(**options)
    check.argsort(index_dtype=index_dtype, **options)


@examples
@given(
    data=st.data(),
    mode=st.sampled_from(["largest", "smallest"]),
    sorted=st.booleans(),
    nan_position=NANS,
    index_dtype=INDEX,
)
def test_top_k(planned, data, mode, sorted, nan_position, index_dtype):
    check = draw_array(data, planned, ORDERED + COMPLEX * 2)
    axis = draw_axis(data, check.x)
    k = data.draw(st.integers(0 if check.x.ndim else 1, length_of(check.x, axis)))
    check.top_k(
        k, axis=axis, mode=mode, sorted=sorted, nan_position=nan_position, index_dtype=index_dtype
    )


@examples
@given(data=st.data(), index_dtype=INDEX)
def test_kthvalue(planned, data, index_dtype):
    check = draw_array(data, planned, ORDERED)
    axis = draw_axis(data, check.x)
    assume(length_of(check.x, axis))
    check.kthvalue(
        data.draw(st.integers(1, length_of(check.x, axis))), axis=axis, index_dtype=index_dtype
    )


@examples
@given(data=st.data(), sort_length=st.sampled_from([0, 1024]))
def test_partition(planned, data, sort_length):
    check = draw_array(data, planned, ORDERED)
    axis = draw_axis(data, check.x)
    length = length_of(check.x, axis)
    assume(length and check.x.ndim)
    place = st.integers(-length, length - 1)
    tuning = {"partition_sort_length": sort_length, "narrow_partition_pivots": 4}
    with override(device=current.get().device, **tuning):
        check.partition(data.draw(st.one_of(place, st.lists(place, max_size=5))), axis)


@examples
@given(data=st.data())
def test_extremes(planned, data):
    check = draw_array(data, planned, ORDERED + COMPLEX * 2)
    axis = draw_axis(data, check.x)
    assume(length_of(check.x, axis))
    check.extremes(axis)


@examples
@given(
    data=st.data(),
    method=st.sampled_from(oracle.METHODS),
    q=st.one_of(st.floats(0, 1), st.lists(st.floats(0, 1), max_size=10)),
)
def test_statistics(planned, data, method, q):
    check = draw_array(data, planned, ORDERED)
    subsets = (
        st.lists(st.sampled_from(range(check.x.ndim)), unique=True).map(tuple)
        if check.x.ndim
        else st.none()
    )
    axis = data.draw(st.one_of(subsets, st.just(draw_axis(data, check.x))))
    check.median(axis=axis)
    assume(length_of(check.x, axis) or patterns.is_float(check.x.dtype))
    check.quantile(q, axis=axis, method=method)
    nodata = data.draw(st.sampled_from([None, 0, 1]))
    if nodata is not None and patterns.is_time(check.x.dtype):
        nodata = np.int64(nodata).view(check.x.dtype)
    check.nanquantile(q, axis=axis, method=method, nodata=nodata)
    check.nanmedian(axis=axis, method="lower", return_indices=True)
    check.median(axis=axis, method="higher", return_indices=True)


@examples
@given(data=st.data(), side=st.sampled_from(["left", "right"]), same=st.booleans())
def test_searchsorted_and_isin(planned, data, side, same):
    haystack = draw_array(data, planned, ORDERED + COMPLEX, st.tuples(SIDES))
    same |= patterns.is_time(haystack.x.dtype)
    needles = draw_array(data, planned, [haystack.x.dtype.name] if same else REALS + COMPLEX)
    order = oracle.argsort(haystack.x)
    expected = oracle.searchsorted(haystack.x[order], needles.x, side)
    assert_same(
        planned.get(sel.searchsorted(planned.put(haystack.x[order]), needles.array, side=side)),
        expected,
    )
    sorter = planned.put(order.astype(data.draw(st.sampled_from(["int64", "int32", "uint8"]))))
    assert_same(
        planned.get(sel.searchsorted(haystack.array, needles.array, side=side, sorter=sorter)),
        expected,
    )
    assert_same(
        planned.get(sel.isin(needles.array, haystack.array)), oracle.isin(needles.x, haystack.x)
    )
    assert_same(
        planned.get(sel.isin(haystack.array, needles.array, invert=True)),
        ~oracle.isin(haystack.x, needles.x),
    )


@examples
@given(data=st.data(), side=st.sampled_from(["left", "right"]), reads_part=st.booleans())
def test_searchsorted_in_rows(planned, data, side, reads_part):
    rows = draw_array(data, planned, REALS + COMPLEX, SHAPES.filter(len))
    shape = (*rows.x.shape[:-1], data.draw(st.integers(0, 3)))
    dtype = data.draw(st.sampled_from([rows.x.dtype, *held_by(planned, REALS + COMPLEX)]))
    needles, ordered = patterns.make("special", shape, dtype), oracle.sort(rows.x)
    expected, given = oracle.searchsorted(ordered, needles, side), planned.put(needles)
    assert_same(planned.get(sel.searchsorted(planned.put(ordered), given, side)), expected)
    order = oracle.argsort(rows.x).astype(data.draw(st.sampled_from(["int64", "uint8"])))
    sorter = planned.put(order.swapaxes(-1, -2)).mT if order.ndim > 1 else planned.put(order)
    with override(
        device=current.get().device, sorter_ratio=0, sorter_length=0 if reads_part else 99
    ):
        assert_same(planned.get(sel.searchsorted(rows.array, given, side, sorter)), expected)


@examples
@given(data=st.data(), index_dtype=st.sampled_from(["int8", "uint8", "int32", "int64", "uint64"]))
def test_take_along_axis(planned, data, index_dtype):
    check = draw_array(data, planned, ORDERED + COMPLEX, SHAPES.filter(len))
    axis = draw_axis(data, check.x)
    x, length = check.x.reshape(-1) if axis is None else check.x, length_of(check.x, axis)
    assume(length)
    shape = [data.draw(SIDES if n == 1 else st.sampled_from([1, n, n])) for n in x.shape]
    shape[axis or 0] = data.draw(SIDES)
    reach = min(length, 127)
    indices = np.random.default_rng(length).integers(
        0 if index_dtype[0] == "u" else -reach, reach, shape, index_dtype
    )
    expected = np.take_along_axis(x, indices.astype(np.int64), axis)
    check.compare(sel.take_along_axis, (planned.put(indices), axis), {}, expected)


@examples
@given(data=st.data())
def test_unique(planned, data):
    check = draw_array(data, planned, ORDERED + COMPLEX)
    values, indices, inverse, counts = oracle.unique_all(check.x)
    check.compare(sel.unique_all, (), {}, (values, indices, inverse, counts))
    check.compare(sel.unique_counts, (), {}, (values, counts))
    check.compare(sel.unique_inverse, (), {}, (values, inverse))
    check.compare(sel.unique_values, (), {}, values)
    check.compare(sel.unique, (False, False, True), {"equal_nan": False}, (values, counts))
    check.compare(sel.unique, (True, True, True), {}, oracle.unique_all(check.x, equal_nan=True))


def test_composed_functions_on_long_input(planned):
    """Long enough for many chunks of unique's runs, and for top_k to order off chip."""
    check = Check(planned, np.round(patterns.make("some_nan", (300_000,)) * 300))
    check.compare(sel.unique_all, (), {}, oracle.unique_all(check.x))
    check.compare(sel.unique, (True, True, True), {}, np.unique(check.x, True, True, True))
    check.partition([0, 5, 150_000, -1])
    check.top_k(5000)
    check.top_k(5000, sorted=False, mode="smallest")
    check.nanquantile(np.linspace(0, 1, 101), nodata=0)
    check.nanquantile(np.linspace(0, 1, 101), method="nearest")


@pytest.mark.parametrize("axis", [(1, 3), (0, 2, 4), (0, 2, 4, 6), (5,), None])
def test_dimensions_that_do_not_collapse(planned, axis):
    base = patterns.make("special", (3, 4, 3, 5, 4, 3, 3))
    window = (slice(1, None),) * 7
    check = Check(planned, base[window], planned.put(base)[window])
    check.nanmedian(axis=axis, method="lower", return_indices=True)
    check.nanmedian(axis=axis)


@pytest.mark.parametrize("method", oracle.METHODS)
def test_quantiles_agree_with_numpy(device, method):
    """Quantiles such as 0.29 * 100 land a hair from a whole rank, so each rounding counts."""
    q = np.concatenate(
        [np.arange(101) / 100, np.arange(22) / 21, [-0.0, 5e-324, 1e-300, 1 - 2**-53]]
    )
    for length in (1, 2, 3, 7, 21, 22, 100, 101, 1000, 12345):
        x = np.arange(length, dtype=np.float32 if "float64" in device.lacks else np.float64)
        expected = np.quantile(x.astype(np.float64), q, method=method)
        got = device.get(sel.quantile(device.put(x), q, method=method))
        np.testing.assert_allclose(
            got,
            expected,
            rtol=0 if method in oracle.PICKING else 2 * np.finfo(x.dtype).eps,
            atol=1e-40,
        )
    assert_same(device.get(sel.percentile(device.put(x), [29, 57], method=method)), got[[29, 57]])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "int64"])
def test_interpolation_is_monotone_and_stays_between_its_ends(device, dtype):
    if dtype in device.lacks:
        pytest.skip("the device lacks this dtype")
    special = patterns.special_values(np.dtype(dtype))
    ends = special[np.isfinite(oracle.plain(special))]
    x = np.concatenate(
        [
            np.stack(np.meshgrid(ends, ends), -1).reshape(-1, 2),
            patterns.make("random", (200, 2), dtype),
        ]
    )
    q = np.sort(
        np.concatenate([np.linspace(0, 1, 41), 0.5 + np.array([-1e-7, -1e-16, 2e-16, 1e-7])])
    )
    got = oracle.plain(device.get(sel.quantile(device.put(x), q, axis=1)))
    assert np.all(got[1:] >= got[:-1])
    assert np.all(got[[0, -1]] == np.sort(oracle.plain(x), 1).T.astype(got.dtype))
    Check(device, x).median(axis=1)


STANDARD = [
    "sort",
    "argsort",
    "argmax",
    "argmin",
    "searchsorted",
    "isin",
    "take_along_axis",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]


@pytest.mark.parametrize("name", STANDARD)
def test_signatures_extend_the_standard(name):
    strict = pytest.importorskip("array_api_strict")
    ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (sel, strict))
    for parameter in theirs.values():
        assert ours[parameter.name].kind in (parameter.kind, parameter.POSITIONAL_OR_KEYWORD)
        assert ours[parameter.name].default == parameter.default
    for extra in ours.keys() - theirs.keys():
        assert ours[extra].default is not inspect.Parameter.empty
        # NumPy's `kind` may be positional. It follows every argument that the standard's may be.
        assert ours[extra].kind is inspect.Parameter.KEYWORD_ONLY or extra == "kind"
