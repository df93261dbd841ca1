"""The accessor's `by`, as the integer labels that the group functions take."""

import copy
import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.groupers import Grouper, TimeResampler, UniqueGrouper

from .variables import Names

Key = tuple[Any, Any]  # a DataArray of labels, and its grouper


def keys_of(function: str, labelled: Any, by: Any, dims: Names | None) -> list[Key]:
    """`dims` are those that the user named."""
    if isinstance(by, Mapping):
        pairs = list(by.items())
    elif isinstance(by, Grouper):
        pairs = [(_only_dimension(function, labelled, dims, isinstance(by, TimeResampler)), by)]
    elif isinstance(by, list | tuple) and _are_names(labelled, by):
        pairs = [(key, UniqueGrouper()) for key in by]
    elif isinstance(by, np.ndarray | list):
        labels = xr.DataArray(by, dims=_only_dimension(function, labelled, dims, False))
        pairs = [(labels, UniqueGrouper())]
    else:
        pairs = [(by, UniqueGrouper())]
    if not pairs:
        raise ValueError(f"{function}: by must have a key, but is {by!r}")
    return [(key if isinstance(key, xr.DataArray) else labelled[key], own) for key, own in pairs]


def _are_names(labelled: Any, keys: Sequence[Any]) -> bool:
    """Whether they name distinct variables, dimensions or parts of a time, and are not labels."""
    known = {*labelled.dims, *getattr(labelled, "variables", labelled.coords)}
    named = {k for k in keys if isinstance(k, str) and known & {k, k.partition(".")[0]}}
    return 0 < len(named) == len(keys)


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


class Groups(NamedTuple):
    """There is one for each combination of the keys' values, in C order."""

    codes: Any  # a Variable: each element's group, or -1
    coordinates: dict[Hashable, Any]  # a Variable along each new dimension
    occur: NDArray[np.bool_]  # with those dimensions; bins, periods and combinations may be empty

    @classmethod
    def of(cls, function: str, keys: list[Key]) -> "Groups":
        """xarray's groupers number each key's values."""
        codes, coordinates = None, {}
        for labels, grouper in keys:
            is_lazy = labels.chunks is not None
            if is_lazy and isinstance(grouper, UniqueGrouper) and grouper.labels is None:
                raise ValueError(
                    f"{function}: by is lazy, so its groups are unknown; compute it, or pass "
                    "by={name: UniqueGrouper(labels=...)}"
                )
            named = labels.rename("group") if labels.name is None else labels
            encoded = copy.copy(grouper).factorize(named)
            unique, index, own = encoded.unique_coord, encoded.full_index, encoded.codes.variable
            if unique.dims[0] in coordinates:
                raise ValueError(f"{function}: by has two keys named {unique.dims[0]!r}")
            coordinates[unique.dims[0]] = xr.Variable(unique.dims, index, unique.attrs)
            if codes is not None:
                own = (codes * len(index) + own).where((codes >= 0) & (own >= 0), -1)
            codes = own.astype(np.int64)

        assert codes is not None
        shape = tuple([coordinate.size for coordinate in coordinates.values()])
        occur = np.ones(math.prod(shape), bool)
        if codes.chunks is None:
            occur = np.bincount(codes.values.ravel() + 1, minlength=occur.size + 1)[1:] > 0
        return cls(codes, coordinates, occur.reshape(shape))

    @property
    def dims(self) -> Names:
        return tuple(self.coordinates)

    def repeated(self, variable: Any) -> Any:
        """The result of a variable that lacks the reduced dimensions: itself, in every group."""
        occur = xr.Variable(self.dims, self.occur)
        same = variable.set_dims({**occur.sizes, **variable.sizes})
        same = same.transpose(..., *self.dims) if occur.ndim > 1 else same  # as in xarray
        return same if self.occur.all() else same.where(occur)
