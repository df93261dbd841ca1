"""What torch and CuPy share on an NVIDIA GPU."""

import functools
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from .. import _runtime
from .._request import DeviceFacts
from .._results import Array
from .base import Place


@functools.cache
def _facts(ordinal: int) -> DeviceFacts:
    _, multiprocessors = _runtime.cuda().devices()[ordinal]
    return DeviceFacts(False, multiprocessors, groups_progress=True)


class CudaPlace(Place):
    """The library's allocator is ordered with its stream, so temporaries need no keeping alive."""

    def __init__(self, ordinal: int) -> None:
        self.native = _runtime.cuda()
        self.ordinal = ordinal
        self.facts = _facts(ordinal)

    @abstractmethod
    def stream(self) -> int: ...

    def submit(self, plan: Any, addresses: list[int], owners: Sequence[Array]) -> None:
        self.native.submit(plan, addresses, self.ordinal, self.stream())

    def check_ordinal(self, function: str, name: str, ordinal: int) -> None:
        if ordinal != self.ordinal:
            raise ValueError(
                f"{function}: {name} must be on cuda:{self.ordinal}, but is on cuda:{ordinal}"
            )
