"""Copies the results of a masked call, with their masks, into `out`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import numpy_dtype
from .._engine import calls
from .._engine.operation import Operation, Result
from .._libraries import kinds
from .._ops.deliver import Deliver


def deliver(operation: Operation, x: NDArray[Any], results: Sequence[Any], out: Any) -> Any:
    """What the public function returns. `x` is the bare data, which `out` must not overlap."""
    if out is None:
        return operation.pack([r[()] if operation.gives_scalars else r for r in results])
    calls.run(*_copying(operation, x, [np.asarray(result) for result in results], out))
    outs = calls.split_out(operation, out)
    for target, result in zip(outs, results, strict=True):
        if kinds.holds_mask(type(target)):
            target.mask = np.ma.getmaskarray(result)
    return operation.pack(outs)


def check(operation: Operation, x: NDArray[Any], results: Sequence[Result], out: Any) -> None:
    """Raise what `deliver` would."""
    if out is not None:
        arrays = [np.empty(shape or (), numpy_dtype(dtype)) for _, shape, dtype in results]
        calls.program_of(*_copying(operation, x, arrays, out))


def _copying(
    operation: Operation, x: NDArray[Any], results: Sequence[NDArray[Any]], out: Any
) -> tuple[Operation, tuple[Any, ...], Any]:
    outs = calls.split_out(operation, out)
    if operation.returns_values and not kinds.holds_mask(type(outs[0])):
        raise TypeError(
            f"{operation.function}: out must hold a masked array, since x is one, "
            f"but is a {type(outs[0]).__name__}"
        )
    data = [np.asarray(a) if kinds.holds_mask(type(a)) else a for a in outs]
    is_pair = len(outs) == 2
    source = np.empty(0) if operation.works_in_place else x  # the results are complete already
    return Deliver(operation.function, is_pair), (source, *results), data if is_pair else data[0]
