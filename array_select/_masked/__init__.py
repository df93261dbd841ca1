"""Calls whose data may be NumPy's masked arrays.

`skipping.py` serves the functions that skip missing elements, and `ordering.py` those that give
each element a place. `delivery.py` fills an `out` for both.
"""

from types import ModuleType
from typing import Any

from .._engine import calls
from .._engine.operation import Operation
from .._engine.program import Program
from .._libraries.contents import is_masked_data
from .._ops.filtered import Filtered
from . import ordering, skipping

Inputs = tuple[Any, ...]


def _way(operation: Operation, inputs: Inputs) -> ModuleType | None:
    if not any(map(is_masked_data, operation.input_names, inputs)):
        return None
    return skipping if isinstance(operation, Filtered) else ordering


def run(
    operation: Operation, inputs: Inputs, out: Any = None, reports: calls.Reports | None = None
) -> Any:
    """As `calls.run`, which refuses a masked entry in the data."""
    if way := _way(operation, inputs):
        return way.run(operation, inputs, out)
    return calls.run(*operation.on(inputs), out, None, reports)


def plan(operation: Operation, inputs: Inputs, out: Any) -> tuple[Program, int]:
    """The Program of `run`'s main step, and the bytes that are copied for it."""
    if way := _way(operation, inputs):
        planned: tuple[Program, int] = way.plan(operation, inputs, out)
        return planned
    return calls.program_of(*operation.on(inputs), out), 0
