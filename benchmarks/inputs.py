"""A case's input, in each library of a device."""

import functools
import importlib
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import patterns
from cases import Case
from libraries import Library


@functools.cache
def _sentinel2() -> Any:
    """The red band of the demo's cube, clouds and all."""
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    return importlib.import_module("sentinel2").load().B4.values.ravel()


def _tensor(pattern: str, size: int, dtype: str, device: str) -> Any:
    """As patterns.make, but on the device: NumPy takes seconds for the sizes of a GPU."""
    import torch

    torch.manual_seed(0)
    kind = getattr(torch, dtype)
    if pattern in patterns.RANGES:
        return torch.randint(patterns.RANGES[pattern], (size,), device=device).to(kind)
    if pattern == "sentinel2":
        band = torch.as_tensor(_sentinel2().astype(dtype), device=device)
        return band.repeat(size // len(band) + 1)[:size]
    if pattern == "permutation":
        return torch.randperm(size, device=device).to(kind)
    if kind.is_floating_point:
        x = torch.randn(size, dtype=kind, device=device)
    else:
        x = torch.randint(256, (size * kind.itemsize,), dtype=torch.uint8, device=device).view(kind)

    def sprinkled(value: float, share: float) -> Any:
        return x.masked_fill_(torch.rand(size, device=device) < share, value)

    return {
        "random": lambda: x,
        "sorted": lambda: x.sort().values,
        "reversed": lambda: x.sort(descending=True).values,
        "equal": lambda: x[:1].repeat(size),
        "two_valued": lambda: x[torch.randint(2, (size,), device=device)],
        "periodic": lambda: x[:64].repeat(size // 64 + 1)[:size],
        "skewed": lambda: torch.exp(2 * x),
        "mostly_zero": lambda: sprinkled(0, 0.7).abs_(),
        "some_nan": lambda: sprinkled(torch.nan, 0.3),
        "mostly_nan": lambda: sprinkled(torch.nan, 0.99),
        "mostly_-inf": lambda: sprinkled(-torch.inf, 0.999),
    }[pattern]()


@functools.lru_cache(maxsize=24)
def _array(pattern: str, size: int, dtype: str) -> Any:
    if pattern == "sentinel2":
        return np.resize(_sentinel2().astype(dtype), size)
    return patterns.make(pattern, (size,), dtype)


def make(case: Case, library: Library) -> Any:
    """A tensor if `library` is torch, and otherwise a NumPy array."""
    if case.deviation != 1:
        return make(replace(case, deviation=1), library) * case.deviation
    if library.family == "torch":
        device = library.name.partition(":")[2]
        return _tensor(case.pattern, case.size, case.dtype, device).reshape(case.shape)
    # Neighbouring sizes share their data, which takes longer to make than to sort.
    shared = case.pattern not in ("sorted", "reversed", "permutation")
    size = 1 << (case.size - 1).bit_length() if shared else case.size
    return _array(case.pattern, size, case.dtype)[: case.size].reshape(case.shape)


def convert(source: Any, library: Library) -> Any:
    """What `make` gave, as an array of `library`."""
    is_tensor = hasattr(source, "data_ptr")
    if library.family == ("torch" if is_tensor else "numpy"):
        return source
    if library.family == "cupy" and is_tensor:
        cupy, torch = (importlib.import_module(name) for name in ("cupy", "torch"))
        if source.dtype == torch.bfloat16:
            return cupy.asarray(source.view(torch.int16)).view(ml_dtypes.bfloat16)
        return cupy.asarray(source)
    return library.put(source)
