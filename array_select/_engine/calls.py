"""The way into the engine. A call is compiled once, and replayed whenever it is repeated.

A Program depends only on the operation and on each array's signature, so those are its key. A
call that is new only in its sizes may get its plans from its family instead.

Most repeated calls never get here, since native code recognises them by their raw arguments; see
src_cpp/replay/module.cpp. This cache serves the rest: those on wrapped data, and the steps of
dask's tasks and torch's operators.
"""

import os
from collections.abc import Hashable, Sequence
from typing import Any

from .._devices import float_mode, runtime
from .._devices.base import Device
from .._libraries import LIBRARIES
from .._results import Array
from .._shapes import Shaped
from . import family, overrides
from .compiler import compile_program
from .executable import Executable
from .operation import Operation
from .program import Program

CAPACITY = 2048  # launches that are remembered
NUMBERS_PER_LAUNCH = 8  # so many numbers in a key count as one of them
FAMILIES = 256

# What native code learns from: an executable, and its arrays as they were passed and as adopted.
Reports = list[tuple[Executable, tuple[Any, ...], tuple[Array, ...]]]


class _Cache(dict[Hashable, Executable]):
    """Starts afresh when it is full. That needs no lock, and no bookkeeping on a hit."""

    def __init__(self) -> None:
        self.size = 0
        self.families: dict[Hashable, family.Family] = {}
        self._met: set[int] = set()

    def has_met(self, key: Hashable) -> bool:
        """Whether it was asked this before. A wrong answer only costs time."""
        mark = hash(key)
        if mark in self._met:
            return True
        if len(self._met) >= 2 * CAPACITY:
            self._met.clear()
        self._met.add(mark)
        return False

    def remember(self, key: Hashable, executable: Executable, size: int) -> None:
        if self.size + size > CAPACITY:
            super().clear()
            self.size = 0
        self[key] = executable
        self.size += size

    def clear(self) -> None:
        super().clear()
        self.size = 0
        self.families.clear()
        self._met.clear()


_cache = _Cache()


def forget() -> None:
    """Make every call a first call again."""
    _cache.clear()
    runtime.replay().forget()


os.register_at_fork(after_in_child=forget)  # threads and queues do not survive


def _find(operation: Operation, given: Sequence[Any]) -> tuple[Executable, list[Array]]:
    """The call's executable, and its arrays as their libraries adopt them."""
    key = (type(operation), *vars(operation).values(), overrides.current.get())
    arrays: list[Array] = []
    for value in given:
        kind = type(value)
        library = LIBRARIES[kind]
        if kind is not library.plain_type:
            name = (operation.input_names + operation.out_names)[len(arrays)]
            value = library.adopt(operation.function, name, value)
        arrays.append(value)
        key += kind, library.signature(value)
    return _cache.get(key) or _prepare(operation, given, arrays, key), arrays


def _prepare(
    operation: Operation, given: Sequence[Any], arrays: list[Array], key: tuple[Any, ...]
) -> Executable:
    family_key, numbers = family.split(operation, key, len(given))
    relatives = _cache.families.get(family_key)
    if relatives and (found := relatives.executable(operation, numbers)):
        # Keeping it would cost more than making it did, so that waits until the call is repeated.
        if _cache.has_met(key):
            _cache.remember(key, found, _size_of(operation, found.program))
        return found
    program = compile_program(operation, given, arrays)
    executable = Executable(operation, program)
    _cache.remember(key, executable, _size_of(operation, program))
    if relatives:
        relatives.learn(operation, numbers, executable)
    elif operation.takes_strides and not program.outs and not program.first.wait:
        if len(_cache.families) >= FAMILIES:
            _cache.families.clear()
        _cache.families[family_key] = family.Family(numbers)
    return executable


def _size_of(operation: Operation, program: Program) -> int:
    """A long `q`, `kth` or constant takes room in the key, even if it comes to few launches."""
    listed = sum(len(field) for field in vars(operation).values() if isinstance(field, tuple))
    requests = [launch.request for launch in program.first.launches]
    listed += sum(request.x.size for request in requests if request.operation == "write")
    return max(1, len(requests), listed // NUMBERS_PER_LAUNCH)


def split_out(operation: Operation, out: Any) -> tuple[Any, ...]:
    """The user's `out` as one array for each result, or as none."""
    if out is None:
        return ()
    if len(operation.out_names) == 1:
        return (out,)
    is_sequence = isinstance(out, tuple | list)
    if not is_sequence or len(out) != 2 or out[0] is None or out[1] is None:
        length = f" of length {len(out)}" if is_sequence else ""
        raise ValueError(
            f"{operation.function}: out must be a pair of arrays (values, indices), "
            f"but is a {type(out).__name__}{length}"
        )
    return tuple(out)


def run(
    operation: Operation,
    inputs: tuple[Any, ...],
    out: Any = None,
    device: Device | None = None,
    reports: Reports | None = None,
) -> Any:
    """Run it where the first input lives. `device` may order the work on that queue differently.

    A caller that returns the result as it is may pass on the `reports` that native code gave it.
    """
    if not float_mode.is_default():  # dask's tasks come here, and not through a public function
        return float_mode.call_in_default(run, operation, inputs, out, device, reports)
    outs = () if out is None else split_out(operation, out)
    executable, arrays = _find(operation, inputs + outs)
    if reports is not None and executable.has_recipe:
        reports.append((executable, inputs + outs, tuple(arrays)))
    return executable.run(arrays, outs, device)


def program_of(operation: Operation, inputs: tuple[Any, ...], out: Any = None) -> Program:
    """What `run` would do. It raises the same errors, but for those that depend on the data."""
    if not float_mode.is_default():
        return float_mode.call_in_default(program_of, operation, inputs, out)
    outs = split_out(operation, out)
    names, given = operation.input_names + operation.out_names, inputs + outs
    arrays = [
        LIBRARIES[type(value)].adopt(operation.function, name, value)
        for name, value in zip(names, given, strict=False)
    ]
    program = compile_program(operation, given, arrays)
    if outs:
        executable = Executable(operation, program)
        executable.check_overlaps(executable.addresses(arrays))
    return program


def shaped(function: str, name: str, value: Any) -> Shaped:
    """An argument's shape and dtype, if `run` would take it."""
    library = LIBRARIES[type(value)]
    description = library.describe(function, name, library.adopt(function, name, value))
    return Shaped(description.shape, description.dtype)
