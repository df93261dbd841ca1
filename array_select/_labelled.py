"""Reductions of xarray's objects: from names to axes, and from results back to labelled ones."""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.groupers import Grouper, TimeResampler, UniqueGrouper

from . import _dtypes

NODATA_ATTRIBUTES = ("nodata", "_FillValue")
Names = tuple[Hashable, ...]


def is_ordered(array: Any) -> bool:
    dtype = _dtypes.lookup(array.dtype)
    return dtype is not None and dtype.kind != "c"


def nodata_of(array: Any, given: Any) -> Any:
    if given is not None or array.dtype.kind not in "iu":
        return given
    declared = (array.attrs.get(name) for name in NODATA_ATTRIBUTES)
    return next((value for value in declared if value is not None), None)


def without_nodata(array: Any, dtype: Any) -> dict[Hashable, Any]:
    """Its attributes for a result of `dtype`. Floats that come from integers use NaN instead."""
    stale = NODATA_ATTRIBUTES if array.dtype != dtype else ()
    return {name: value for name, value in array.attrs.items() if name not in stale}


def dimensions(function: str, labelled: Any, dim: Any) -> Names:
    if dim is None or dim is ...:
        return tuple(labelled.dims)
    is_one = isinstance(dim, str) or not isinstance(dim, Iterable)
    names = (dim,) if is_one else tuple(dim)
    for name in names:
        if name not in labelled.dims:
            raise ValueError(
                f"{function}: dim must be among {tuple(labelled.dims)}, but has {name!r}"
            )
    return names


def _matched(function: str, name: str, array: Any, labelled: Any) -> Any:
    """A DataArray that stands beside the data, as a Variable."""
    if not isinstance(array, xr.DataArray):
        raise TypeError(f"{function}: {name} must be a DataArray, but is a {type(array).__name__}")
    if not set(array.dims) <= set(labelled.dims):
        raise ValueError(
            f"{function}: {name} has the dimensions {array.dims}, but the data have "
            f"{tuple(labelled.dims)}"
        )
    try:
        xr.align(labelled, array, join="exact", copy=False)
    except ValueError as error:
        raise ValueError(f"{function}: {name} does not line up with the data: {error}") from None
    return array.variable


class Groups(NamedTuple):
    codes: Any  # a Variable: each element's group, or -1
    coordinate: Any  # a Variable along the new dimension
    occur: NDArray[np.bool_]  # bins and periods may be empty

    @classmethod
    def of(cls, function: str, labelled: Any, by: Any, dims: Names | None) -> "Groups":
        """xarray's groupers number the groups. `dims` are those that the user named."""
        key, grouper = by, UniqueGrouper()
        if isinstance(by, Mapping):
            if len(by) != 1:
                raise ValueError(f"{function}: by must have one key, but has {list(by)}")
            ((key, grouper),) = by.items()
        elif isinstance(by, Grouper):
            key, grouper = (
                _only_dimension(function, labelled, dims, isinstance(by, TimeResampler)),
                by,
            )
        elif isinstance(by, np.ndarray | list):
            key = xr.DataArray(by, dims=_only_dimension(function, labelled, dims, False))
        labels = key if isinstance(key, xr.DataArray) else labelled[key]
        _matched(function, "by", labels, labelled)
        if (
            labels.chunks is not None
            and isinstance(grouper, UniqueGrouper)
            and grouper.labels is None
        ):
            raise ValueError(
                f"{function}: by is lazy, so its groups are unknown; compute it, or pass "
                "by={name: UniqueGrouper(labels=...)}"
            )
        encoded = copy.copy(grouper).factorize(
            labels.rename("group") if labels.name is None else labels
        )
        unique, index = encoded.unique_coord, encoded.full_index
        coordinate = xr.Variable(unique.dims, index, unique.attrs)
        return cls(encoded.codes.variable, coordinate, index.isin(unique.values))

    def repeated(self, variable: Any) -> Any:
        """The result of a variable that lacks the reduced dimensions: itself, in every group."""
        same = variable.set_dims({self.dim: self.occur.size, **variable.sizes})
        return same if self.occur.all() else same.where(xr.Variable(self.dim, self.occur))

    @property
    def dim(self) -> Hashable:
        name: Hashable = self.coordinate.dims[0]
        return name


def _only_dimension(function: str, labelled: Any, dims: Names | None, of_times: bool) -> Hashable:
    """The one that labels without a name lie along."""
    names = list(labelled.dims if dims is None else dims)
    if of_times:
        names = [name for name in names if labelled[name].dtype.kind in "mMO"]
    if len(names) != 1:
        raise ValueError(
            f"{function}: by does not say which dimension it groups; pass that one as dim, or "
            "give by as a DataArray or under a name"
        )
    return names[0]


class Reduction:
    """One call of the accessor that reduces dimensions. `beside` has its `weights` or `where`."""

    def __init__(
        self, function: str, labelled: Any, dim: Any, by: Any, nodata: Any, beside: dict[str, Any]
    ) -> None:
        self._function, self._labelled, self._nodata = function, labelled, nodata
        self._dims, self._groups = dimensions(function, labelled, dim), None
        self._beside = {
            name: _matched(function, name, array, labelled)
            for name, array in beside.items()
            if array is not None
        }
        if by is None:
            return
        groups = Groups.of(function, labelled, by, None if dim is None else self._dims)
        if dim is None:
            self._dims = groups.codes.dims
        if not set(groups.codes.dims) <= set(self._dims):
            raise ValueError(
                f"{function}: dim must include the dimensions of by, {groups.codes.dims}, "
                f"but is {dim!r}"
            )
        self._groups = groups

    def apply(
        self, plain: Callable[..., Any], grouped: Callable[..., Any], q: NDArray[Any] | None = None
    ) -> Any:
        """`plain` and `grouped` are called as `nanmedian` and `group_median` are."""
        leading: Names = ("quantile",) if q is not None and q.ndim else ()

        def reduce(array: Any) -> list[Any]:
            if self._groups is not None:
                return [self._by_groups(array, self._groups, plain, grouped, leading)]
            return self._plainly(array, lambda *a, **k: [plain(*a, **k)], leading)

        (result,) = self._map(reduce, 1)
        if q is None:
            return result
        # As in xarray, whose quantiles lose the scalar coordinates.
        scalars = [name for name, coordinate in result.coords.items() if coordinate.ndim == 0]
        return result.drop_vars(scalars).assign_coords(quantile=(leading, q))

    def apply_for_parts(self, function: Callable[..., Any], count: int) -> list[Any]:
        """For a function with so many results, and no groups."""
        return self._map(lambda array: self._plainly(array, function, ()), count)

    def _map(self, reduce: Callable[[Any], list[Any]], count: int) -> list[Any]:
        """`reduce` gives a Variable for each of the results."""
        labelled, groups, reduced = self._labelled, self._groups, set(self._dims)
        gone = [name for name, own in labelled.coords.items() if reduced & set(own.dims)]
        coords = labelled.coords.to_dataset().drop_vars(gone)
        if groups is not None:
            coords = coords.assign_coords({groups.dim: groups.coordinate})
        if isinstance(labelled, xr.DataArray):
            return [
                xr.DataArray(part, coords.coords, name=labelled.name, attrs=part.attrs)
                for part in reduce(labelled)
            ]
        variables = {}
        for name, array in labelled.data_vars.items():
            if name in coords.coords:  # the labels
                continue
            if not reduced & set(array.dims):
                same = array.variable if groups is None else groups.repeated(array.variable)
                variables[name] = [same] * count
            elif is_ordered(array):
                variables[name] = reduce(array)
        return [
            xr.Dataset(
                {name: own[part] for name, own in variables.items()}, coords.coords, labelled.attrs
            )
            for part in range(count)
        ]

    def _arguments(self, array: Any, variable: Any) -> dict[str, Any]:
        """For the data of `variable`, which is `array` or a broadcast of it."""
        axes = tuple(a for a, name in enumerate(variable.dims) if name in self._dims)
        found = {"axis": axes, "nodata": nodata_of(array, self._nodata)}
        for name, other in self._beside.items():
            if not set(other.dims) <= set(variable.dims):
                raise ValueError(
                    f"{self._function}: {name} has the dimensions {other.dims}, but "
                    f"{array.name!r} has {array.dims}"
                )
            found[name] = other.set_dims(variable.dims).data
        return found

    def _plainly(self, array: Any, function: Callable[..., Any], leading: Names) -> list[Any]:
        dims = (*leading, *(name for name in array.dims if name not in self._dims))
        parts = function(array.data, **self._arguments(array, array.variable))
        return [xr.Variable(dims, part, without_nodata(array, part.dtype)) for part in parts]

    def _by_groups(
        self,
        array: Any,
        groups: Groups,
        plain: Callable[..., Any],
        grouped: Callable[..., Any],
        leading: Names,
    ) -> Any:
        variable = array.variable.set_dims({**array.sizes, **groups.codes.sizes})
        options, count = self._arguments(array, variable), groups.coordinate.size
        sizes = {name: size if name in self._dims else 1 for name, size in variable.sizes.items()}
        labels = groups.codes.set_dims(sizes).data
        kept, place = [name for name in variable.dims if name not in self._dims], options["axis"][0]
        if "weights" in options:  # the functions for groups take none
            each = [
                plain(variable.data, where=labels == group, **options) for group in range(count)
            ]
            values = np.stack(each, len(leading) + place)
        else:
            values = grouped(variable.data, labels, groups=count, **options)
        dims = (*leading, *kept[:place], groups.dim, *kept[place:])
        result = xr.Variable(dims, values, without_nodata(array, values.dtype))

        # xarray's order.
        if isinstance(self._labelled, xr.Dataset):
            return result.transpose(groups.dim, *leading, *kept)
        if groups.codes.ndim > 1:
            return result.transpose(*kept, groups.dim, *leading)
        places = {name: a for a, name in enumerate(variable.dims)}
        places[groups.dim] = places[groups.codes.dims[0]]
        return result.transpose(*sorted([*kept, groups.dim], key=places.__getitem__), *leading)
