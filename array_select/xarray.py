"""Importing this module adds the accessor `order` to xarray's `DataArray` and `Dataset`.

>>> import xarray as xr
>>> import array_select.xarray
>>> rain = xr.DataArray([[1.0, 4.0], [9.0, 0.0], [2.0, 6.0]], dims=["day", "station"])
>>> rain.order.median("day").values
array([2., 4.])
"""

import functools
from collections.abc import Callable, Hashable, Iterable
from types import EllipsisType
from typing import Any

import numpy as np
import xarray as xr

from ._api.groups import group_median, group_quantile
from ._api.ordering import rankdata
from ._api.robust import sigma_clipped_stats
from ._api.statistics import nanmedian, nanquantile
from ._api.windows import rolling_median
from ._labelled import Reduction, dimensions, is_ordered, nodata_of, without_nodata
from ._ops import arguments
from ._results import ClippedStats

__all__ = ["OrderAccessor"]

Dims = Hashable | Iterable[Hashable] | EllipsisType | None
Labelled = Any  # a DataArray or a Dataset


class OrderAccessor:
    """Order statistics by the names of dimensions, in memory or over dask.

    Missing elements are skipped. For integers, `nodata` defaults to a variable's attribute
    ``nodata`` or ``_FillValue``. Dimensions, coordinates and names are those that xarray's own
    methods give. A Dataset's variables that hold no real numbers or times are dropped, unless they
    lack the dimension.
    """

    def __init__(self, labelled: Labelled) -> None:
        self._labelled = labelled

    def median(
        self, dim: Dims = None, *, by: Any = None, weights: Any = None, nodata: Any = None
    ) -> Labelled:
        """Return the median over some dimensions, or of each group along them.

        Parameters
        ----------
        dim : str or sequence of str, optional
            The dimensions to reduce. By default those of `by`, or else all.
        by : str, DataArray, Grouper or dict, optional
            What `groupby` takes for one key: a name such as ``"time.month"``, an array of labels,
            or a grouper such as ``TimeResampler("MS")``, alone or under its variable's name.
        weights : DataArray, optional
            As in `array_select.median`, and matched by the names of its dimensions.
        nodata : number, optional
            A value that marks missing elements.
        """
        reduction = Reduction("median", self._labelled, dim, by, nodata, {"weights": weights})
        return reduction.apply(nanmedian, group_median)

    def quantile(
        self,
        q: Any,
        dim: Dims = None,
        *,
        by: Any = None,
        weights: Any = None,
        method: str = "linear",
        nodata: Any = None,
    ) -> Labelled:
        """Return quantiles, with `q` as the coordinate ``quantile``.

        `method` is as in `array_select.quantile`, and the rest as in `median`.
        """
        flat, shape = arguments.probabilities("quantile", q, 1)
        if len(shape) > 1:
            raise ValueError(f"quantile: q must have at most one dimension, but has shape {shape}")
        reduction = Reduction("quantile", self._labelled, dim, by, nodata, {"weights": weights})
        q = np.reshape(flat, shape)
        plain, grouped = (
            functools.partial(function, q=q, method=method)
            for function in (nanquantile, group_quantile)
        )
        return reduction.apply(plain, grouped, q)

    def sigma_clipped_stats(self, dim: Dims = None, **options: Any) -> ClippedStats:
        """Return `array_select.sigma_clipped_stats`, each of whose six parts is labelled.

        Among its options, `where` is a DataArray.
        """
        nodata, beside = options.pop("nodata", None), {"where": options.pop("where", None)}
        for name in {"axis", "keepdims"} & options.keys():
            raise TypeError(f"sigma_clipped_stats: dim names the dimensions; do not pass {name}")
        reduction = Reduction("sigma_clipped_stats", self._labelled, dim, None, nodata, beside)
        function = functools.partial(sigma_clipped_stats, **options)
        return ClippedStats(*reduction.apply_for_parts(function, len(ClippedStats._fields)))

    def rolling_median(
        self,
        dim: Hashable,
        window: int,
        *,
        min_periods: int | None = None,
        center: bool = False,
        nodata: Any = None,
    ) -> Labelled:
        """Return the median of a window that moves along a dimension.

        `min_periods` is `min_count` of `array_select.rolling_median`: the valid elements that a
        window needs, which are all by default.
        """

        def medians(array: Any, axis: int) -> Any:
            own = nodata_of(array, nodata)
            options = {"min_count": min_periods, "center": center, "nodata": own}
            return rolling_median(array.data, window, axis, **options)

        return self._along("rolling_median", dim, medians, keeps_others=True)

    def rank(self, dim: Hashable) -> Labelled:
        """Return ranks along a dimension, from 1. Ties share their mean; a missing one is NaN."""

        def ranks(array: Any, axis: int) -> Any:
            x, nodata = array.data, nodata_of(array, None)
            found = rankdata(x, axis=axis, nan_policy="omit")
            if nodata is None:
                return found
            missing = x == nodata
            return np.where(
                missing, np.nan, found - (x > nodata) * missing.sum(axis, keepdims=True)
            )

        return self._along("rank", dim, ranks, keeps_others=False)

    def _along(
        self, function: str, dim: Hashable, compute: Callable[[Any, int], Any], keeps_others: bool
    ) -> Labelled:
        """For a result of the same shape. The others are a Dataset's variables without `dim`."""
        labelled = self._labelled
        dimensions(function, labelled, [dim])

        def of_array(array: Any) -> Any:
            result = array.copy(deep=False, data=compute(array, array.get_axis_num(dim)))
            result.attrs, result.encoding = without_nodata(array, result.dtype), {}
            return result

        if isinstance(labelled, xr.DataArray):
            return of_array(labelled)
        variables = {
            name: of_array(array) if dim in array.dims else array
            for name, array in labelled.data_vars.items()
            if (is_ordered(array) if dim in array.dims else keeps_others)
        }
        return xr.Dataset(variables, labelled.coords, labelled.attrs)


xr.register_dataarray_accessor("order")(OrderAccessor)
xr.register_dataset_accessor("order")(OrderAccessor)
