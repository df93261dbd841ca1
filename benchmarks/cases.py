"""The benchmark's cases and targets, and how each peer does the same job."""

import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from libraries import dpctl_tensor

import array_select as sel

Q = [0.05, 0.25, 0.5, 0.75, 0.95]
Run = Callable[[Any], Any]
# For the functions of two arrays: the second, given the first.
SECOND: dict[str, Run] = {
    "searchsorted": lambda x: x,
    "isin": lambda x: x[: x.shape[0] // 2],
    "take_along_axis": lambda x: x,
}


@dataclass(frozen=True)
class Case:
    name: str
    function: str
    shape: tuple[int, ...]
    axis: int = -1
    k: int = 0
    pattern: str = "random"
    dtype: str = "float32"
    target: float | None = None  # on the CPU a ratio to the fastest peer, on the GPU milliseconds

    @property
    def title(self) -> str:
        size = self.shape[0]
        flat = f"2^{size.bit_length() - 1}" if size > 1000 and size.bit_count() == 1 else str(size)
        parts = [self.function + (f" {self.k}" if self.function == "top_k" else "")]
        parts += ["5 q"] if "quantile" in self.function else []
        parts += [str(self.shape) if len(self.shape) > 1 else flat]
        parts += ["axis 0"] if self.axis == 0 else []
        parts += {"random": [], "some_nan": ["30% NaN"]}.get(self.pattern, [self.pattern])
        return ", ".join(parts + ([self.dtype] if self.dtype != "float32" else []))

    def neighbour(self) -> "Case":
        """A slightly smaller shape with no power of two in it."""
        shape = tuple(size - size // 12 - 1 for size in self.shape)
        return replace(
            self,
            shape=shape,
            k=(shape[self.axis] + 1) // 2 if self.function == "kthvalue" else self.k,
        )


CPU = [
    Case("C1", "nanmedian", (32, 512, 1024), 0, pattern="some_nan", target=40),
    Case("C2", "nanmedian", (140, 300, 400), 0, pattern="some_nan", target=10),
    Case("C3", "nanquantile", (32, 512, 1024), 0, pattern="some_nan", target=40),
    Case("C4", "median", (2**24,), target=25),
    Case("C5", "quantile", (2**24,), target=15),
    Case("C6", "kthvalue", (16384, 1024), k=512, target=2),
    Case("C7", "top_k", (2**24,), k=100, target=8),
    Case("C8", "top_k", (128, 131072), k=50, target=3),
    Case("C9", "top_k", (524288, 32), k=8, target=4),
    Case("C10", "sort", (2**24,), target=1.5),
    Case("C11", "argsort", (2**24,), target=6),
    Case("C12", "sort", (524288, 32), target=2),
    Case("C13", "argmax", (32, 524288), 0, target=5),
    Case("C14a", "sort", (100,)),
    Case("C14b", "median", (100,)),
    Case("", "partition", (2**24,), k=2**23),
    Case("", "searchsorted", (2**20,), pattern="sorted"),
    Case("", "searchsorted", (4096, 256), pattern="sorted"),
    Case("", "isin", (2**22,), dtype="int32"),
    Case("", "unique_counts", (2**24,), dtype="int16"),
    Case("", "unique", (2**22,)),
    Case("", "take_along_axis", (2**22,), pattern="permutation", dtype="int64"),
    Case("", "sort", (2**22,), dtype="datetime64[ns]"),
]
GPU = [
    Case("G1", "median", (2**28,), target=0.6),
    Case("G2", "nanmedian", (32, 2048, 4096), 0, pattern="some_nan", target=0.65),
    Case("G3", "quantile", (2**28,), target=1.0),
    Case("G4", "kthvalue", (2048, 131072), k=65536, target=0.9),
    Case("G5", "kthvalue", (262144, 1024), k=512, target=1.5),
    Case("G6", "top_k", (2**28,), k=100, target=0.5),
    Case("G7", "top_k", (2048, 131072), k=50, target=0.55),
    Case("G8", "top_k", (2048, 131072), k=2048, target=0.9),
    Case("G9", "top_k", (1048576, 256), k=8, target=1.0),
    Case("G10", "top_k", (64, 131072), k=50, dtype="bfloat16", target=0.05),
    Case("G11", "argmax", (2**28,), target=0.38),
    Case("G12", "sort", (2**28,), target=7.0),
    Case("G13", "argsort", (2**28,), target=11),
    Case("G14", "argsort", (8388608, 32), target=2.0),
    Case("G15", "argsort", (262144, 1024), target=4.5),
    Case("", "nanmedian", (33, 2640, 2641), 0, pattern="some_nan"),
    Case("", "nanmedian", (73, 1775, 1775), 0, pattern="some_nan"),
    Case("", "nanmedian", (365, 800, 801), 0, pattern="some_nan"),
    Case("", "argmax", (230001, 1000)),
    Case("", "partition", (2**28,), k=2**27),
    Case("", "searchsorted", (2**24,), pattern="sorted"),
    Case("", "searchsorted", (65536, 256), pattern="sorted"),
    Case("", "isin", (2**24,), dtype="int32"),
    Case("", "unique_counts", (2**28,), dtype="int16"),
    Case("", "unique", (2**26,)),
    Case("", "take_along_axis", (2**24,), pattern="permutation", dtype="int64"),
]


def ours(case: Case) -> Run:
    function, axis = getattr(sel, case.function), case.axis
    if case.function in ("kthvalue", "top_k", "partition"):
        return lambda x: function(x, case.k, axis=axis)
    if "quantile" in case.function:
        return lambda x: function(x, Q, axis=axis)
    if case.function in SECOND:
        return _with_second(case, function)
    return function if "unique" in case.function else lambda x: function(x, axis=axis)


def _with_second(case: Case, function: Any) -> Run:
    second = SECOND[case.function]
    return lambda x: function(x, second(x))


def _like_numpy(xp: Any, case: Case) -> dict[str, Run]:
    """NumPy, CuPy and dpnp. Their sorts are the default ones, which need not be stable."""
    axis, k = case.axis, case.k
    if case.function in ("kthvalue", "top_k"):
        place = k - 1 if case.function == "kthvalue" else case.shape[axis] - k
        return (
            {" argpartition": lambda x: xp.argpartition(x, place, axis=axis)}
            if hasattr(xp, "argpartition")
            else {}
        )
    if "unique" in case.function:
        return {"": lambda x: xp.unique(x, return_counts=case.function == "unique_counts")}
    if case.function == "take_along_axis":
        return {"": _with_second(case, functools.partial(xp.take_along_axis, axis=axis))}
    function: Any = getattr(xp, case.function, None)
    if function is None or (case.function == "searchsorted" and len(case.shape) > 1):
        return {}
    if case.function in SECOND:
        return {"": _with_second(case, function)}
    arguments = [Q] if "quantile" in case.function else [k] if case.function == "partition" else []
    return {"": lambda x: function(x, *arguments, axis=axis)}


def _torch(case: Case) -> dict[str, Run]:
    """torch's medians are the lower ones, which is less work."""
    import torch

    axis, k, flat = case.axis, case.k, len(case.shape) == 1
    function: Any = getattr(torch, case.function, None)
    if case.function == "take_along_axis":
        function = lambda x, indices: x.gather(axis, indices)  # noqa: E731
    if case.function in SECOND:
        return {"": _with_second(case, function)}
    runs: dict[str, dict[str, Run]] = {
        "top_k": {"": lambda x: torch.topk(x, k, dim=axis)},
        "kthvalue": {
            "": lambda x: torch.kthvalue(x, k, dim=axis),
            " sort": lambda x: torch.sort(x, dim=axis),
        },
        "median": {"": lambda x: function(x) if flat else function(x, dim=axis)},
        "quantile": {"": lambda x: function(x, x.new_tensor(Q), dim=axis)},
        "unique": {"": function},
        "unique_counts": {"": lambda x: torch.unique(x, return_counts=True)},
        "partition": {},
    }
    return runs.get(case.function.removeprefix("nan"), {"": lambda x: function(x, dim=axis)})


def _dpctl(case: Case) -> dict[str, Run]:
    dpt = dpctl_tensor()
    if case.function == "top_k":
        return {"": lambda x: dpt.top_k(x, case.k, axis=case.axis)}
    return _like_numpy(dpt, case) if case.function in ("sort", "argsort", "argmax", *SECOND) else {}


def peers(case: Case, family: str) -> dict[str, Run]:
    """The peers that take arrays of this family of libraries."""
    if family == "numpy":
        import bottleneck

        name = "argpartition" if case.function in ("kthvalue", "top_k") else case.function
        found = {
            "NumPy": _like_numpy(np, case),
            "bottleneck": _like_numpy(bottleneck, case) if hasattr(bottleneck, name) else {},
        }
    elif family == "torch":
        found = {"torch": _torch(case)}
    elif family == "usm":
        found = {"dpctl": _dpctl(case)}
    elif family == "dpnp":  # its other functions are dpctl's
        found = {
            "dpnp": _like_numpy(importlib.import_module("dpnp"), case)
            if "median" in case.function
            else {}
        }
    else:
        import cub

        found = {
            "CuPy": _like_numpy(importlib.import_module("cupy"), case),
            "CUB": cub.peers(case.function, case.shape, case.dtype),
        }
    return {name + variant: run for name, runs in found.items() for variant, run in runs.items()}
