"""One call of a public function: its place, its memory, and its launches."""

import functools
import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from . import _overrides, _places
from ._dtypes import INT32, UINT8, DType, numbers
from ._places.base import Place
from ._request import DeviceFacts, Request
from ._results import Array
from ._view import Shape, View, dense_strides


@dataclass
class DryRun(BaseException):
    """Records a call instead of running it, and is raised where the call needs real data."""

    place: Place | None = None
    # Each is a plan, with its input, values and indices.
    launches: list[tuple[Any, tuple[View | None, ...]]] = field(default_factory=list)
    results: list[View] = field(default_factory=list)
    scalar: bool = False
    temporary_bytes: int = 0


dry_run: ContextVar[DryRun | None] = ContextVar("dry_run", default=None)


def rehearse(function: Callable[..., Any], *args: Any, **kwargs: Any) -> DryRun:
    """Check a call's arguments and plan it, up to the first step that needs data."""
    record = DryRun()
    token = dry_run.set(record)
    try:
        function(*args, **kwargs)
    except DryRun:
        return record.with_traceback(None)
    finally:
        dry_run.reset(token)
    raise TypeError(f"explain: function must be one of array_select's, but is {function!r}")


@functools.lru_cache(maxsize=1024)
def _plan(
    native: ModuleType,
    facts: DeviceFacts,
    overrides: _overrides.Overrides,
    *fields: Any,
    **options: Any,
) -> Any:
    return native.plan(
        Request(*fields, **options), facts, overrides.strategy, dict(overrides.tuning)
    )


class Call:
    """`x` is the first array argument; the call runs where that lives."""

    def __init__(
        self, function: str, x: Array, place: Place | None = None, name: str = "x"
    ) -> None:
        self.function = function
        self.place = place or _places.place_of(function, name, x)
        self.overrides = _overrides.current.get()
        self.facts = self.overrides.device or self.place.facts
        self.dry = dry_run.get()
        if self.dry:
            self.dry.place = self.place
        self._array = x
        self._outs: list[tuple[Array, View, View]] = []  # the argument, its view, what is written
        self.x = self.view(name, x)

    def tuning(self, name: str) -> int:
        return int(dict(self.overrides.tuning).get(name, self.place.native.tuning[name]))

    def view(self, name: str, array: Array) -> View:
        view = self.place.view(self.function, name, array)
        if self.dry and view.original is not None:
            self.dry.temporary_bytes += view.nbytes
        return view

    def returns_values(self) -> None:
        """Say that the results hold values of `x`, and not only indices."""
        self.place.refuse_gradient(self.function, "x", self._array)

    def require_real(self) -> None:
        if self.x.dtype.kind == "c":
            raise TypeError(f"{self.function}: x must be real, but has dtype {self.x.dtype.name}")

    # Memory

    def _allocate(self, shape: Shape, dtype: DType) -> View:
        if self.dry:
            return View(0, shape, dense_strides(shape), dtype, None)
        nbytes = math.prod(shape) * dtype.size
        try:
            if nbytes >> 56:  # beyond any address space; some libraries would overflow
                raise MemoryError
            return self.place.empty(shape, dtype)
        except MemoryError as error:
            raise MemoryError(
                f"{self.function}: cannot allocate {nbytes} bytes for {dtype.name} of shape {shape}"
            ) from error

    def temporary(self, shape: Shape, dtype: DType) -> View:
        view = self._allocate(shape, dtype)
        if self.dry:
            self.dry.temporary_bytes += view.nbytes
        return view

    def result(self, shape: Shape, dtype: DType, out: Array = None, name: str = "out") -> View:
        """A dense view to write a result to. `finish` delivers it."""
        if out is None:
            view = self._allocate(shape, dtype)
        else:
            given = self._checked_out(name, out, shape, dtype)
            view = given if given.is_dense() else self.temporary(shape, dtype)
            self._outs.append((out, given, view))
        if self.dry:
            self.dry.results.append(view)
        return view

    def result_pair(
        self, shape: Shape, dtype: DType, index_dtype: DType, out: Any
    ) -> tuple[View, View]:
        if out is None:
            return self.result(shape, dtype), self.result(shape, index_dtype)
        if not isinstance(out, tuple | list) or len(out) != 2 or out[0] is None or out[1] is None:
            raise ValueError(
                f"{self.function}: out must be a pair of arrays (values, indices), "
                f"but is {_kind_of(out)}"
            )
        return (
            self.result(shape, dtype, out[0], "out.values"),
            self.result(shape, index_dtype, out[1], "out.indices"),
        )

    def _checked_out(self, name: str, out: Array, shape: Shape, dtype: DType) -> View:
        self.place.check_out(self.function, name, out)
        view = self.view(name, out)
        if view.shape != shape:
            problem = f"must have shape {shape}, but has {view.shape}"
        elif view.dtype is not dtype:
            problem = f"must have dtype {dtype.name}, but has {view.dtype.name}"
        elif not view.writable:
            problem = "is read-only"
        elif view.overlaps_itself():
            problem = f"overlaps itself, with strides {view.strides}"
        elif view.overlaps(self.x):
            problem = "overlaps the input"
        elif any(view.overlaps(other) for _, other, _ in self._outs):
            problem = "overlaps the other result"
        else:
            return view
        raise ValueError(f"{self.function}: {name} {problem}")

    def finish(self, *results: View, scalar: bool = False) -> list[Array]:
        """The results as the caller's arrays. With `scalar`, NumPy's 0-d ones become scalars."""
        for _, given, written in self._outs:
            if written is not given:
                self.copy(written, given)
        if self.dry:
            self.dry.scalar = scalar
            raise self.dry
        for out, given, _ in self._outs:
            self.place.written(out, given)
        return [out for out, _, _ in self._outs] or [
            self.place.wrap(view.owner, scalar) for view in results
        ]

    def download(self, view: View) -> NDArray[Any]:
        """Wait for a small, whole temporary, and return its values."""
        if self.dry:
            raise self.dry
        return numbers(self.place.download(view), view.dtype)

    # Launches

    def launch(
        self,
        operation: str,
        x: View,
        axes: Shape,
        values: View | None,
        indices: View | None = None,
        other: View | None = None,
        layout: tuple[Shape, int] | None = None,
        **options: Any,
    ) -> Any:
        """Plan and queue one operation over the rows of `x` along `axes`, and return the plan.

        The results have the rank of `x`, and a row's lie along the last of `axes`, unless
        `layout` gives their strides and the step between them.
        """
        if layout is None:
            strides = (values or indices or x).strides
            layout = strides, strides[axes[-1]] if axes else 1
        index_view = indices or other
        wide = index_view is None or index_view.dtype is not INT32
        try:
            plan = _plan(
                self.place.native, self.facts, self.overrides,
                operation, x.dtype.id, x.shape, x.strides, axes, *layout,
                values is not None, indices is not None, wide, **options,
            )  # fmt: skip
        except ValueError as error:
            raise ValueError(f"{self.function}: {error}") from None
        if plan is None:
            return self.launch(
                operation, self.rows_of(x, axes), axes, values, indices, other, layout, **options
            )

        if self.dry:
            self.dry.launches.append((plan, (x, values, indices)))
        else:
            nbytes = plan.workspace_bytes
            workspace = self._allocate((nbytes,), UINT8) if nbytes else None
            buffers = x, values, indices, workspace, other
            addresses = [view.address if view else 0 for view in buffers]
            self.place.submit(plan, addresses, [view.owner for view in buffers if view])
        return plan

    def copy(self, source: View, target: View) -> None:
        if target.size:
            self.launch("copy", source, (), target)

    def fill(self, target: View, bits: int) -> None:
        """For a real dtype."""
        if target.size:
            nothing = View(0, target.shape, target.strides, target.dtype, None)
            self.launch("copy", nothing, (), target, constant=bits)

    def dense(self, x: View) -> View:
        if x.is_dense():
            return x
        copy = self.temporary(x.shape, x.dtype)
        self.copy(x, copy)
        return copy

    def rows_of(self, x: View, axes: Sequence[int]) -> View:
        """`x`, in memory in which each row is contiguous."""
        order = [a for a in x.axes if a not in axes] + list(axes)
        return self.dense(x.permuted(order)).permuted([order.index(a) for a in x.axes])


def _kind_of(value: Any) -> str:
    length = f" of length {len(value)}" if isinstance(value, tuple | list) else ""
    return f"a {type(value).__name__}{length}"
