"""What launches are planned for."""

import functools
from types import ModuleType

from .._devices.base import Device, DeviceFacts, Plan
from . import overrides
from .requests import Placement, Request


class Target:
    def __init__(
        self,
        planner: ModuleType,
        facts: DeviceFacts,
        is_synchronous: bool,
        steering: overrides.Overrides,
    ) -> None:
        self.is_synchronous = is_synchronous
        steered = steering.device or facts
        # An override can take float64 away from a device, but cannot give it.
        self.facts = steered._replace(has_float64=steered.has_float64 and facts.has_float64)
        self.tuning: dict[str, int] = planner.tuning | dict(steering.tuning)
        self.co_operands: dict[str, list[str]] = planner.co_operands
        self.read, self.bundle = planner.read, planner.bundle
        self.plan_rows = planner.Planner(self.facts, steering.strategy, dict(steering.tuning)).plan

    def plan(self, request: Request, placement: Placement) -> Plan | None:
        """None if the request's `x` has too many strides to be read in place."""
        return self.plan_rows(self.read(request), request.x.shape, request.x.strides, *placement)


_shared = functools.lru_cache(maxsize=32)(Target)


def target_for(device: Device) -> Target:
    return _shared(device.planner, device.facts, device.is_synchronous, overrides.current.get())
