"""From an operation and its arrays to a Program. It reads no element, and allocates nothing."""

from collections.abc import Sequence
from typing import Any

from .._libraries import LIBRARIES
from .._libraries.base import Unseen
from .._results import Array
from .._shapes import Shaped
from .builder import Builder
from .operation import Operation, Result
from .overlap import Footprint
from .program import Argument, Program, Stage
from .target import Target, target_for
from .view import View


def compile_program(operation: Operation, given: Sequence[Any], arrays: Sequence[Array]) -> Program:
    """`given` are the inputs and then any outs, as they were passed, and `arrays` as adopted."""
    function, count = operation.function, len(operation.input_names)
    place = LIBRARIES[type(given[0])].place(function, arrays[0])
    names = operation.input_names + operation.out_names
    arguments, views = [], []
    for number, (name, value, array) in enumerate(zip(names, given, arrays, strict=False)):
        (place.check_input if number < count else place.check_out)(function, name, value)
        library = LIBRARIES[type(value)]
        description = library.describe(function, name, array)
        view = View(number, description.shape, description.strides, description.dtype)
        is_source_of_values = number == 0 and operation.returns_values
        if description.tracks_gradient and (is_source_of_values or number >= count):
            raise Unseen(
                f"{function}: {name} requires grad or has a tangent, which the result would lose; "
                f"pass {name}.detach(), or use a function that has gradients, such as sort, top_k "
                "or quantile"
            )
        if not (operation.takes_strides or view.is_dense()):
            raise ValueError(
                f"{function}: {name} must be C-contiguous, but has strides {view.strides}"
            )
        arguments.append(Argument(name, library, description))
        views.append(view)

    target = target_for(place.device)
    inputs, outs = arguments[:count], arguments[count:]
    results = _results_of(operation, views[:count], target)

    builder = Builder(function, target, len(arguments))
    if outs:
        for out, array, result in zip(outs, arrays[count:], results, strict=True):
            _check_out(function, out, array, result)
        named = zip(results, views[count:], strict=True)
        written = [
            view if operation.works_in_place else builder.writing_to(result.name, view)
            for result, view in named
        ]
    else:
        written = _allocated(builder, results)
    operation.lower(builder, views[:count], written)
    result_names = tuple([result.name for result in results])
    return Program(place, tuple(inputs), tuple(outs), result_names, builder.finish())


def lowered(operation: Operation, inputs: Sequence[View], target: Target) -> Stage:
    """The first stage of a call without `out`, for inputs that are only described."""
    builder = Builder(operation.function, target, len(inputs))
    operation.lower(builder, inputs, _allocated(builder, _results_of(operation, inputs, target)))
    return builder.finish()


def _results_of(operation: Operation, inputs: Sequence[View], target: Target) -> list[Result]:
    return operation.infer([Shaped(v.shape, v.dtype) for v in inputs], target.facts.has_float64)


def _allocated(builder: Builder, results: Sequence[Result]) -> list[View]:
    """Those whose shapes are known."""
    return [builder.result(n, shape, dtype) for n, shape, dtype in results if shape is not None]


def _check_out(function: str, out: Argument, array: Array, result: Result) -> None:
    found = out.description
    if found.shape != result.shape:
        problem = f"must have shape {result.shape}, but has {found.shape}"
    elif found.dtype is not result.dtype:
        problem = f"must have dtype {result.dtype.name}, but has {found.dtype.name}"
    elif not found.writable:
        problem = "is read-only"
    elif Footprint(found).overlaps_itself(out.library.address(array)):
        problem = f"overlaps itself, with byte strides {found.byte_strides}"
    else:
        return
    raise ValueError(f"{function}: {out.name} {problem}")
