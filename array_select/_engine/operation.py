"""What the engine needs of an operation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from .._dtypes import DType
from .._results import Array, ValuesIndices
from .._shapes import Shape, Shaped
from .builder import Builder
from .view import View


class Result(NamedTuple):
    name: str
    shape: Shape | None  # None if it depends on the data; `lower` then declares the result
    dtype: DType


@dataclass
class Operation(ABC):
    """All that a call asks, apart from its arrays.

    Its fields are part of the cache's key, so they must be hashable. If it has a `k`, that is an
    int, and if it has a `q`, that is a tuple of floats: `family.py` lets those vary, as sizes do.

    It has three steps:

    - `check`, a class method, makes it from the user's arguments, and looks at no array.
    - `infer` gives its results' shapes and dtypes, and raises what depends on those of the inputs.
    - `lower` gives its launches. By then nothing can be wrong with the arguments.
    """

    function: str  # the public name, for messages alone

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x",)

    @property
    def out_names(self) -> tuple[str, ...]:
        """One for each result, if the operation takes `out`."""
        return ("out",)

    @property
    def returns_values(self) -> bool:
        """Whether the results hold values of the first input, which would lose its gradient."""
        return True

    @property
    def gives_scalars(self) -> bool:
        """Whether a 0-d NumPy result becomes a scalar, as it does in NumPy's reductions."""
        return True

    @property
    def takes_strides(self) -> bool:
        """If not, every array must be C-contiguous."""
        return True

    @property
    def works_in_place(self) -> bool:
        """Whether `out` may be the first input. `lower` then gets `out` with its own strides."""
        return False

    def on(self, inputs: tuple[Any, ...]) -> tuple[Self, tuple[Any, ...]]:
        """The operation and the inputs that run. Some inputs may become part of the operation."""
        return self, inputs

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Sequence[int | None]:
        """For each dimension of a further input: the axis of `x` that it lies along, if any."""
        return range(len(shape))

    def check_values(self, others: Sequence[Array]) -> None:  # noqa: B027
        """Refuse bad values in the inputs after the first. Only calls on the host ask this."""

    @abstractmethod
    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]: ...

    @abstractmethod
    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        """`results` are dense, and are those whose shape `infer` knew."""

    def pack(self, results: Sequence[Array]) -> Any:
        """What the public function returns."""
        return results[0] if len(results) == 1 else ValuesIndices(*results)


PAIR = ("out.values", "out.indices")
