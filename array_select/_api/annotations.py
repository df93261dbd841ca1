"""The types that the public functions' signatures name, here and in the stub of cmake/stub.py."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeVar

Axes = int | Sequence[int] | None
BorderMode = Literal["reflect", "constant", "nearest", "mirror", "wrap"]
NanPosition = Literal["last", "first"]
MedianMethod = Literal["linear", "lower", "higher"]
QuantileMethod = Literal[
    "linear",
    "lower",
    "higher",
    "nearest",
    "midpoint",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]


# A library may not be installed, so its arrays are known by a member that NumPy's arrays lack.
class TorchTensor(Protocol):
    def is_contiguous(self) -> Any: ...


class JaxArray(Protocol):
    def block_until_ready(self) -> Any: ...


class DaskArray(Protocol):
    def __dask_graph__(self) -> Any: ...


class CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class UsmArray(Protocol):
    @property
    def __sycl_usm_array_interface__(self) -> Any: ...


class TableOrLabelled(Protocol):
    def to_numpy(self) -> Any: ...


class HasMask(Protocol):
    @property
    def mask(self) -> Any: ...


class HasUnit(Protocol):
    @property
    def unit(self) -> Any: ...


# The type of its results depends on the data inside, and on the function.
Wrapper = TableOrLabelled | HasMask | HasUnit

# An array whose results are of its own type. Any other input gives NumPy's arrays.
OwnArray = TypeVar("OwnArray", bound=TorchTensor | JaxArray | DaskArray | CudaArray | UsmArray)
