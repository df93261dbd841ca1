"""A call of the accessor that reduces dimensions, plainly or by groups."""

from collections.abc import Callable, Sequence
from typing import Any

import xarray as xr
from numpy.typing import NDArray

from . import variables
from .groups import Groups, keys_of
from .variables import Names


class Reduction:
    """`beside` has the call's `weights` or `where`."""

    def __init__(
        self, function: str, labelled: Any, dim: Any, by: Any, nodata: Any, beside: dict[str, Any]
    ) -> None:
        self._function, self._nodata = function, nodata
        self._dims, self._groups = variables.dimensions(function, labelled, dim), None
        self._flattens = by is None and (dim is None or dim is ...)
        given = {name: array for name, array in beside.items() if array is not None}
        named_dims = None if dim is None else self._dims
        keys = [] if by is None else keys_of(function, labelled, by, named_dims)
        named = {"by" if len(keys) == 1 else f"by[{i}]": key for i, key in enumerate(keys)}
        labels = {name: own for name, (own, _) in named.items()}
        self._labelled, arrays = variables.aligned(function, labelled, given | labels)
        self._beside = {
            name: variables.plain(function, name, arrays[name].variable) for name in given
        }
        if by is None:
            return
        groups = Groups.of(function, [(arrays[name], own) for name, (_, own) in named.items()])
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
                return [self._by_groups(array, self._groups, grouped, leading)]
            return self._plainly(array, lambda *a, **k: [plain(*a, **k)], leading, [True])

        (result,) = self._map(reduce, 1)
        if q is None:
            return result
        # As in xarray, whose quantiles lose the scalar coordinates.
        scalars = [name for name, coordinate in result.coords.items() if coordinate.ndim == 0]
        return result.drop_vars(scalars).assign_coords(quantile=(leading, q))

    def apply_for_parts(
        self, function: Callable[..., Any], are_values: Sequence[bool]
    ) -> list[Any]:
        """For a function with several results, and no groups. A count is not a value."""
        return self._map(lambda a: self._plainly(a, function, (), are_values), len(are_values))

    def _map(self, reduce: Callable[[Any], list[Any]], count: int) -> list[Any]:
        """`reduce` gives a Variable for each of the results."""
        labelled, groups, reduced = self._labelled, self._groups, set(self._dims)
        gone = [name for name, own in labelled.coords.items() if reduced & set(own.dims)]
        coords = labelled.coords.to_dataset().drop_vars(gone)
        if groups is not None:
            coords = coords.assign_coords(groups.coordinates)
        if isinstance(labelled, xr.DataArray):
            return [
                xr.DataArray(part, coords.coords, name=labelled.name, attrs=part.attrs)
                for part in reduce(labelled)
            ]
        results = {}
        for name, array in labelled.data_vars.items():
            if name in coords.coords:  # the labels
                continue
            if not reduced & set(array.dims):
                same = array.variable if groups is None else groups.repeated(array.variable)
                results[name] = [same] * count
            elif variables.is_ordered(array):
                results[name] = reduce(array)
        return [
            xr.Dataset(
                {name: own[part] for name, own in results.items()}, coords.coords, labelled.attrs
            )
            for part in range(count)
        ]

    def _arguments(self, array: Any) -> tuple[Any, dict[str, Any]]:
        """Its Variable, broadcast against all that stands beside it, and the options for that."""
        is_one_of_many = isinstance(self._labelled, xr.Dataset)
        variable, nodata = variables.with_nodata(
            self._function, array, self._nodata, is_one_of_many
        )
        for other in (*self._beside.values(), *([self._groups.codes] if self._groups else ())):
            variable = variable.set_dims({**variable.sizes, **other.sizes})
        axes = tuple(a for a, name in enumerate(variable.dims) if name in self._dims)
        beside = {name: other.set_dims(variable.dims).data for name, other in self._beside.items()}
        return variable, {"axis": None if self._flattens else axes, "nodata": nodata, **beside}

    def _plainly(
        self, array: Any, function: Callable[..., Any], leading: Names, are_values: Sequence[bool]
    ) -> list[Any]:
        variable, options = self._arguments(array)
        dims = (*leading, *(name for name in variable.dims if name not in self._dims))
        return [
            xr.Variable(dims, part, variables.attributes(array, part.dtype, is_value))
            for part, is_value in zip(function(variable.data, **options), are_values, strict=True)
        ]

    def _by_groups(
        self, array: Any, groups: Groups, grouped: Callable[..., Any], leading: Names
    ) -> Any:
        (variable, options), count = self._arguments(array), groups.occur.size
        sizes = {name: size if name in self._dims else 1 for name, size in variable.sizes.items()}
        labels = groups.codes.set_dims(sizes).data
        kept, place = [name for name in variable.dims if name not in self._dims], options["axis"][0]
        axis = len(leading) + place  # of the groups
        values = grouped(variable.data, labels, groups=count, **options)
        values = values.reshape(values.shape[:axis] + groups.occur.shape + values.shape[axis + 1 :])
        dims = (*leading, *kept[:place], *groups.dims, *kept[place:])
        result = xr.Variable(dims, values, variables.attributes(array, values.dtype))

        # xarray's order.
        if len(groups.dims) > 1:
            return result.transpose(*kept, *leading, *groups.dims)
        (dim,) = groups.dims
        if isinstance(self._labelled, xr.Dataset):
            return result.transpose(dim, *leading, *kept)
        if groups.codes.ndim > 1:
            return result.transpose(*kept, dim, *leading)
        places = {name: a for a, name in enumerate(variable.dims)}
        places[dim] = places[groups.codes.dims[0]]
        return result.transpose(*sorted([*kept, dim], key=places.__getitem__), *leading)
