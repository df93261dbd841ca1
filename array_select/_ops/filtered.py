"""What the operations that can skip elements have in common: `nodata`, and arrays beside `x`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .._dtypes import DType, to_bits
from .._engine.operation import Operation
from .._engine.view import View
from .._libraries.contents import NUMBER_THE_LABELS
from .._shapes import Shape, Shaped
from . import times
from .constants import Constant
from .rows import Axes

Input = TypeVar("Input")


@dataclass
class Filtered(Operation):
    """Its inputs are `x`, and then those that `beside` names.

    - "where" has bools, and skips the false ones. "mask" stands in its place, and skips the true.
    - "weights" has real numbers, and "labels" has integers.
    """

    axis: int | Shape | None = field(default=None, kw_only=True)
    nodata: float | Constant | None = field(default=None, kw_only=True)  # the Constant is a time
    beside: tuple[str, ...] = field(default=(), kw_only=True)
    # For a masked `x`: the results come as a list, and the last says which slices are empty.
    reports_empty: bool = field(default=False, kw_only=True)

    def with_arrays(
        self, x: Any, where: Any = None, weights: Any = None, labels: Any = None
    ) -> tuple[Any, ...]:
        """Note which of these are given, and return the inputs."""
        if where is None and weights is None and labels is None:
            self.beside = ()
            return (x,)
        # True is NumPy's default.
        arrays = {"where": None if where is True else where, "weights": weights, "labels": labels}
        given = {name: array for name, array in arrays.items() if array is not None}
        self.beside = tuple(given)
        return x, *given.values()

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x", *self.beside)

    @property
    def gives_scalars(self) -> bool:
        return not self.reports_empty

    def pack(self, results: Sequence[Any]) -> Any:
        if len(results) == 1:
            return results[0]
        return list(results) if self.reports_empty else super().pack(results)

    def nodata_bits(self, dtype: DType) -> int | None:
        return None if self.nodata is None else nodata_bits(self.function, self.nodata, dtype)

    def named(self, inputs: Sequence[Input]) -> dict[str, Input]:
        """The inputs beside `x`."""
        return dict(zip(self.beside, inputs[1:], strict=True))

    def check_beside(self, inputs: Sequence[Shaped]) -> None:
        for name, (shape, dtype) in self.named(inputs).items():
            check_kind(self.function, name, dtype)
            self.axes_of(name, shape, inputs[0].shape)

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Shape:
        rank = len(x_shape)
        trailing = tuple(range(rank - len(shape), rank))
        broadcasts = len(shape) <= rank and all(
            size == 1 or size == x_shape[axis] for size, axis in zip(shape, trailing, strict=True)
        )
        if name in ("where", "mask"):
            if broadcasts:
                return trailing
            raise ValueError(
                f"{self.function}: {name} must broadcast to the shape of x, {x_shape}, "
                f"but has shape {shape}"
            )

        found = Axes.of(self.function, x_shape, self.axis)
        reduced = () if found.adds_axis else found.axes
        if isinstance(self.axis, tuple) and rank:  # in the order given, as NumPy has it
            reduced = tuple([axis % rank for axis in self.axis])
        reduced_shape = tuple([x_shape[axis] for axis in reduced])
        has_rank = broadcasts and len(shape) == rank
        if name == "labels":  # they are the same for every slice
            has_rank = has_rank and all(shape[a] == 1 for a in trailing if a not in reduced)
        if shape == reduced_shape and not (has_rank and shape == x_shape):
            return reduced
        if has_rank:
            return trailing
        other = f", or have the rank of x and broadcast to {x_shape}" if name == "weights" else ""
        raise ValueError(
            f"{self.function}: {name} must have the shape of the reduced axes, {reduced_shape}"
            f"{other}, but has shape {shape}"
        )

    def aligned(self, inputs: Sequence[View], shape: Shape) -> dict[str, View]:
        """The views beside `x`, each with the shape of its rows: its own, or with one axis more."""
        views = {}
        for name, view in self.named(inputs).items():
            strides = [0] * len(shape)
            axes = self.axes_of(name, view.shape, inputs[0].shape)
            for axis, size, stride in zip(axes, view.shape, view.strides, strict=True):
                strides[axis] = 0 if size == 1 else stride
            views[name] = view._replace(shape=shape, strides=tuple(strides))
        return views


_KINDS = {
    "where": ("b", "bools"),
    "mask": ("b", "bools"),
    "weights": ("biuf", "real numbers"),
    "labels": ("biu", "integers"),
    "offsets": ("iu", "integers"),
}


def check_kind(function: str, name: str, dtype: DType) -> None:
    """For an array beside `x`."""
    kinds, wanted = _KINDS[name]
    if dtype.kind not in kinds:
        raise TypeError(
            f"{function}: {name} must hold {wanted}, but has dtype {dtype.name}"
            + (f"; {NUMBER_THE_LABELS}" if name == "labels" else "")
        )


def nodata_bits(function: str, nodata: float | Constant, dtype: DType) -> int | None:
    """None for a NaN, which is skipped anyway."""
    if isinstance(nodata, Constant):
        return times.bits_in(function, "nodata", nodata.array(), dtype)
    bits = to_bits(nodata, dtype)
    if bits is None:
        raise ValueError(f"{function}: nodata must fit in {dtype.name}, but is {nodata!r}")
    return bits if nodata == nodata else None


def where_of(views: dict[str, View]) -> dict[str, Any]:
    """The fields of a request that say which elements it skips."""
    return {"where": views.get("where", views.get("mask")), "where_is_mask": "mask" in views}
