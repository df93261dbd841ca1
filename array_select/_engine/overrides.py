"""Steers the planner, for tests and for the sweep. Not public."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple

from .._devices.base import DeviceFacts


class Overrides(NamedTuple):
    strategy: str | None = None
    device: DeviceFacts | None = None
    tuning: tuple[tuple[str, int], ...] = ()


current: ContextVar[Overrides] = ContextVar("overrides", default=Overrides())  # noqa: B039


@contextlib.contextmanager
def override(
    strategy: str | None = None, device: DeviceFacts | None = None, **tuning: int
) -> Iterator[None]:
    """Take `strategy` wherever it applies, plan as for `device`, and change the tuning table."""
    token = current.set(Overrides(strategy, device, tuple(sorted(tuning.items()))))
    try:
        yield
    finally:
        current.reset(token)
