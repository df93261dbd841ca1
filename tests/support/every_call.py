"""A small call of each public function."""

import numpy as np
import patterns

import array_select as sel


def parts(result):
    return result if isinstance(result, tuple) else (result,)


class Arrays:
    """Each seed gives other elements in the same layouts."""

    def __init__(self, library, seed):
        rng, put = np.random.default_rng(seed), library.put
        self.x, self.y = (put(patterns.make("some_nan", (4, 25), seed=seed + n)) for n in (0, 9))
        self.ordered = put(np.sort(rng.standard_normal(30, np.float32)))
        self.whole = put(rng.integers(0, 9, (4, 25), np.int32))
        self.labels, self.lengths = put(rng.integers(0, 3, 25)), put(rng.integers(1, 25, 4))
        self.offsets = put(np.sort(rng.integers(0, 26, 6)))
        self.mask = put(rng.random((4, 25)) < 0.7)
        self.values, self.indices = put(np.zeros((4, 3), "f4")), put(np.zeros((4, 3), "i8"))


CALLS = {
    "argmax": lambda a: sel.argmax(a.x),
    "argmin": lambda a: sel.argmin(a.x, axis=1, index_dtype=np.int32),
    "argpartition": lambda a: sel.argpartition(a.x, np.array([3, 9])),
    "argsort": lambda a: sel.argsort(a.x, descending=True, index_dtype=np.dtype("int32")),
    "group_median": lambda a: sel.group_median(a.x, a.labels, 1, groups=3),
    "group_quantile": lambda a: sel.group_quantile(a.x, a.labels, [0.2, 0.7], 1, groups=3),
    "group_top_k": lambda a: sel.group_top_k(a.x[0], a.labels, 4, groups=3),
    "isin": lambda a: sel.isin(a.whole, a.labels),
    "isin of a list": lambda a: sel.isin(a.whole, [1, 5]),
    "isin of one array twice": lambda a: sel.isin(a.x, a.x),
    "keep_top": lambda a: sel.keep_top(a.x, k=5, p=0.9),
    "keep_top in place": lambda a: sel.keep_top(a.x, k=a.lengths, out=a.x),
    "kthvalue": lambda a: sel.kthvalue(a.x, np.int64(3)),
    "lexsort": lambda a: sel.lexsort([a.x, a.whole], descending=(True, False)),
    "max_with_index": lambda a: sel.max_with_index(a.x),
    "median": lambda a: sel.median(a.ordered),
    "median_abs_deviation": lambda a: sel.median_abs_deviation(a.x, 1, scale="normal"),
    "median_filter": lambda a: sel.median_filter(a.x, (1, 3), mode="nearest"),
    "min_with_index": lambda a: sel.min_with_index(a.x, axis=0, keepdims=True),
    "mode": lambda a: sel.mode(a.whole, 1, where=a.mask),
    "mode_filter": lambda a: sel.mode_filter(a.whole, footprint=np.eye(3, dtype=bool)),
    "nanargmax": lambda a: sel.nanargmax(a.x, axis=1, default=-1),
    "nanargmin": lambda a: sel.nanargmin(a.x, axis=0, default=-1),
    "nanmedian": lambda a: sel.nanmedian(a.x, (0, 1), where=a.mask, nodata=np.float32(0)),
    "nanpercentile": lambda a: sel.nanpercentile(a.x, q=np.linspace(0, 100, 3), axis=1),
    "nanquantile": lambda a: sel.nanquantile(a.x, [[0.1], [0.9]], [1]),
    "partition": lambda a: sel.partition(a.x, 7),
    "percentile": lambda a: sel.percentile(a.ordered, 30),
    "percentile_filter": lambda a: sel.percentile_filter(a.x, 20, 3),
    "quantile": lambda a: sel.quantile(a.ordered, (0.25, 1), method="nearest"),
    "ragged.argsort": lambda a: sel.ragged.argsort(a.x[0], a.offsets),
    "ragged.median": lambda a: sel.ragged.median(a.x[0], a.offsets),
    "ragged.quantile": lambda a: sel.ragged.quantile(a.x[0], a.offsets, [0.2, 0.7]),
    "ragged.sort": lambda a: sel.ragged.sort(a.x[0], a.offsets, return_indices=True),
    "ragged.top_k": lambda a: sel.ragged.top_k(a.x[0], a.offsets, 3),
    "rankdata": lambda a: sel.rankdata(a.whole, "min", axis=1),
    "rolling_median": lambda a: sel.rolling_median(a.x, 3),
    "rolling_quantile": lambda a: sel.rolling_quantile(a.x, 5, 0.3, center=True),
    "searchsorted": lambda a: sel.searchsorted(a.ordered, a.x, side="right"),
    "searchsorted of a number": lambda a: sel.searchsorted(a.ordered, 0.5),
    "sigma_clipped_stats": lambda a: sel.sigma_clipped_stats(a.x, 1, sigma=1.5),
    "sort": lambda a: sel.sort(a.x),
    "sort into out": lambda a: sel.sort(a.x, out=a.y),
    "sort with indices": lambda a: sel.sort(a.x, return_indices=True),
    "take_along_axis": lambda a: sel.take_along_axis(a.x, a.whole),
    "top_k": lambda a: sel.top_k(a.x, 3, lengths=a.lengths),
    "top_k into out": lambda a: sel.top_k(a.x, 3, out=(a.values, a.indices)),
    # These wait, and the sizes of their results differ from seed to seed.
    "group_median of all groups": lambda a: sel.group_median(a.x[:, 0], a.lengths),
    "unique": lambda a: sel.unique(a.x, return_counts=True),
    "unique of rows": lambda a: sel.unique(a.mask, return_counts=True, axis=1),
    "unique_all": lambda a: sel.unique_all(a.x),
    "unique_counts": lambda a: sel.unique_counts(a.lengths),
    "unique_inverse": lambda a: sel.unique_inverse(a.whole),
    "unique_values": lambda a: sel.unique_values(a.lengths),
}
