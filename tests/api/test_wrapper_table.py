"""The rule for wrapped data as a table: each kind of wrapper, in each argument, of each function.

Every expected value comes from a call on plain arrays. test_wrapped.py has each library's details.
"""

import inspect

import numpy as np
import pytest
from support import ARRAY_FUNCTIONS, needs_host

import array_select as sel

da = pytest.importorskip("dask.array")
pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")
pint = pytest.importorskip("pint")
pl = pytest.importorskip("polars")
u = pytest.importorskip("astropy.units")
xr = pytest.importorskip("xarray")
from astropy.table import Column  # noqa: E402
from astropy.utils.masked import Masked  # noqa: E402

pytestmark = [needs_host, pytest.mark.unguarded]

PINT = pint.UnitRegistry()
GAP = np.arange(6) == 3
X = np.array([40, 10, 30, 5, 30, 50])
ROWS = np.random.default_rng(0).normal(size=(6, 6))
WHERE, WEIGHTS = np.array([1, 0, 1, 1, 1, 1], bool), np.array([1, 2, 1, 9, 1, 2])
LABELS, COUNTS = np.uint8([0, 1, 0, 1, 1, 0]), np.array([1, 2, 3, 4, 5, 0])
OFFSETS = np.array([0, 2, 2, 3, 6, 6])
WEIGHTED = {"weights": WEIGHTS, "method": "inverted_cdf"}
Q = np.array([0, 1, 1, 0.5, 0, 0.25])

# Each function's arguments, with the positional ones first. Only the 1-d arrays get wrapped.
CALLS = {
    **{
        name: {"x": X}
        for name in (
            *("sort", "argsort", "argmax", "argmin", "max_with_index", "min_with_index"),
            *("unique", "unique_values", "unique_counts", "unique_inverse", "unique_all"),
        )
    },
    **{
        name: {"x": X, "where": WHERE}
        for name in ("nanargmax", "nanargmin", "median_abs_deviation", "sigma_clipped_stats")
    },
    "median": {"x": X, "weights": WEIGHTS},
    "nanmedian": {"x": X, "where": WHERE, "weights": WEIGHTS},
    **{name: {"x": X, "q": Q, **WEIGHTED} for name in ("quantile", "percentile")},
    **{n: {"x": X, "q": Q, "where": WHERE, **WEIGHTED} for n in ("nanquantile", "nanpercentile")},
    "group_median": {"x": X, "labels": LABELS, "where": WHERE, "weights": WEIGHTS},
    "group_quantile": {"x": X, "labels": LABELS, "q": Q, "where": WHERE, **WEIGHTED},
    "group_top_k": {"x": X, "labels": LABELS, "k": 2},
    **{f"ragged.{name}": {"x": X, "offsets": OFFSETS} for name in ("sort", "argsort", "median")},
    "ragged.top_k": {"x": X, "offsets": OFFSETS, "k": 3, "mode": "smallest"},
    "ragged.quantile": {"x": X, "offsets": OFFSETS, "q": Q},
    "rolling_median": {"x": X, "window": 3, "min_count": 1},
    "rolling_quantile": {"x": X, "window": 3, "q": Q, "min_count": 1},
    **{name: {"x": X, "size": 3} for name in ("median_filter", "mode_filter")},
    "percentile_filter": {"x": X, "percentile": 30, "size": 3},
    "mode": {"x": X, "where": WHERE},
    "kthvalue": {"x": X, "k": 6},
    "top_k": {"x": X, "k": 6, "mode": "smallest"},
    "top_k of rows": {"x": ROWS, "k": 2, "lengths": COUNTS},
    "keep_top": {"x": X / 10, "k": 3},
    "keep_top of rows": {"x": ROWS, "k": COUNTS, "p": Q},
    **{name: {"x": X, "kth": COUNTS} for name in ("partition", "argpartition")},
    "rankdata": {"x": X, "nan_policy": "omit"},
    "take_along_axis": {"x": X, "indices": COUNTS},
    "lexsort": {"keys[0]": X, "keys[1]": LABELS},
    "isin": {"x1": X, "x2": X[::-1] + np.array([0, 1, 0, 0, 1, 1])},
    "searchsorted": {
        "x1": np.array([1, 30, 20, 90, 8, 40]),
        "x2": X,
        "sorter": np.array([0, 4, 2, 1, 5, 3]),
    },
}
DATA, FILTERS = ("x", "x1", "x2", "keys[0]", "keys[1]"), ("where", "weights", "labels")
CELLS = [
    (call, name)
    for call, arguments in CALLS.items()
    for name, value in arguments.items()
    if np.ndim(value) == 1
]
EAGER = [call for call in CALLS if call.startswith(("ragged", "group_top_k"))]  # take no dask array
# These skip a masked entry, as their twin does a NaN.
TWINS = {name: f"nan{name}" for name in ("median", "quantile", "percentile", "argmax", "argmin")}
# The results that are values, spreads or bounds. Any other function has one such result, its first.
WITH_UNIT = {
    **{name: () for name in CALLS if "arg" in name},
    **dict.fromkeys(("rankdata", "lexsort", "isin", "searchsorted"), ()),
    "sigma_clipped_stats": (0, 1, 2, 4, 5),
}


def with_none(data, gap):
    return [None if is_gap else value for value, is_gap in zip(data.tolist(), gap, strict=True)]


def masked_in_dask(data, gap):
    return da.from_array(np.ma.MaskedArray(data, gap), 3)


MASKS = {
    "numpy.ma": np.ma.MaskedArray,
    "astropy": Masked,
    "list": lambda data, gap: list(np.ma.MaskedArray(data, gap)),
}
NULLS = {
    "pandas": lambda data, gap: pd.Series(pd.array(data)).mask(gap),
    "arrow": lambda data, gap: pa.array(data, mask=gap),
    "polars": lambda data, gap: pl.Series(pa.array(data, mask=gap)),
    "None": with_none,
}
UNITS = {
    "astropy": lambda data: u.Quantity(data, "km", dtype=None),
    "column": lambda data: Column(data, unit="km"),
    "pint": lambda data: PINT.Quantity(data, "km"),
    "pint in xarray": lambda data: xr.DataArray(PINT.Quantity(data, "km")),
}
LABELLED = {
    "pandas": lambda data, labels: pd.Series(data, labels),
    "xarray": lambda data, labels: xr.DataArray(data, {"t": labels}),
}


def run(call, **changes):
    """All results, in a tuple."""
    function, arguments = ARRAY_FUNCTIONS[call.partition(" ")[0]], CALLS[call] | changes
    if call == "lexsort":
        return (function(list(arguments.values())),)
    parameters = inspect.signature(function).parameters.values()
    first = [arguments.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
    results = function(*first, **arguments)
    return tuple(results) if isinstance(results, tuple) else (results,)


def numbers(result):
    """With NaN for each masked entry."""
    result = getattr(result, "magnitude", result)
    return np.where(getattr(result, "mask", False), np.nan, np.asarray(result, float))


def assert_results(got, expected):
    for own, wanted in zip(got, expected, strict=True):
        np.testing.assert_array_equal(numbers(own), numbers(wanted), strict=True)


def cells(*names):
    chosen = [cell for cell in CELLS if cell[1] in names]
    others = [cell for cell in CELLS if cell[1] not in DATA + FILTERS]
    return pytest.mark.parametrize(("call", "name"), chosen if names else others)


def each(forms):
    return pytest.mark.parametrize("form", forms.values(), ids=forms)


def test_the_table_has_every_function_and_array_argument():
    functions = set(ARRAY_FUNCTIONS)
    assert {call.partition(" ")[0] for call in CALLS} == functions
    arrays = {"x", "x1", "x2", "q", "kth", "p", "lengths", "indices", "sorter", "offsets", *FILTERS}
    for function in functions:
        wrapped = {name for call, name in CELLS if call.partition(" ")[0] == function}
        assert arrays & set(inspect.signature(ARRAY_FUNCTIONS[function]).parameters) <= wrapped


@pytest.mark.parametrize(("call", "name"), CELLS)
def test_a_wrapper_with_nothing_missing_changes_nothing(call, name):
    for form in (*MASKS.values(), *NULLS.values()):
        assert_results(run(call, **{name: form(CALLS[call][name], GAP & False)}), run(call))


def run_with_nans(call, name, data):
    if call == "mode_filter":  # which takes no floats
        return (sel.mode_filter(np.where(GAP, -1, data), 3, nodata=-1),)
    return run(call, **{name: np.where(GAP, np.nan, data)})


@cells(*DATA)
def test_a_null_in_the_data_is_a_nan(call, name):
    data = CALLS[call][name]
    for form in NULLS.values():
        got = run(call, **{name: form(data, GAP)})
        assert_results(got, run_with_nans(call, name, data))


def expected_of_masked(call, name):
    with_nan = {name: np.where(GAP, np.nan, CALLS[call][name])}
    if call.endswith("_with_index"):
        (index,) = run(f"nanarg{call[:3]}", **with_nan, where=True)
        return X[index], index
    if call in TWINS:
        return run(TWINS[call], **with_nan, where=True)
    results = run_with_nans(call, name, CALLS[call][name])
    keeps_mask = (call, name) in (("keep_top", "x"), ("isin", "x1"), ("searchsorted", "x2"))
    return (np.where(GAP, np.nan, results[0]),) if keeps_mask else results


@cells(*DATA)
def test_a_masked_entry_in_the_data_is_missing(call, name):
    for form in MASKS.values():
        got = run(call, **{name: form(CALLS[call][name], GAP)})
        assert_results(got, expected_of_masked(call, name))
        # No NaN stands in for a masked entry.
        assert not np.isnan(np.ma.filled(got[0], 0)).any()


@cells(*DATA)
@pytest.mark.parametrize("chunks", [6, 2])
def test_so_is_one_in_a_dask_array(call, name, chunks):
    if "partition" in call or call in (*EAGER, "unique_inverse", "unique_all"):
        pytest.skip("has no lazy form")
    masked = np.ma.MaskedArray(CALLS[call][name], GAP)
    first = {"keys[0]": da.from_array(X, 4)} if call == "lexsort" else {}
    lazy = run(call, **first | {name: da.from_array(masked, chunks)})
    eager = run(call, **{name: masked})
    assert_results(da.compute(*lazy, scheduler="sync"), eager)
    assert eager[0] is np.ma.masked or lazy[0].dtype == eager[0].dtype


@cells(*FILTERS)
def test_a_missing_entry_of_a_filter_drops_its_element(call, name):
    arguments = CALLS[call]
    dropped = {n: arguments[n][~GAP] for n in ("x", *FILTERS) if n in arguments}
    expected = run(call, **dropped)
    if "arg" in call or call == "group_top_k":
        expected = (*expected[:-1], np.flatnonzero(~GAP)[expected[-1]])
    for form in (*MASKS.values(), *NULLS.values()):
        assert_results(run(call, **{name: form(arguments[name], GAP)}), expected)
    if call in EAGER:
        return
    for form in (*MASKS.values(), *NULLS.values(), masked_in_dask):
        lazy = run(call, x=da.from_array(X, 4), **{name: form(arguments[name], GAP)})
        assert_results(da.compute(*lazy, scheduler="sync"), expected)


@cells()
def test_any_other_argument_refuses_what_is_missing_and_a_unit(call, name):
    data = CALLS[call][name]
    for form in (*MASKS.values(), *NULLS.values()):
        with pytest.raises(TypeError, match=f"{name} (is or holds a mask|has nulls|.* is None)"):
            run(call, **{name: form(data, GAP)})
    for form in UNITS.values():
        with pytest.raises(TypeError, match=f"{name} is in '(km|kilometer)'"):
            run(call, **{name: form(data)})


@cells(*DATA, "weights", "labels")
def test_the_unit_of_x_goes_to_values_spreads_and_bounds(call, name):
    with_unit = WITH_UNIT.get(call, (0,)) if name == "x" else ()
    expected = run(call)
    for form in UNITS.values():
        got = run(call, **{name: form(CALLS[call][name])})
        assert_results(got, expected)
        for number, (result, bare) in enumerate(zip(got, expected, strict=True)):
            unit = str(getattr(result, "unit", getattr(result, "units", None)))
            assert unit in (("km", "kilometer") if number in with_unit else ("None",))
            assert result.dtype == bare.dtype


@pytest.mark.parametrize(
    ("call", "name"),
    [cell for cell in CELLS if cell[1] in (*FILTERS, "keys[1]") or cell[0].endswith("of rows")],
)
@each(LABELLED)
def test_labels_must_agree(form, call, name):
    labels, (first, data) = list("abcdef"), next(iter(CALLS[call].items()))
    rows = (pd.DataFrame(data, labels), xr.DataArray(ROWS, {"t": labels}, ["t", "token"]))
    for x in rows if data.ndim == 2 else [other(data, labels) for other in LABELLED.values()]:
        assert_results(run(call, **{first: x, name: form(CALLS[call][name], labels)}), run(call))
        with pytest.raises(ValueError, match=r"along axis 0, .* have different labels.*align"):
            run(call, **{first: x, name: form(CALLS[call][name], labels[::-1])})
