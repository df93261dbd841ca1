"""The eager calls that tasks make on their own flat arrays."""

from typing import Any

from numpy.typing import NDArray

from ... import _masked
from ..._dtypes import INT64
from ..._engine import calls
from ..._ops.search import SearchSorted
from ..._ops.sort import Sort
from ..._ops.take import TakeAlongAxis


def sort(values: NDArray[Any]) -> Any:
    return calls.run(Sort("sort", None), (values,))


def order_of(values: NDArray[Any]) -> Any:
    return calls.run(Sort("argsort", None, index_dtype=INT64), (values,))


def search(ordered: NDArray[Any], needles: NDArray[Any], side: str) -> Any:
    return calls.run(*SearchSorted.check("searchsorted", side).on((ordered, needles)))


def taken(values: NDArray[Any], indices: NDArray[Any]) -> Any:
    take = TakeAlongAxis("take_along_axis", None, checks_range=False)
    return _masked.run(take, (values, indices))
