"""The operations of array_select.lowlevel, whose rows are the trailing dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._dtypes import DType
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import Ordering, Query, Request
from .._engine.view import View
from .._shapes import Shape, Shaped
from . import arguments, steps
from .rows import Axes, Rows


@dataclass
class Trailing(Operation):
    dims_name: str
    dims: int
    index_dtype: DType

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("src",)

    @property
    def takes_strides(self) -> bool:
        return False

    def axes(self, shape: Shape) -> Axes:
        if not 1 <= self.dims <= len(shape):
            raise ValueError(
                f"{self.function}: {self.dims_name} must be from 1 to {len(shape)}, "
                f"but is {self.dims}"
            )
        axes = Axes.of(self.function, shape, tuple(range(-self.dims, 0)))
        arguments.check_indexable(self.function, self.index_dtype, axes.length)
        return axes


@dataclass
class TrailingSort(Trailing):
    descending: bool
    gives_indices: bool

    @property
    def out_names(self) -> tuple[str, ...]:
        return ("dst",)

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (src,) = inputs
        self.axes(src.shape)
        return [Result("dst", src.shape, self.index_dtype if self.gives_indices else src.dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        (src,) = inputs
        if src.size:
            rows = Rows(src, self.axes(src.shape).axes)
            step = steps.argsort if self.gives_indices else steps.sort
            step(builder, rows, rows.shaped(results[0], rows.length), Ordering(self.descending))


@dataclass
class TrailingSelect(Trailing):
    k: int | None  # None asks for the lower median of what is not NaN

    @property
    def out_names(self) -> tuple[str, ...]:
        return ("values", "indices")

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (src,) = inputs
        axes = self.axes(src.shape)
        if src.dtype.kind == "c":
            raise ValueError(f"{self.function}: src must be real, but has dtype {src.dtype.name}")
        if self.k is not None and axes.length:
            arguments.check_k(self.function, self.k, 1, axes.length)
        shape = axes.reduced_shape(keepdims=False)
        return [Result("values", shape, src.dtype), Result("indices", shape, self.index_dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        (src,) = inputs
        if not src.size:
            return
        rows = Rows(src, self.axes(src.shape).axes)
        values, indices = (rows.shaped(result, 1) for result in results)
        if self.k is None:
            query = Query("lower", quantiles=(0.5,), skip_missing=True)
        else:
            query = Query(ranks=(self.k - 1,))
        builder.launch(
            Request("select", src, values=values, indices=indices, query=query),
            rows.placing(values),
        )
