"""The median absolute deviation, and sigma-clipped statistics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import FLOAT32, FLOAT64, INT64, to_bits
from .._engine.builder import Builder
from .._engine.operation import Result
from .._engine.requests import Clipping, Ordering, Request
from .._engine.view import View
from .._results import Array, ClippedStats
from .._shapes import Shaped
from . import arguments
from .filtered import Filtered, where_of
from .rows import Axes, Rows

NORMAL_SCALE = 0.6744897501960817  # the upper quartile of the standard normal distribution
MOST_ROUNDS = 2**31 - 1


@dataclass
class Spread(Filtered):
    keepdims: bool
    scale: float = 1.0
    clipping: Clipping | None = None  # without, the result is the median absolute deviation

    @classmethod
    def check_deviation(
        cls, function: str, axis: Any, scale: Any, keepdims: Any, nodata: Any
    ) -> Self:
        if isinstance(scale, str):
            arguments.choice(function, "scale", scale.lower(), ("normal",))
            scale = NORMAL_SCALE
        scale = arguments.positive(function, "scale", scale)
        if not 1e-30 < scale < 1e30:  # float32 must hold its reciprocal
            raise ValueError(f"{function}: scale must be between 1e-30 and 1e30, but is {scale}")
        return cls(
            function,
            arguments.flag(function, "keepdims", keepdims),
            scale,
            axis=arguments.axes(function, axis),
            nodata=arguments.nodata(function, nodata),
        )

    @classmethod
    def check_clipping(
        cls,
        function: str,
        axis: Any,
        sigmas: tuple[Any, Any, Any],
        maxiters: Any,
        cenfunc: Any,
        stdfunc: Any,
        keepdims: Any,
        nodata: Any,
    ) -> Self:
        """`sigmas` are sigma, sigma_lower and sigma_upper."""
        sigma, lower, upper = sigmas
        below, above = (
            arguments.positive(function, *(("sigma", sigma) if own is None else (name, own)))
            for name, own in (("sigma_lower", lower), ("sigma_upper", upper))
        )
        is_endless = maxiters is None or (isinstance(maxiters, float) and maxiters == math.inf)
        rounds = MOST_ROUNDS if is_endless else arguments.integer(function, "maxiters", maxiters)
        if rounds < 1:
            raise ValueError(f"{function}: maxiters must be at least 1 or None, but is {rounds}")
        clipping = Clipping(
            below,
            above,
            min(rounds, MOST_ROUNDS),
            arguments.choice(function, "cenfunc", cenfunc, ("median", "mean")) == "mean",
            arguments.choice(function, "stdfunc", stdfunc, ("std", "mad_std")) == "mad_std",
            tightens=axis is None,  # as in astropy
        )
        return cls(
            function,
            arguments.flag(function, "keepdims", keepdims),
            clipping=clipping,
            axis=arguments.axes(function, axis),
            nodata=arguments.nodata(function, nodata),
        )

    def pack(self, results: Sequence[Array]) -> Any:
        return ClippedStats(*results) if self.clipping else results[0]

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x = inputs[0]
        arguments.check_real(self.function, x.dtype)
        if x.dtype.is_time:
            raise TypeError(
                f"{self.function}: x must hold numbers, but has dtype {x.dtype.name}; "
                "divide a timedelta by its unit first"
            )
        self.check_beside(inputs)
        self.nodata_bits(x.dtype)
        shape = Axes.of(self.function, x.shape, self.axis).reduced_shape(self.keepdims)
        dtype = x.dtype if x.dtype.kind == "f" else FLOAT64 if has_float64 else FLOAT32
        if not self.clipping:
            return [Result("deviation", shape, dtype)]
        dtype = FLOAT32 if dtype.size == 2 else dtype
        return [
            Result(name, shape, INT64 if name == "count" else dtype)
            for name in ClippedStats._fields
        ]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        if not rows.length:
            for result in results:
                builder.fill(result, to_bits(math.nan, result.dtype) or 0)
            return
        where = where_of(self.aligned(inputs, rows.x.shape))
        ordering = Ordering(nodata=self.nodata_bits(rows.x.dtype))
        request = Request(
            "spread", rows.x, spread=results[0], ordering=ordering, scale=self.scale, **where
        )
        if self.clipping:
            request.clipping = self.clipping
            request.mean, request.median, request.spread = results[:3]
            request.count, request.lower, request.upper = results[3:]
        builder.launch(request, rows.placing(rows.shaped(results[0], 1)))
