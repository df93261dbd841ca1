"""Repeats a call without checking and planning it again.

Most calls come to one launch on their input. That launch depends only on the input's signature and
the other arguments, so a later call with the same ones can go straight to it.
"""

import functools
import os
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from . import _overrides
from ._call import DryRun, dry_run, rehearse
from ._dtypes import UINT8
from ._places import signers
from ._results import Array, ValuesIndices
from ._steps import MAX_TARGETS

Function = TypeVar("Function", bound=Callable[..., Any])

CAPACITY = 1024  # calls that are remembered
_PLAIN = frozenset([bool, int, float, str, type(None), type])


class Recipe:
    def __init__(self, record: DryRun) -> None:
        assert record.place is not None
        self.place = place = record.place
        self.plan, (_, values, indices) = record.launches[0]
        self.scalar = record.scalar
        results = (place.allocator(view.shape, view.dtype) for view in record.results)
        nbytes = self.plan.workspace_bytes
        self.values = next(results) if values else None
        self.indices = next(results) if indices else None
        self.workspace = place.allocator((nbytes,), UINT8) if nbytes else None

    def run(self, x: Array) -> Any:
        """None if the call must take the long way, which then names what is wrong."""
        place, address = self.place, self.place.address
        try:
            values = self.values() if self.values else None
            indices = self.indices() if self.indices else None
            workspace = self.workspace() if self.workspace else None
        except (MemoryError, RuntimeError):  # torch's is the latter
            return None
        owners = x, values, indices, workspace, None
        addresses = [0 if array is None else address(array) for array in owners]
        if not addresses[0]:
            return None
        place.submit(self.plan, addresses, owners)
        if values is None or indices is None:
            return place.wrap(indices if values is None else values, self.scalar)
        return ValuesIndices(place.wrap(values, self.scalar), place.wrap(indices, self.scalar))


def _recipe(record: DryRun) -> Recipe | bool:
    if record.temporary_bytes or len(record.launches) != 1:
        return False
    source = record.launches[0][1][0]
    return Recipe(record) if source and source.address else False  # else it writes a constant


# True after a call's first success, since many are never repeated. False if it has no recipe.
_recipes: dict[Hashable, Recipe | bool] = {}
os.register_at_fork(after_in_child=_recipes.clear)  # threads and queues do not survive


def _frozen(values: tuple[Any, ...]) -> Hashable:
    """Equal only for the same values of the same types, since k=1 is valid and k=True is not.

    None unless they are plain values, or short sequences of such.
    """
    kinds = tuple(map(type, values))
    if _PLAIN.issuperset(kinds):
        return kinds, values
    parts = []
    for kind, value in zip(kinds, values, strict=True):
        items = value if kind in (tuple, list) and len(value) <= MAX_TARGETS else [value]
        if not _PLAIN.issuperset(map(type, items)):
            return None
        parts.append(_frozen(tuple(items)))
    return kinds, tuple(parts)


def replayed(function: Function) -> Function:
    """For a public function of one array, which returns values, indices, or both."""

    @functools.wraps(function)
    def call(x: Array, /, *args: Any, **kwargs: Any) -> Any:
        signer = signers.get(type(x))
        arguments = _frozen((*args, *kwargs.values()))
        if signer is None or arguments is None or dry_run.get():
            return function(x, *args, **kwargs)
        key: Any = (function, type(x), signer(x), arguments, _overrides.current.get(), *kwargs)
        recipe = _recipes.get(key)
        if recipe is True:
            recipe = _recipes[key] = _recipe(rehearse(function, x, *args, **kwargs))
        if isinstance(recipe, Recipe) and (result := recipe.run(x)) is not None:
            return result
        result = function(x, *args, **kwargs)
        if len(_recipes) >= CAPACITY:
            _recipes.clear()
        _recipes.setdefault(key, True)
        return result

    return cast(Function, call)
