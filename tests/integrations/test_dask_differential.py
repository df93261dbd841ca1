"""Seeded random calls on random blocks, against NumPy. They must have the eager call's bits."""

import itertools
import math

import numpy as np
import oracle
import patterns
import pytest
from support import REALS, assert_same, needs_host

import array_select as sel

da = pytest.importorskip("dask.array")
pytestmark = [needs_host, pytest.mark.unguarded]

SEEDS = 150
TIMES = ["datetime64[s]", "timedelta64[ms]"]
MIXTURES = [
    ("int16", "float32", "float64"),
    ("uint8", "int8", "bool"),
    ("float16", ">f4"),
    ("int64", "float64"),
    ("timedelta64[s]", "timedelta64[ms]"),
]
EXTREMES = [sel.argmax, sel.argmin, sel.nanargmax, sel.nanargmin, sel.max_with_index]


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_chunks(rng, size):
    """Some are empty."""
    cuts = np.sort(rng.integers(0, size + 1, rng.integers(3)))
    return tuple(np.diff(cuts, prepend=0, append=size).tolist())


def random_block(rng, shape, dtype, spread, nan_share):
    """Of numbers that float64 holds exactly."""
    dtype, numbers = np.dtype(dtype), rng.integers(-spread, spread + 1, shape)
    if dtype.kind == "b":
        return np.asarray(numbers % 3, np.uint8).view(bool)  # a byte of 2 is true too
    if patterns.is_float(dtype):
        numbers = numbers / 4 * rng.choice([-1, 1], shape)  # zeros of both signs
    block = np.array(np.abs(numbers) if dtype.kind == "u" else numbers).astype(dtype)
    if dtype.kind in "mM" or patterns.is_float(dtype):
        block[rng.random(shape) < nan_share] = "NaT" if dtype.kind in "mM" else np.nan
    return block


def random_arrays(rng, may_mask):
    """A dask array, whose declared dtype and type may be untrue, and what its blocks add up to."""
    shape = tuple(rng.choice([0, 1, 2, 5, 9, 14], rng.integers(4), p=[0.05] + [0.19] * 5).tolist())
    shape = (int(rng.integers(1, 400)),) if rng.random() < 0.25 else shape
    chunks = tuple(random_chunks(rng, size) for size in shape)
    dtypes = pick(rng, MIXTURES) if rng.random() < 0.2 else (pick(rng, REALS + 2 * TIMES),)
    spread, nan_share = pick(rng, [1, 5, 120]), pick(rng, [0, 0, 0.1, 0.9])
    mask_share = pick(rng, [0.2, 0.9]) if may_mask and rng.random() < 0.3 else 0

    name, graph = f"blocks-{rng.integers(2**62)}", {}
    data, mask = np.empty(shape, np.result_type(*dtypes)), np.zeros(shape, bool)
    places = da.core.slices_from_chunks(chunks)
    for index, place in zip(np.ndindex(*map(len, chunks)), places, strict=True):
        block = random_block(rng, mask[place].shape, pick(rng, dtypes), spread, nan_share)
        data[place] = block
        if mask_share and rng.random() < 0.7:
            mask[place] = rng.random(block.shape) < mask_share
            block = np.ma.array(block, mask=mask[place])
        graph[name, *index] = block

    declared = data.dtype if data.dtype.kind in "mM" or rng.random() < 0.7 else pick(rng, REALS)
    meta = np.empty((0,) * len(shape), declared)
    meta = np.ma.array(meta) if may_mask and rng.random() < 0.2 else meta
    is_uniform = len(dtypes) == 1 and declared == data.dtype and not mask_share
    lazy = da.Array(graph, name, chunks, meta=meta)
    return lazy, np.ma.array(data, mask=mask) if mask.any() else data, is_uniform


def random_axis(rng, ndim, several):
    tuples = [axes for n in range(ndim + 1) for axes in itertools.combinations(range(ndim), n)]
    return pick(rng, [None, *range(-ndim, ndim), *(tuples if several else ())])


def floats(x, unit=None):
    """With NaN for NaT and for what is masked. Times are counted in the dtype `unit`."""
    data, missing = np.asarray(np.ma.getdata(x)), np.ma.getmaskarray(x)
    if data.dtype.kind in "mM":
        data, missing = data.astype(unit or data.dtype), missing | np.isnat(data)
    return np.where(missing, np.nan, data.astype(np.float64))


def each_slice(x, axis):
    """Its place, the indices of its unmasked elements, and those elements."""
    rows, masks = oracle.as_rows(floats(x), axis), oracle.as_rows(np.ma.getmaskarray(x), axis)
    for at in np.ndindex(rows.shape[:-1]):
        yield at, np.flatnonzero(~masks[at]), rows[at][~masks[at]]


def computed(result, unit):
    """Block by block, since dask would cast them all to the dtype of the first."""
    joined = np.empty(result.shape)
    places = da.core.slices_from_chunks(result.chunks)
    blocks = da.compute(*result.to_delayed().ravel(), scheduler="sync")
    for place, block in zip(places, blocks, strict=True):
        assert np.shape(block) == joined[place].shape
        joined[place] = floats(block, unit)
    return joined


def run(function, lazy, x, is_uniform, *args, **options):
    """The results as floats."""
    results, eager = (function(array, *args, **options) for array in (lazy, x))
    if not isinstance(results, tuple):
        results, eager = (results,), (eager,)
    for result, wanted in zip(results, eager, strict=True):
        assert result.shape == wanted.shape
        if is_uniform:
            assert result.dtype == wanted.dtype
            got = np.asarray(result.compute(scheduler="sync"))
            assert_same(*(a.astype(int) if a.dtype == bool else a for a in (got, wanted)))
    return [computed(result, x.dtype) for result in results]


def check_quantiles(rng):
    lazy, x, is_uniform = random_arrays(rng, may_mask=True)
    axis, skips = random_axis(rng, x.ndim, several=True), rng.random() < 0.6
    method = pick(rng, oracle.METHODS)
    options = {"axis": axis, "method": method, "keepdims": rng.random() < 0.3}
    if skips and is_uniform and rng.random() < 0.4:
        options["nodata"] = np.ones((), x.dtype)[()]
    q = rng.choice([0, 100, 50, 29, *100 * rng.random(4)], pick(rng, [(), (3,), (2, 6), (0,)]))
    function = sel.nanpercentile if skips else sel.percentile
    if rng.random() < 0.3:
        q, function, args = np.array(50), sel.nanmedian if skips else sel.median, ()
        method = options["method"] = pick(rng, ["lower", "higher"])
        options["return_indices"] = True
    else:
        args = (q,)
    if x.size == 0 and method in oracle.PICKING and not is_uniform:
        return  # whether that is refused depends on the dtype
    try:
        function(x, *args, **options)
    except ValueError:
        with pytest.raises(ValueError, match="an empty slice"):
            function(lazy, *args, **options)
        return

    batch = oracle.as_rows(x, axis).shape[:-1]
    results = run(function, lazy, x, is_uniform, *args, **options)
    values, *indices = (result.reshape(q.shape + batch) for result in results)
    for at, places, row in each_slice(x, axis):
        got, missing = values[..., *at], np.isnan(row) | ((row == 1) & ("nodata" in options))
        if missing.all() or (missing.any() and not skips):
            assert (np.isnan(got) | ((got == 1) & ("nodata" in options))).all()
            continue
        places, row = places[~missing], row[~missing]
        # Times are rounded down to a whole tick, and floats to their own precision.
        slack = (
            1000 if x.dtype.kind in "mM" and not is_uniform else 1 if x.dtype.kind in "mM" else 0.13
        )
        slack = 0 if method in oracle.PICKING else slack
        np.testing.assert_allclose(got, np.percentile(row, q, method=method), 0, slack)
        if indices:
            rank = (row.size - (method == "lower")) // 2
            assert indices[0][at] == places[np.argsort(row, kind="stable")[rank]]


def check_ranks(rng):
    lazy, x, is_uniform = random_arrays(rng, may_mask=False)
    axis = random_axis(rng, x.ndim, several=False)
    length = oracle.as_rows(x, axis).shape[-1]
    k = int(rng.integers(length + 1))
    if k and rng.random() < 0.7:
        function, reference, options = sel.kthvalue, oracle.kthvalue, {}
    else:
        function, reference = sel.top_k, oracle.top_k
        options = {
            "mode": pick(rng, ["largest", "smallest"]),
            "sorted": rng.random() < 0.5,
            "nan_position": pick(rng, ["first", "last"]),
        }
    if k or x.ndim:
        results = run(function, lazy, x, is_uniform, k, axis=axis, **options)
        np.testing.assert_array_equal(results, reference(floats(x), k, axis, **options))


def check_extremes(rng):
    lazy, x, is_uniform = random_arrays(rng, may_mask=True)
    axis, function = random_axis(rng, x.ndim, several=True), pick(rng, EXTREMES)
    reference = getattr(np, function.__name__, np.argmax)
    *batch, length = oracle.as_rows(x, axis).shape
    skips = function in (sel.nanargmax, sel.nanargmin)
    if length == 0 or (skips and np.isnan(oracle.as_rows(floats(x), axis)).all(-1).any()):
        with pytest.raises(ValueError, match=r"is empty|all NaN"):
            function(lazy, axis=axis).compute(scheduler="sync")
        return
    results = run(function, lazy, x, is_uniform, axis=axis, keepdims=rng.random() < 0.3)
    *values, indices = (result.reshape(batch) for result in results)
    for at, places, row in each_slice(x, axis):
        assert indices[at] == (places[reference(row)] if row.size else 0)
        if values:
            np.testing.assert_equal(values[0][at], row.max() if row.size else math.nan)


@pytest.mark.parametrize("check", [check_quantiles, check_ranks, check_extremes])
def test_against_numpy(check, monkeypatch):
    from array_select._integrations.dask import cost, narrowing

    for seed in range(SEEDS):
        # Arrays this small would always be rechunked. Tiny samples make a search take every pass.
        rng = np.random.default_rng(seed)
        schedule = narrowing.Schedule(int(rng.integers(2, 5)), pick(rng, [2, 7, 50]))
        schedule = schedule if seed % 3 else None
        monkeypatch.setattr(cost, "schedule", lambda _, n, fixed=schedule: fixed if n else None)
        try:
            check(rng)
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
