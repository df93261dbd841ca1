"""lexsort: an argsort for each key, from the first on. Narrow keys are packed, and share one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._dtypes import INT64, UINT32, UINT64
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import ASCENDING, Ordering, Request
from .._engine.view import View
from .._shapes import Shaped
from . import arguments, steps
from .rows import Axes, Rows

Key = tuple[View, Ordering]


@dataclass
class LexSort(Operation):
    axis: int
    descending: bool | tuple[bool, ...]
    count: int | None  # of the inputs. With None there is one, whose first axis lists the keys

    @classmethod
    def check(
        cls, function: str, keys: Any, axis: Any, descending: Any
    ) -> tuple["LexSort", tuple[Any, ...]]:
        """The operation, and its inputs."""
        is_listed = isinstance(keys, tuple | list)
        if is_listed and not keys:
            raise TypeError(f"{function}: keys must have at least one key, but is {keys!r}")
        flags: bool | tuple[bool, ...]
        if isinstance(descending, tuple | list) or getattr(descending, "shape", ()) != ():
            flags = tuple([arguments.flag(function, "descending", flag) for flag in descending])
        else:
            flags = arguments.flag(function, "descending", descending)
        operation = cls(
            function,
            arguments.integer(function, "axis", axis),
            flags,
            len(keys) if is_listed else None,
        )
        return operation, tuple(keys) if is_listed else (keys,)

    @property
    def input_names(self) -> tuple[str, ...]:
        if self.count is None:
            return ("keys",)
        return tuple([f"keys[{number}]" for number in range(self.count)])

    @property
    def returns_values(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        function, shape, count = self.function, inputs[0].shape, len(inputs)
        if self.count is None:
            if not shape or shape[0] == 0:
                raise TypeError(
                    f"{function}: keys must have at least one key, but has shape {shape}"
                )
            count, shape = shape[0], shape[1:]
        for name, key in zip(self.input_names[1:], inputs[1:], strict=True):
            if key.shape != shape:
                raise ValueError(
                    f"{function}: {name} must have the shape of keys[0], {shape}, "
                    f"but has {key.shape}"
                )
        if isinstance(self.descending, tuple) and len(self.descending) != count:
            raise ValueError(
                f"{function}: descending must have a flag for each of the {count} keys, "
                f"but has {len(self.descending)}"
            )
        Axes.of(function, shape, self.axis)
        return [Result("indices", shape, INT64)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        views = list(inputs) if self.count else _unstacked(inputs[0])
        flags = (
            self.descending
            if isinstance(self.descending, tuple)
            else [self.descending] * len(views)
        )
        all_rows = [Rows.of(self.function, view, self.axis) for view in views]
        rows = all_rows[0]
        keys = [(own.x, Ordering(flag)) for own, flag in zip(all_rows, flags, strict=True)]
        words = [_packed(builder, rows, word) for word in _in_words(keys)]
        steps.argsort_by_keys(builder, rows, words, rows.shaped(results[0], rows.length))


def _unstacked(keys: View) -> list[View]:
    layers = [keys.sliced(0, number, 1) for number in range(keys.shape[0])]
    return [layer._replace(shape=keys.shape[1:], strides=keys.strides[1:]) for layer in layers]


def _in_words(keys: Sequence[Key]) -> Iterator[list[Key]]:
    """Neighbouring keys, as many at a time as fit in 64 bits."""
    word: list[Key] = []
    for key in keys:
        if word and sum(view.dtype.size for view, _ in (*word, key)) > 8:
            yield word
            word = []
        word.append(key)
    yield word


def _packed(builder: Builder, rows: Rows, word: Sequence[Key]) -> Key:
    if len(word) == 1:
        return word[0]
    size = sum(view.dtype.size for view, _ in word)
    packed = builder.temporary("packed keys", rows.x.shape, UINT32 if size <= 4 else UINT64)
    shift, left = 0, list(word)
    while left:
        view, ordering = left.pop(0)
        request = Request("pack_keys", view, packed=packed, ordering=ordering, shift=shift)
        shift += 8 * view.dtype.size
        if left and left[0][0].dtype.size == view.dtype.size:  # one launch takes both
            request.next, request.next_ordering = left.pop(0)
            shift += 8 * view.dtype.size
        builder.launch(request, rows.placing(packed))
    return packed, ASCENDING
