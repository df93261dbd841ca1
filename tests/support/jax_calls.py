"""Calls on the arrays of jax_support.inputs. TRACED has each function that need not wait."""

import array_select as sel

TRACED = {
    "argmax": lambda a: sel.argmax(a.x),
    "argmin": lambda a: sel.argmin(a.x, axis=(0, 2), keepdims=True),
    "argpartition": lambda a: sel.argpartition(a.x, [3, 8]),
    "argsort": lambda a: sel.argsort(a.x, axis=1, descending=True),
    "group_median": lambda a: sel.group_median(a.x, a.labels, 1, groups=3),
    "group_quantile": lambda a: sel.group_quantile(
        a.x, a.whole[0].T, [0.2, 0.7], (2, 1), groups=9, where=a.mask
    ),
    "group_median with weights": lambda a: sel.group_median(
        a.x, a.labels, 1, groups=3, weights=a.weights[0]
    ),
    "group_top_k": lambda a: sel.group_top_k(a.flat, a.flat_whole, 3, groups=8),
    "isin": lambda a: sel.isin(a.whole, a.labels),
    "isin of a list": lambda a: sel.isin(a.whole, [1, 5, 2**32 + 2]),
    "isin of a number": lambda a: sel.isin(2, a.labels),
    "keep_top": lambda a: sel.keep_top(a.x, k=a.lengths, p=0.9),
    "kthvalue": lambda a: sel.kthvalue(a.x, 3),
    "lexsort": lambda a: sel.lexsort([a.whole, a.x], descending=(True, False)),
    "lexsort of a stack": lambda a: sel.lexsort(a.whole),
    "max_with_index": lambda a: sel.max_with_index(a.x, axis=1),
    "median": lambda a: sel.median(a.ordered),
    "median of integers": lambda a: sel.median(a.whole, -1),
    "median of a number": lambda a: sel.median(a.number),
    "median with weights": lambda a: sel.nanmedian(a.x, (2, 1), weights=a.weights),
    "median with indices": lambda a: sel.median(a.x, 1, method="lower", return_indices=True),
    "median_abs_deviation": lambda a: sel.median_abs_deviation(a.x, 1, scale="normal"),
    "median_filter": lambda a: sel.median_filter(a.x, (3, 1, 4), mode="nearest"),
    "min_with_index": lambda a: sel.min_with_index(a.x, axis=None, keepdims=True),
    "mode": lambda a: sel.mode(a.whole, -1, nodata=1),
    "mode_filter": lambda a: sel.mode_filter(a.whole, 2),
    "percentile_filter": lambda a: sel.percentile_filter(
        a.x, 20, footprint=[[1, 0], [1, 1], [0, 1]], axes=(2, 1), origin=(1, 0)
    ),
    "nanargmax": lambda a: sel.nanargmax(a.x, axis=1, default=-1, where=a.mask),
    "nanargmin": lambda a: sel.nanargmin(a.x, axis=0, default=-1),
    "nanmedian": lambda a: sel.nanmedian(a.x, 1, where=a.mask, nodata=0),
    "nanpercentile": lambda a: sel.nanpercentile(a.x, [5, 70], axis=-1, method="hazen"),
    "nanquantile": lambda a: sel.nanquantile(a.x, [[0.1], [0.9]], 2),
    "partition": lambda a: sel.partition(a.x, 7),
    "percentile": lambda a: sel.percentile(a.ordered, 30),
    "quantile": lambda a: sel.quantile(a.rows, (0.25, 1), axis=(1, 2), method="nearest"),
    "ragged.argsort": lambda a: sel.ragged.argsort(a.flat, a.offsets),
    "ragged.median": lambda a: sel.ragged.median(a.flat_whole, a.offsets),
    "ragged.quantile": lambda a: sel.ragged.quantile(a.flat, a.offsets, [[0.2], [0.7]]),
    "ragged.sort": lambda a: sel.ragged.sort(a.flat, a.offsets, return_indices=True),
    "ragged.top_k": lambda a: sel.ragged.top_k(a.flat, a.offsets, 3, sorted=False),
    "rankdata": lambda a: sel.rankdata(a.whole, "min", axis=1),
    "rolling_median": lambda a: sel.rolling_median(a.x, 3),
    "rolling_quantile": lambda a: sel.rolling_quantile(a.x, 5, [0.3, 0.6], 1, center=True),
    "searchsorted": lambda a: sel.searchsorted(a.ordered, a.x, side="right"),
    "searchsorted in rows": lambda a: sel.searchsorted(a.rows, a.x),
    "searchsorted of a number": lambda a: sel.searchsorted(a.ordered, 0.5),
    "sigma_clipped_stats": lambda a: sel.sigma_clipped_stats(a.x, 2, sigma=1.5),
    "sort": lambda a: sel.sort(a.x),
    "sort with indices": lambda a: sel.sort(a.x, descending=True, return_indices=True),
    "sort of all": lambda a: sel.sort(a.x, axis=None),
    "sort of nothing": lambda a: sel.sort(a.x[:, :0]),
    "take_along_axis": lambda a: sel.take_along_axis(a.x, a.whole[:1] - 4),
    "top_k": lambda a: sel.top_k(a.x, 3, lengths=a.lengths),
}

# Each with what its error under jit must name.
WAITING = {
    "group_median": (lambda a: sel.group_median(a.whole, a.labels, 1), "pass groups"),
    "nanargmax": (lambda a: sel.nanargmax(a.x, axis=2), "pass default"),
    "nanmedian": (lambda a: sel.nanmedian(a.whole, method="lower", where=a.mask), "pass nodata"),
    "rankdata": (lambda a: sel.rankdata(a.rows, "min", nan_policy="raise"), "nan_policy"),
    "searchsorted": (
        lambda a: sel.searchsorted(-a.ordered, a.x, sorter=sel.argsort(-a.ordered)),
        "leave out sorter",
    ),
    "unique": (lambda a: sel.unique(a.x, return_counts=True), "depend on the data"),
    "unique of rows": (lambda a: sel.unique(a.mask, axis=1), "depend on the data"),
    "unique_all": (lambda a: sel.unique_all(a.x), "depend on the data"),
    "unique_counts": (lambda a: sel.unique_counts(a.mask), "depend on the data"),
    "unique_inverse": (lambda a: sel.unique_inverse(a.whole), "depend on the data"),
    "unique_values": (lambda a: sel.unique_values(a.lengths), "depend on the data"),
}
