"""Sorts, top-k and quantiles of rows that differ in length.

`x` has one dimension, and row ``i`` is ``x[offsets[i]:offsets[i + 1]]``, as in CSR matrices, Arrow
lists and graph libraries.
"""

from ._api.ragged import argsort, median, quantile, sort, top_k

__all__ = ["argsort", "median", "quantile", "sort", "top_k"]
