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
from numpy.typing import NDArray

from ._api.annotations import QuantileMethod
from ._api.groups import group_median, group_quantile
from ._api.modes import mode
from ._api.ordering import rankdata
from ._api.robust import sigma_clipped_stats
from ._api.statistics import nanmedian, nanquantile
from ._api.windows import rolling_median, rolling_quantile
from ._integrations.xarray import variables
from ._integrations.xarray.reduction import Reduction
from ._ops import arguments
from ._results import ClippedStats, ValuesCounts
from ._wrapped import units

__all__ = ["OrderAccessor"]

Dims = Hashable | Iterable[Hashable] | EllipsisType | None
Labelled = Any  # a DataArray or a Dataset


def _quantiles(function: str, q: Any) -> NDArray[np.float64]:
    flat, shape = arguments.probabilities(function, q, 1)
    if len(shape) > 1:
        raise ValueError(f"{function}: q must have at most one dimension, but has shape {shape}")
    return np.reshape(flat, shape)


class OrderAccessor:
    """Order statistics by the names of dimensions, in memory or over dask.

    Missing elements are skipped. `nodata` defaults to a variable's attributes ``nodata``,
    ``_FillValue`` and ``missing_value``. Dimensions, coordinates and names are those that xarray's
    own methods give. A Dataset's variables that hold no real numbers or times are dropped, unless
    they lack the dimension.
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
        by : str, DataArray, Grouper, list or dict, optional
            What `groupby` takes: a name such as ``"time.month"``, an array of labels, or a grouper
            such as ``TimeResampler("MS")``. Several keys are a list of names, or a dict from names
            to groupers.
        weights : DataArray, optional
            As in `array_select.median`, and aligned with the data by its dimensions and labels.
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
        method: QuantileMethod = "linear",
        nodata: Any = None,
    ) -> Labelled:
        """Return quantiles, with `q` as the coordinate ``quantile``.

        `method` is as in `array_select.quantile`, and the rest as in `median`.
        """
        q = _quantiles("quantile", q)
        reduction = Reduction("quantile", self._labelled, dim, by, nodata, {"weights": weights})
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
        are_values = [name != "count" for name in ClippedStats._fields]
        return ClippedStats(*reduction.apply_for_parts(function, are_values))

    def mode(self, dim: Dims = None, *, where: Any = None, nodata: Any = None) -> ValuesCounts:
        """Return the commonest value over some dimensions, and its count, each of them labelled.

        `where` is a DataArray, and the rest is as in `array_select.mode`.
        """
        reduction = Reduction("mode", self._labelled, dim, None, nodata, {"where": where})
        return ValuesCounts(*reduction.apply_for_parts(mode, [True, False]))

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

        def medians(x: Any, axis: int, own: Any) -> Any:
            return rolling_median(x, window, axis, min_count=min_periods, center=center, nodata=own)

        return self._along("rolling_median", dim, medians, nodata, gives_values=True)

    def rolling_quantile(
        self,
        dim: Hashable,
        window: int,
        q: Any,
        *,
        min_periods: int | None = None,
        center: bool = False,
        method: QuantileMethod = "linear",
        nodata: Any = None,
    ) -> Labelled:
        """Return quantiles of a window that moves along a dimension, all from one pass.

        `q` becomes the coordinate ``quantile``, which is the first dimension if there are several.
        `method` is as in `array_select.quantile`, and the rest as in `rolling_median`.
        """
        q = _quantiles("rolling_quantile", q)

        def quantiles(x: Any, axis: int, own: Any) -> Any:
            return rolling_quantile(
                x, window, q, axis, min_count=min_periods, center=center, method=method, nodata=own
            )

        leading = ("quantile",) * q.ndim
        found = self._along("rolling_quantile", dim, quantiles, nodata, True, leading)
        return found.assign_coords(quantile=(leading, q))

    def rank(self, dim: Hashable) -> Labelled:
        """Return ranks along a dimension, from 1. Ties share their mean; a missing one is NaN."""

        def ranks(data: Any, axis: int, nodata: Any) -> Any:
            x, _ = units.split(data)
            found = rankdata(x, axis=axis, nan_policy="omit")
            if nodata is None:
                return found
            missing = x == nodata
            return np.where(
                missing, np.nan, found - (x > nodata) * missing.sum(axis, keepdims=True)
            )

        return self._along("rank", dim, ranks, None, gives_values=False)

    def _along(
        self,
        function: str,
        dim: Hashable,
        compute: Callable[[Any, int, Any], Any],
        nodata: Any,
        gives_values: bool,
        leading: variables.Names = (),
    ) -> Labelled:
        """For a result of the same shape, after any `leading` dimensions.

        `compute` gets the data, their axis and their `nodata`.
        A Dataset's variables without `dim` stay as they are among values, but have no ranks.
        """
        labelled = self._labelled
        variables.dimensions(function, labelled, [dim])
        is_dataset = isinstance(labelled, xr.Dataset)

        def of_array(array: Any) -> Any:
            variable, own = variables.with_nodata(function, array, nodata, is_dataset)
            data = compute(variable.data, array.get_axis_num(dim), own)
            attrs = variables.attributes(array, data.dtype, gives_values)
            return xr.DataArray(data, array.coords, (*leading, *array.dims), array.name, attrs)

        if not is_dataset:
            return of_array(labelled)
        results = {
            name: of_array(array) if dim in array.dims else array
            for name, array in labelled.data_vars.items()
            if (variables.is_ordered(array) if dim in array.dims else gives_values)
        }
        return xr.Dataset(results, labelled.coords, labelled.attrs)


xr.register_dataarray_accessor("order")(OrderAccessor)
xr.register_dataset_accessor("order")(OrderAccessor)
