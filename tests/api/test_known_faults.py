"""Faults that this or another library has shipped, with the right answers written out."""

import numpy as np
import pytest
from numpy import inf, nan
from support import GPU, IS_SIMULATED, assert_same

import array_select as sel
from array_select._engine.overrides import override

f32 = np.float32


@pytest.fixture(params=["native", "gpu-shaped"])
def call(request, device):
    def run(function, *args, **options):
        put = lambda a: device.put(a) if isinstance(a, np.ndarray) else a  # noqa: E731
        result = function(*map(put, args), **{name: put(value) for name, value in options.items()})
        return (
            [device.get(part) for part in result]
            if isinstance(result, tuple)
            else device.get(result)
        )

    with override(device=GPU if request.param == "gpu-shaped" else None):
        yield run


@pytest.fixture(params=[0, 40, 3000, 100_000], ids="padding {}".format)
def padded(request):
    """Puts the input at the start of a longer row, whose filler does not change the answer."""
    return lambda values, filler, dtype=f32: np.concatenate(
        [np.array(values, dtype), np.full(request.param, filler, dtype)]
    )


def same(got, expected):
    np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("n", [255, 256, 257, 4096, 65536])
def test_overrun_at_a_tile_edge(call, n):
    same(call(sel.argsort, np.arange(n, dtype=f32)[::-1]), np.arange(n)[::-1])


def test_length_one_axis(call):
    same(call(sel.argsort, np.array([[7], [3]], np.int8)), [[0], [0]])


def test_flat_index_is_in_c_order(device):
    assert device.get(sel.argmax(device.put(np.array([[0, 2], [9, 3], [1, 4]])).T)) == 1


def test_strides_are_not_ignored(device):
    assert device.get(sel.kthvalue(device.put(np.array([5, 0, 9, 0, 7]))[::2], 2).values) == 7


@pytest.mark.parametrize("dtype", ["int16", "int32", "int64"])
def test_a_long_row_over_two_strides(device, dtype):
    x = device.put(np.arange(4098, dtype=dtype).reshape(2, 2049)).T
    with override("radix_sort", GPU):
        same(device.get(sel.sort(x, axis=None)), np.arange(4098))


def test_a_cropped_image(device):
    image = np.random.default_rng(0).integers(0, 999, (200, 200)).astype(f32)
    x, flat = device.put(image)[:, :150], image[:, :150].ravel()
    with override(device=GPU):
        same(device.get(sel.sort(x, axis=None)), np.sort(flat))
        same(device.get(sel.argsort(x, axis=None)), np.argsort(flat, kind="stable"))
        same(device.get(sel.unique_values(x)), np.arange(999))
        same(device.get(sel.unique_counts(x).counts), np.bincount(flat.astype(int)))
        same(device.get(sel.unique_inverse(x).inverse_indices), image[:, :150])
        same(device.get(sel.isin(device.put(np.arange(1100, dtype=f32)), x)), np.arange(1100) < 999)


def test_many_quantiles_over_axes_that_are_apart(device):
    x, q = np.arange(2 * 3 * 2049, dtype=f32).reshape(2, 3, 2049), np.linspace(0, 1, 33)
    with override(device=GPU):
        got = sel.quantile(device.put(x), q, axis=(0, 2), method="lower")
    same(device.get(got), np.quantile(x, q, axis=(0, 2), method="lower"))


def test_negative_stride_and_scalar_needle(library):
    if library.family == "torch":
        pytest.skip("torch has no negative strides")
    assert library.get(sel.searchsorted(library.put(np.array([8, 6, 4, 2]))[::-1], 5)) == 2


@pytest.mark.parametrize("bad", [7, 3, -1])
def test_sorter_out_of_range(call, bad):
    with pytest.raises(ValueError, match=f"sorter.*{bad}"):
        call(sel.searchsorted, np.array([30, 10, 20]), 25, sorter=np.array([1, 2, bad]))


def test_nan_with_its_sign_bit_set(call, padded):
    same(call(sel.argsort, padded([2, -nan, -inf, nan], nan))[:4], [2, 0, 1, 3])


def test_two_zeros_are_not_told_apart(call, padded):
    x = padded([0.0, -0.0, 0.0, -0.0], 1)
    same(call(sel.argsort, x)[:4], [0, 1, 2, 3])
    assert_same(call(sel.sort, x), x)
    assert_same(call(sel.kthvalue, x, 2)[0], f32(-0.0))


def test_descending_is_no_reversal(call, padded):
    same(call(sel.argsort, padded([5, 7, 5, 7], 0), descending=True)[:4], [1, 3, 0, 2])


def test_descending_is_no_negation(call, padded):
    same(call(sel.top_k, padded([4, -128, 1], 0, np.int8), 1, mode="smallest"), [[-128], [1]])


def test_padding_does_not_leak_out(call, padded):
    same(call(sel.argsort, padded([-inf, 2, -inf], -inf), descending=True)[:3], [1, 0, 2])


def test_all_nan_rows(call):
    same(call(sel.top_k, np.full((600, 16), nan, f32), 3)[1], [[0, 1, 2]] * 600)


def test_threshold_search_ends(call, padded):
    same(call(sel.top_k, padded([-inf, 1, -inf, -inf], -inf), 2), [[1, -inf], [1, 0]])


def test_k_zero(call):
    assert [part.shape for part in call(sel.top_k, np.zeros((2, 0), f32), 0)] == [(2, 0), (2, 0)]


@pytest.mark.unguarded
@pytest.mark.parametrize("facts", [None, GPU], ids=["native", "gpu-shaped"])
def test_no_races(device, facts):
    x = np.random.default_rng(0).integers(0, 50, 140_000).astype(f32)
    array, order = device.put(x), np.argsort(-x, kind="stable")[:3000]
    emulated = IS_SIMULATED or (facts and not device.is_gpu)  # kernels are slow on a CPU
    with override(device=facts):
        first = device.get(sel.argpartition(array, 70_000))
        same(np.sort(first), np.arange(x.size))
        for _ in range(10 if emulated else 1000):
            assert np.array_equal(device.get(sel.top_k(array, 3000).indices), order)
            assert np.array_equal(device.get(sel.argpartition(array, 70_000)), first)


def test_nans_are_counted(call, padded):
    x = padded([4, nan, nan, nan, 1], nan)
    same(
        [call(sel.median, x), call(sel.nanmedian, x), call(sel.nanmedian, x, method="lower")],
        [nan, 2.5, 1],
    )


def test_median_of_no_integers(call):
    same(call(sel.median, np.zeros(0, np.int32)), nan)


def test_argmax_does_not_skip_nan(call, padded):
    assert call(sel.argmax, padded([2, nan, 9, nan], 10)) == 1


def test_each_nan_is_counted(call):
    same(call(sel.unique_counts, np.array([3, nan, 3, nan, 1], f32))[1], [1, 2, 1, 1])


def test_nan_does_not_derail_a_search(call, padded):
    same(
        call(sel.searchsorted, padded([2, 4, nan, nan, nan], nan), np.array([3, inf, nan], f32)),
        [1, 2, 2],
    )


def test_interpolation_beside_infinity(call, padded):
    assert call(sel.nanquantile, padded([1, 2, inf], nan), 0.5) == 2
    assert call(sel.nanquantile, padded([1, inf], nan), 0.75) == inf
    assert call(sel.quantile, np.array([-inf, 1], f32), 1 - 2**-53) == -inf


def test_nan_is_not_replaced_by_an_infinity(call, padded):
    assert call(sel.nanargmax, padded([nan, -inf], nan)) == 1


def test_nodata_shares_no_key_with_data(call, padded):
    same(
        call(
            sel.nanmedian,
            padded([0, 255], 0, np.uint8),
            method="lower",
            nodata=0,
            return_indices=True,
        ),
        [255, 1],
    )


def test_midpoint_does_not_overflow(call, padded):
    assert call(sel.median, padded([3e38, 3e38], 3e38)) == f32(3e38)


def test_difference_does_not_wrap(call, padded):
    assert call(sel.nanquantile, padded([-100, 100], 5, np.int8), 0.5, nodata=5) == 0


def test_mixed_integers_are_not_compared_as_floats(call):
    haystack = np.uint64(2**60) + np.arange(3, dtype=np.uint64)
    assert call(sel.searchsorted, haystack, np.array(2**60 + 2, np.int64)) == 2


def test_subnormals_survive(call, padded):
    assert_same(call(sel.nanmedian, padded([1e-45, 4e-45], nan)), f32(3e-45))


@pytest.mark.parametrize("length", [2, 30, 1000, 20_000])
def test_any_byte_but_zero_is_true(call, length):
    raw = np.resize(np.uint8([2, 1, 0, 255, 128]), length)
    x, clean = raw.view(bool), raw != 0
    assert call(sel.median, x) == 1
    same(call(sel.argsort, x), np.argsort(clean, kind="stable"))
    same(call(sel.sort, x), np.sort(clean))
    same(call(sel.top_k, x, 2)[1], [0, 1])
    assert call(sel.argmax, x) == 0
    same(call(sel.unique_counts, x)[1], np.unique_counts(clean).counts)
    same(call(sel.isin, x, np.int8([1])), clean)
    same(call(sel.searchsorted, np.array([False, True]), x), clean)


def test_partition_of_an_empty_axis(call):
    assert call(sel.partition, np.empty((2, 0), f32), 0).shape == (2, 0)
    assert call(sel.argpartition, np.empty((0, 3), f32), 1, axis=0).shape == (0, 3)


@pytest.mark.parametrize("bad", [3, -4, 2**63 - 1, -(2**63)])
def test_an_index_out_of_range_is_never_read(library, bad):
    x, indices = library.put(np.int32([9, 1, 2, 3, 9]))[1:4], library.put(np.int64([0, bad]))
    if library.name in ("numpy", "torch:cpu"):
        with pytest.raises(IndexError, match=f"length 3, but has {bad}"):
            sel.take_along_axis(x, indices)
    else:
        same(library.get(sel.take_along_axis(x, indices)), [1, 3 if bad > 0 else 1])


def test_a_few_needles_do_not_read_the_whole_sorter(device):
    x, order = np.arange(100_000, dtype=f32)[::-1], np.arange(100_000)[::-1].copy()
    arguments = device.put(x), device.put(f32([-1, 70.5]))
    assert (
        sel.explain(sel.searchsorted, *arguments, sorter=device.put(order)).workspace_bytes < 9999
    )
    same(device.get(sel.searchsorted(*arguments, sorter=device.put(order))), [0, 71])
    order[:2] = -5
    with pytest.raises(ValueError, match="indices from 0 to 99999, but has -5"):
        sel.searchsorted(*arguments, sorter=device.put(order))


def test_many_targets_take_few_steps(device):
    x = device.put(np.zeros(100_000, f32))
    assert len(sel.explain(sel.partition, x, range(127)).steps) == 1
    assert len(sel.explain(sel.quantile, x, np.linspace(0, 1, 10_000)).steps) <= 2
