"""The calls that have torch operators, each beside the same in torch's own functions."""

import numpy as np
import pytest
from support import LIBRARIES

import array_select as sel

torch = pytest.importorskip("torch")

TORCH = [library for library in LIBRARIES if library.family == "torch"]
MARKS = [
    pytest.mark.unguarded,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
]


def distinct(library, *shape):
    """float64 values so far apart that a small step changes no order."""
    return library.put(np.random.default_rng(shape).permutation(np.prod(shape)).reshape(shape) / 4)


def steps(x, count):
    """0, 1, ... beside `x`."""
    return torch.arange(count, device=x.device)


def _sorted(x, axis=-1, descending=False):
    return x.sort(dim=axis, descending=descending, stable=True)


def _lengths(x):
    values, indices = _sorted(
        x.masked_fill(steps(x, x.shape[1]) > steps(x, len(x))[:, None], -9e9), descending=True
    )
    is_left_over = values[:, :2] == -9e9
    return values[:, :2].masked_fill(is_left_over, 0), indices[:, :2].masked_fill(is_left_over, -1)


def _keep_top(x):
    ordered, order = _sorted(x, descending=True)
    chances = ordered.masked_fill(
        steps(x, x.shape[1]) > steps(x, len(x))[:, None] + 1, -np.inf
    ).softmax(-1)
    stays = (chances.cumsum(-1) - chances < 0.9) & (chances > 0)
    return x.masked_fill(~stays.gather(-1, order.argsort()), 0)


def _ragged(function, x, *args, **options):
    """With the rows of `x` as ragged rows."""
    return function(x.flatten(), steps(x, x.shape[0] + 1) * x.shape[1], *args, **options)


def _in_all_of(x, indices):
    return indices + steps(x, x.shape[0])[:, None] * x.shape[1]


def _top_and_one_left_over(x):
    values, indices = _sorted(x, descending=True)
    pad = torch.nn.functional.pad
    return pad(values, (0, 1)), pad(_in_all_of(x, indices), (0, 1), value=-1)


Q = [0.1, 0.5, 0.77]
# For x of two dimensions: our call, and torch's.
CALLS = {
    "sort": (lambda x: sel.sort(x, 0, descending=True), lambda x: _sorted(x, 0, True).values),
    "sort with indices": (lambda x: sel.sort(x, return_indices=True), _sorted),
    "flat sort": (lambda x: sel.sort(x.T, None), lambda x: x.flatten().sort().values),
    "argsort": (
        lambda x: sel.argsort(x, index_dtype=torch.int32),
        lambda x: _sorted(x).indices.int(),
    ),
    "top_k": (lambda x: sel.top_k(x, x.shape[1] // 2), lambda x: x.topk(x.shape[1] // 2)),
    "lengths": (lambda x: sel.top_k(x, 2, lengths=steps(x, x.shape[0]) + 1), _lengths),
    "kthvalue": (lambda x: sel.kthvalue(x, 2, 0), lambda x: x.kthvalue(2, 0)),
    "argmax": (lambda x: sel.argmax(x, (0, 1)), lambda x: x.argmax()),
    "nanargmin": (
        lambda x: sel.nanargmin(x, 1, where=steps(x, x.shape[1]) > 0, default=0),
        lambda x: x[:, 1:].argmin(1) + 1,
    ),
    "nanargmax": (lambda x: sel.nanargmax(x, 0), lambda x: x.argmax(0)),
    "max_with_index": (lambda x: sel.max_with_index(x, 1, keepdims=True), lambda x: x.max(1, True)),
    "median": (lambda x: sel.median(x), lambda x: x.quantile(0.5)),
    "lower median": (
        lambda x: sel.nanmedian(x, 1, method="lower", return_indices=True),
        lambda x: x.median(1),
    ),
    "quantile": (lambda x: sel.quantile(x, Q, 1), lambda x: x.quantile(x.new_tensor(Q), 1)),
    "percentile": (
        lambda x: sel.nanpercentile(x, 30, 1, where=steps(x, x.shape[1]) > 0, keepdims=True),
        lambda x: x[:, 1:].quantile(0.3, 1, keepdim=True),
    ),
    "q as a tensor": (
        lambda x: sel.quantile(x, steps(x, 3) / 4, 0),
        lambda x: x.quantile(steps(x, 3).double() / 4, 0),
    ),
    "weights": (
        lambda x: sel.median(x, 1, weights=steps(x, x.shape[1]) % 2 * 3),
        lambda x: x[:, 1::2].quantile(0.5, 1),
    ),
    "take_along_axis": (
        lambda x: sel.take_along_axis(x, steps(x, 4)[None] // 2 - 1),
        lambda x: x[:, [-1, -1, 0, 0]],
    ),
    "keep_top": (lambda x: sel.keep_top(x, k=steps(x, x.shape[0]) + 2, p=0.9, fill=0), _keep_top),
    "ragged sort": (lambda x: _ragged(sel.ragged.sort, x), lambda x: _sorted(x).values.flatten()),
    "ragged sort with indices": (
        lambda x: _ragged(sel.ragged.sort, x, return_indices=True),
        lambda x: (_sorted(x).values.flatten(), _in_all_of(x, _sorted(x).indices).flatten()),
    ),
    "ragged argsort": (
        lambda x: _ragged(sel.ragged.argsort, x),
        lambda x: _in_all_of(x, _sorted(x).indices).flatten(),
    ),
    "ragged top_k": (
        lambda x: _ragged(sel.ragged.top_k, x, x.shape[1] + 1),
        _top_and_one_left_over,
    ),
    "ragged median": (lambda x: _ragged(sel.ragged.median, x), lambda x: x.quantile(0.5, 1)),
    "ragged quantile": (
        lambda x: _ragged(sel.ragged.quantile, x, Q),
        lambda x: x.quantile(x.new_tensor(Q), 1),
    ),
    "group_top_k": (
        lambda x: sel.group_top_k(x.flatten(), steps(x, x.numel()) % 1, 2, groups=1),
        lambda x: x.reshape(1, -1).topk(2),
    ),
}
INDICES_ONLY = ("argsort", "argmax", "nanargmin", "nanargmax", "ragged argsort")
DIFFERENTIABLE = [name for name in CALLS if name not in INDICES_ONLY]


def parts(result):
    return tuple(result) if isinstance(result, (tuple, list)) else (result,)


def values_of(call):
    return lambda x: parts(call(x))[0]


def assert_close(got, expected):
    torch.testing.assert_close(parts(got), parts(expected), rtol=1e-12, atol=1e-12, equal_nan=True)
