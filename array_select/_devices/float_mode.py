"""Keeps the Python layer's arithmetic and conversions out of the caller's floating-point mode.

Where subnormals count as zero, a `nodata` of 1e-320 would even find the cached call for 0.0.
The native code guards itself, on whichever thread it runs.
"""

import struct
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import runtime

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

(_SUBNORMAL,) = struct.unpack("<d", (1).to_bytes(8, "little"))  # a literal could be flushed
_NEGLIGIBLE = 2.0**-60


def is_default() -> bool:
    """Whether this thread keeps subnormals and rounds to nearest. A native call costs more."""
    return bool(_SUBNORMAL + _SUBNORMAL) and 1.0 + _NEGLIGIBLE == 1.0 - _NEGLIGIBLE


def call_in_default(
    function: Callable[Arguments, Returned], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Returned:
    native = runtime.planner()
    own = native.float_mode()
    try:
        native.set_float_mode(None)
        return function(*args, **kwargs)
    finally:
        native.set_float_mode(own)
