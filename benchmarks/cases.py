"""What a benchmarked call is, and the calls that the performance page shows."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import beside
import numpy as np
from numpy.typing import NDArray
from patterns import RANGES

import array_select as sel

Run = Callable[[], Any]

PATTERN_WORDS = {
    "random": "",
    "some_nan": "30% NaN",
    "mostly_nan": "99% NaN",
    "mostly_-inf": "mostly -inf",
    "two_valued": "two values",
    "mostly_zero": "70% zero",
    "sentinel2": "Sentinel-2",
    "permutation": "a permutation",
    **{name: f"below {limit:,}" for name, limit in RANGES.items()},
}

OF_STACKS = ("median_abs_deviation", "sigma_clipped_stats", "rankdata", "mode")


@dataclass(frozen=True)
class Case:
    function: str
    shape: tuple[int, ...]
    axis: int = -1
    k: int = 0  # of top_k and kthvalue; for isin, how many of the first elements are the set
    places: int = 1  # how many quantiles, or kth
    pattern: str = "random"
    dtype: str = "float32"
    ordered: bool = True  # top_k's `sorted`
    return_indices: bool = False  # sort's
    shortest: int = 0  # if set, one call is made for each length from this one up
    headline: bool = False  # it is in the README
    # A second input: where, mask, nulls, weights, labels, lengths, or the dtype of a leading key.
    beside: str = ""
    groups: int = 0  # how many values labels or a leading key have
    window: int = 0  # a rolling window's length, or the side of a filter's box or disk
    box: tuple[
        int, ...
    ] = ()  # a filter's size along each axis, if not `window` along the first two
    is_disk: bool = False
    percentile: int = 50  # of a filter
    p: float = 0  # of keep_top
    deviation: float = 1  # a factor for the data

    @property
    def is_of_stacks(self) -> bool:
        """Whether stack_peers.py and stack_answers.py have it."""
        return bool(self.beside) or self.function in OF_STACKS

    @property
    def is_of_sampling(self) -> bool:
        """The same for sampling_peers.py and sampling_answers.py, which come first."""
        return self.function == "keep_top" or self.beside == "lengths"

    @property
    def is_of_windows(self) -> bool:
        """The same for window_peers.py and window_answers.py."""
        return bool(self.window or self.box)

    @property
    def is_filter(self) -> bool:
        return self.function.endswith("_filter")

    @property
    def footprint(self) -> NDArray[np.bool_]:
        """That of a filter, with a dimension for each axis."""
        sizes = self.box or (self.window, self.window, *[1] * (len(self.shape) - 2))
        if not self.is_disk:
            return np.ones(sizes, bool)
        radius = self.window // 2
        return np.reshape(np.hypot(*(np.indices(sizes[:2]) - radius)) <= radius, sizes)

    def second(self, x: Any) -> Any:
        return beside.make(self.beside, self.groups, x, self.axis)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def length(self) -> int:
        return self.shape[self.axis]

    @property
    def q(self) -> list[float]:
        if "median" in self.function or self.places == 1:
            return [0.5]
        if self.places == 5:
            return [0.05, 0.25, 0.5, 0.75, 0.95]
        return [(i + 1) / (self.places + 1) for i in range(self.places)]

    @property
    def kth(self) -> list[int]:
        return [(i + 1) * self.length // (self.places + 1) for i in range(self.places)]

    @property
    def data_title(self) -> str:
        size = f"{self.size:,}" if len(self.shape) == 1 else str(self.shape)
        if len(self.shape) == 1 and self.size > 10**5 and self.size.bit_count() == 1:
            size = f"2^{self.size.bit_length() - 1}"
        if self.shortest:
            size = f"{self.shortest:,} to {size}"
        parts = [f"{size} {self.dtype}", "" if self.axis == -1 else f"axis {self.axis}"]
        parts += [PATTERN_WORDS.get(self.pattern, self.pattern)]
        parts += [f"deviation {self.deviation:g}" * (self.deviation != 1)]
        return ", ".join(filter(None, [*parts, "each length new" if self.shortest else ""]))

    @property
    def title(self) -> str:
        call = self.function
        if self.function == "isin":
            call += f" among {self.k:,}"
        elif self.function == "keep_top":
            call += f" k = {self.k:,}," * bool(self.k) + f" p = {self.p}," * bool(self.p)
        elif self.return_indices:
            call += " with indices"
        elif self.beside == "lengths":
            return f"{call} {self.k:,} of {self.data_title}, with lengths"
        elif self.k:
            call += f" {self.k:,}" + ("" if self.ordered else ", unsorted,")
        elif self.is_filter:
            call += f" {self.percentile}%," * (self.percentile != 50)
            sizes = " x ".join(map(str, self.box or (self.window, self.window)))
            call += f" disk of radius {self.window // 2}" if self.is_disk else f" {sizes}"
        elif self.window:
            call += f" {self.window:,}" + f" at {self.places} places" * (self.places > 1)
        elif self.places > 1:
            call += f" at {self.places} places"
        elif self.function == "lexsort":
            call += f" by {self.beside} below {self.groups:,}, then"
            return f"{call} by {self.data_title}"
        if self.beside:
            words = {"mask": "a masked array", "labels": f"in {self.groups:,} groups"}
            words["nulls"] = "a Polars column with nulls"
            return f"{call} of {self.data_title}, {words.get(self.beside, f'with {self.beside}')}"
        return f"{call} of {self.data_title}"

    def neighbour(self) -> "Case":
        """A slightly smaller shape with no power of two in it."""
        smaller = replace(self, shape=tuple(size - size // 12 - 1 for size in self.shape))
        return replace(smaller, k=smaller.length // 2) if self.function == "kthvalue" else smaller

    def arguments(self, x: Any) -> tuple[Any, ...]:
        """Those after `x`."""
        if self.beside == "labels":
            return (self.second(x),)
        if self.is_filter:
            return (self.percentile,) if self.function == "percentile_filter" else ()
        if self.window:
            return (self.window, self.q) if "quantile" in self.function else (self.window,)
        if "quantile" in self.function:
            return (self.q,)
        if "partition" in self.function:
            return (self.kth if self.places > 1 else self.kth[0],)
        if self.function == "isin":
            return (x[: self.k],)
        if self.function in ("searchsorted", "take_along_axis"):
            return (x,)
        return (self.k,) if self.k and self.function != "keep_top" else ()

    def ours(self, x: Any) -> "functools.partial[Any]":
        keywords: dict[str, Any] = {} if self.ordered else {"sorted": False}
        if self.is_filter:
            footprint = self.footprint
            keywords |= {"footprint": footprint} if self.is_disk else {"size": footprint.shape}
        elif not self.function.startswith(("unique", "isin", "searchsorted")):
            keywords["axis"] = self.axis
        if self.beside == "weights" and "quantile" in self.function:
            keywords["method"] = "inverted_cdf"
        if self.function == "keep_top":
            keywords |= {"k": self.k or None, "p": self.p or None}
        elif self.return_indices:
            keywords["return_indices"] = True
        elif self.beside in ("where", "weights", "lengths"):
            keywords[self.beside] = self.second(x)
        elif self.beside == "labels":
            keywords["groups"] = self.groups
        elif self.beside == "mask":
            x = np.ma.array(x, mask=self.second(x))
        elif self.beside == "nulls":
            x = beside.with_nulls(x, self.second(x))
        elif self.beside:
            x = (x, self.second(x))
        return functools.partial(getattr(sel, self.function), x, *self.arguments(x), **keywords)

    def parts(self, x: Any) -> list[tuple["Case", Any]]:
        """The single calls that this case stands for, each with its input."""
        if not self.shortest:
            return [(self, x)]
        lengths = np.random.default_rng(0).permutation(range(self.shortest, self.size + 1))
        return [(replace(self, shape=(n,), shortest=0), x[:n]) for n in lengths.tolist()]


def _stack(*shape: int, headline: bool = False) -> Case:
    return Case("nanmedian", shape, 0, pattern="some_nan", headline=headline)


def _deep(*shape: int) -> list[Case]:
    """The statistics that skip or weigh elements, or take several passes."""
    stack = Case("nanmedian", shape, 0, pattern="skewed")
    return [
        replace(stack, beside="where"),
        replace(stack, function="median", beside="weights"),
        *(replace(stack, function=f) for f in ("median_abs_deviation", "sigma_clipped_stats")),
    ]


def _logits(*shape: int, **options: Any) -> Case:
    return Case("keep_top", shape, p=0.9, deviation=3, **options)


def _disk(function: str, side: int, radius: int, **options: Any) -> Case:
    return Case(f"{function}_filter", (side, side), window=2 * radius + 1, is_disk=True, **options)


CPU = [
    _stack(32, 512, 1024, headline=True),
    _stack(140, 300, 400),
    _stack(365, 45000),
    _stack(1461, 11000),
    _stack(10957, 1500),
    Case("nanquantile", (32, 512, 1024), 0, places=5, pattern="some_nan"),
    Case("quantile", (10957, 1500), 0, places=20),
    Case("median", (2**24,), headline=True),
    Case("quantile", (2**24,), places=5),
    Case("nanmedian", (32, 512, 1024), 0, dtype="uint16"),
    Case("nanmedian", (32, 512, 1024), 0, dtype="uint16", beside="where"),
    Case("nanmedian", (32, 512, 1024), 0, dtype="uint16", beside="mask"),
    Case("median", (2**24,), beside="weights"),
    Case("median", (32, 524288), 0, beside="weights"),
    Case("median_abs_deviation", (32, 512, 1024), 0),
    Case("sigma_clipped_stats", (32, 512, 1024), 0, pattern="skewed", headline=True),
    *_deep(8000, 2100),
    *(Case("nanmedian", (2**24,), beside=beside) for beside in ("where", "nulls")),
    Case("group_median", (2**24,), beside="labels", groups=100),
    Case("group_median", (2**24,), beside="labels", groups=100_000),
    Case("rankdata", (2**22,)),
    Case("rankdata", (32, 524288), 0),
    Case("lexsort", (2**22,), beside="int64", groups=100_000),
    *(Case("rolling_median", (2**22,), window=window) for window in (5, 31, 101, 1001, 100_001)),
    Case("rolling_median", (365, 11500), 0, window=15),
    Case("rolling_quantile", (2**22,), window=1001, places=5),
    *(
        Case("median_filter", (2048, 2048), window=side, headline=side == 5)
        for side in (3, 4, 5, 7, 15, 31, 101, 401)
    ),
    Case("median_filter", (2048, 2048), box=(5, 3)),
    Case("median_filter", (160, 160, 160), box=(3, 3, 3)),
    *(
        Case("median_filter", (2048, 2048), window=side, dtype="uint8")
        for side in (3, 7, 15, 51, 201)
    ),
    *(Case("median_filter", (2048, 2048, 3), window=side, dtype="uint8") for side in (3, 5)),
    *(_disk("median", 2048, radius) for radius in (2, 10, 15)),
    _disk("percentile", 2048, 15, percentile=10, dtype="uint8"),
    *(_disk("mode", 2048, radius, pattern="12_classes", dtype="uint8") for radius in (3, 15)),
    Case("mode", (32, 2**19), 0, pattern="20_classes", dtype="uint8"),
    Case("median_filter", (2048, 2048), window=5, pattern="some_nan"),
    Case("kthvalue", (16384, 1024), k=512),
    Case("top_k", (2**24,), k=100),
    Case("top_k", (128, 131072), k=50, headline=True),
    Case("top_k", (524288, 32), k=8),
    Case("top_k", (64, 131072), k=2048, beside="lengths"),
    _logits(64, 131072, headline=True),
    _logits(64, 131072, k=50),
    _logits(1, 131072),
    _logits(65536, 64),
    Case("argmax", (32, 524288), 0),
    Case("partition", (2**24,)),
    Case("sort", (2**24,), headline=True),
    Case("argsort", (2**24,), headline=True),
    Case("sort", (524288, 32)),
    Case("sort", (2**24,), dtype="float64"),
    Case("sort", (2**24,), dtype="int16"),
    Case("sort", (2**22,), dtype="datetime64[ns]"),
    Case("argsort", (2**24,), dtype="int16"),
    Case("argsort", (2**24,), pattern="ids", dtype="int64"),
    Case("argsort", (2**24,), pattern="sorted", dtype="float64"),
    Case("searchsorted", (2**20,), pattern="sorted"),
    Case("searchsorted", (4096, 256), pattern="sorted"),
    Case("isin", (2**22,), k=2**21, dtype="int32"),
    Case("isin", (2**24,), k=1000, pattern="ids", dtype="int64"),
    Case("isin", (2**24,), k=3, dtype="uint8"),
    Case("unique", (2**22,)),
    Case("unique_counts", (2**24,), dtype="int16"),
    Case("unique_inverse", (2**24,), pattern="ids", dtype="int64"),
    Case("take_along_axis", (2**22,), pattern="permutation", dtype="int64"),
    Case("sort", (100,)),
    Case("median", (100,)),
    Case("median", (2100,), shortest=100),
]

_FLAT = (230_000_000,)
GPU = [
    _stack(32, 2048, 4096, headline=True),
    _stack(33, 2640, 2641),
    _stack(64, 1895, 1897),
    _stack(73, 1775, 1775),
    _stack(365, 800, 801),
    _stack(1461, 397, 397),
    _stack(4000, 239, 241),
    _stack(10957, 145, 144),
    _stack(16384, 118, 119),
    Case("nanmedian", (73, 1775, 1775), 0, dtype="int16"),
    Case("quantile", (365, 800, 801), 0, places=3),
    Case("quantile", (10957, 145, 144), 0, places=20),
    Case("median", (2**28,), headline=True),
    Case("median", _FLAT, dtype="uint8"),
    Case("median", _FLAT, dtype="int16"),
    Case("median", _FLAT, dtype="float16"),
    Case("median", (10**6,)),
    Case("quantile", (2**28,), places=5),
    Case("quantile", _FLAT, places=99),
    Case("nanmedian", (32, 2048, 4096), 0, beside="where"),
    Case("median", (2**26,), beside="weights"),
    Case("median", (32, 2097152), 0, beside="weights"),
    Case("median_abs_deviation", (32, 2048, 4096), 0),
    Case("sigma_clipped_stats", (32, 2048, 4096), 0, pattern="skewed", headline=True),
    *_deep(1000, 120_000),
    *_deep(8000, 15_000),
    Case("group_median", (2**26,), beside="labels", groups=100_000),
    Case("rankdata", (2**26,)),
    Case("lexsort", (2**26,), dtype="int32", beside="int32", groups=100_000),
    *(
        Case("rolling_median", (2**24,), window=window)
        for window in (11, 48, 101, 1001, 3600, 100_001)
    ),
    Case("rolling_quantile", (2**24,), window=1001, places=5),
    Case("rolling_median", (365, 46000), 0, window=15),
    *(
        Case("median_filter", (8192, 8192), window=side, headline=side == 5)
        for side in (3, 5, 7, 15, 31)
    ),
    Case("median_filter", (8192, 8192), window=5, pattern="some_nan"),
    *(Case("median_filter", (7001, 9001), box=box) for box in ((4, 4), (5, 3), (9, 9))),
    Case("median_filter", (7001, 9001), window=5, dtype="uint8"),
    Case("median_filter", (400, 400, 400), box=(3, 3, 3)),
    Case("median_filter", (2001, 2001), window=51),
    Case("median_filter", (1001, 1001), window=101),
    *(_disk("median", 4096, radius) for radius in (2, 5)),
    Case("percentile_filter", (4096, 4096), window=15, percentile=10),
    _disk("percentile", 4096, 50, percentile=10, dtype="int16"),
    *(_disk("mode", 4096, radius, pattern="12_classes", dtype="uint8") for radius in (3, 15)),
    Case("mode", (32, 2**21), 0, pattern="20_classes", dtype="uint8"),
    Case("kthvalue", (2048, 131072), k=65536),
    Case("kthvalue", (262144, 1024), k=512),
    Case("top_k", (2**28,), k=100),
    Case("top_k", (10**7,), k=10**4, ordered=False),
    Case("top_k", (10**6,), k=10**5, ordered=False),
    Case("top_k", (2048, 131072), k=50, headline=True),
    Case("top_k", (2048, 131072), k=2048),
    Case("top_k", (1048576, 256), k=8),
    Case("top_k", (64, 131072), k=50, dtype="bfloat16"),
    Case("top_k", (1000003, 160), k=6, dtype="bfloat16"),
    Case("top_k", (1024, 131072), k=2048, beside="lengths"),
    *(_logits(rows, 131072, headline=rows == 64) for rows in (1, 64, 1024)),
    _logits(1024, 131072, k=50),
    _logits(1024, 131072, dtype="bfloat16"),
    _logits(1048576, 64),
    Case("argmax", (2**28,)),
    Case("argmax", _FLAT, dtype="bfloat16"),
    Case("argmax", (230001, 1000)),
    Case("argmax", (16, 21, 800, 801), 1, dtype="float16"),
    Case("partition", (2**28,)),
    Case("sort", (2**28,), headline=True),
    Case("sort", _FLAT, dtype="float64"),
    Case("sort", _FLAT, dtype="int64"),
    Case("argsort", (2**28,), headline=True),
    Case("sort", (2**26,), return_indices=True),
    Case("sort", (1024, 65536)),
    Case("argsort", (64, 10**6)),
    Case("argsort", (2**26,), pattern="small_range", dtype="int64"),
    Case("argsort", (8388608, 32)),
    Case("argsort", (262144, 1024)),
    Case("searchsorted", (2**24,), pattern="sorted"),
    Case("searchsorted", (65536, 256), pattern="sorted"),
    Case("isin", (2**24,), k=2**23, dtype="int32"),
    Case("unique", (2**26,)),
    Case("unique_counts", (2**28,), dtype="int16"),
    Case("take_along_axis", (2**24,), pattern="permutation", dtype="int64"),
]

# Calls that take about as long as their launches do, for graphs.py.
_VOCABULARY = 151_936
IN_GRAPHS = [
    *(
        Case("top_k", shape, k=2048, ordered=False)
        for shape in ((1, 16384), (1, 131072), (64, 16384), (64, 131072), (256, 65536))
    ),
    Case("top_k", (2048, 32768), k=2048, ordered=False),
    Case("top_k", (64, 131072), k=2048),
    *(Case("top_k", (rows, _VOCABULARY), k=50) for rows in (1, 64)),
    Case("top_k", (10**7,), k=10**4, ordered=False),
    *(Case("keep_top", (rows, _VOCABULARY), k=50, deviation=3) for rows in (16, 64, 256)),
    *(Case("sort", (size,)) for size in (10**4, 10**6)),
    Case("median", (10**6,)),
]


def stress(size: int) -> list[Case]:
    """Calls to try on data that could slow them down."""
    return [
        Case("sort", (size,)),
        Case("argsort", (size,)),
        Case("nanmedian", (size,)),
        Case("nanmedian", (32, size // 32), 0),
        Case("kthvalue", (size // 1024, 1024), k=512),
        Case("kthvalue", (size // 2**17, 2**17), k=2**16),
        Case("top_k", (size,), k=100),
        Case("top_k", (size // 2**17, 2**17), k=50),
    ]
