"""Input data, shared by the benchmarks and the tests."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

PATTERNS = (
    "random",
    "sorted",
    "reversed",
    "equal",
    "two_valued",
    "periodic",
    "skewed",
    "some_nan",
    "mostly_nan",
    "mostly_-inf",
    "bits",
    "special",
)
# Further patterns: whole numbers below these.
RANGES = {"ids": 100_000, "small_range": 100, "12_classes": 12, "20_classes": 20}


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype.name == "bfloat16"


def is_time(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "mM"


def special_values(dtype: np.dtype[Any]) -> NDArray[Any]:
    """Extremes and their neighbours; for floats also zeros, subnormals and assorted NaNs."""
    bits = np.dtype(f"u{dtype.itemsize}")
    sign = 1 << 8 * dtype.itemsize - 1
    magnitudes = [0, 1, 2, sign - 2, sign - 1]
    if is_float(dtype):
        one, infinity, nan = np.array([1, np.inf, np.nan]).astype(dtype).view(bits).tolist()
        magnitudes += [one, infinity - 1, infinity, infinity + 1, nan]
    return np.array(magnitudes + [m | sign for m in magnitudes], bits).view(dtype)


def make(
    pattern: str, shape: tuple[int, ...], dtype: DTypeLike = "float32", seed: int = 0
) -> NDArray[Any]:
    """Integers get their greatest value in place of NaN, and their least in place of -inf.

    Times get NaT for both.
    """
    dtype = np.dtype(dtype)
    rng = np.random.default_rng(seed)
    if dtype.kind == "b":
        return np.asarray(make(pattern, shape, "uint8", seed) > 127)
    if is_time(dtype):
        ticks = make(pattern, shape, "int64", seed)
        if pattern.endswith("nan"):
            ticks[ticks == np.iinfo(np.int64).max] = np.iinfo(np.int64).min
        return ticks.view(dtype)
    if dtype.kind == "c":
        parts = [make(pattern, shape, f"f{dtype.itemsize // 2}", seed + i) for i in range(2)]
        return np.stack(parts, axis=-1).view(dtype)[..., 0].copy()

    size, floating = math.prod(shape), is_float(dtype)
    if pattern == "permutation":
        return rng.permutation(size).astype(dtype).reshape(shape)
    if pattern in RANGES:
        return rng.integers(0, RANGES[pattern], shape).astype(dtype)
    if pattern == "special":
        return rng.choice(special_values(dtype), size).reshape(shape)
    if pattern == "bits" or not floating:
        x = np.frombuffer(rng.bytes(size * dtype.itemsize), dtype).copy()
    else:
        x = rng.standard_normal(size, np.float64 if dtype.itemsize == 8 else np.float32).astype(
            dtype, copy=False
        )

    if pattern in ("sorted", "reversed"):
        x = np.sort(x.astype(np.float32)).astype(dtype) if dtype.name == "bfloat16" else np.sort(x)
        x = x if pattern == "sorted" else x[::-1].copy()
    elif pattern == "equal":
        x[:] = x[:1]
    elif pattern == "two_valued":
        x = x[:2][rng.integers(0, min(2, max(size, 1)), size, np.uint8)]
    elif pattern == "periodic":
        x = np.resize(x[:64], size)
    elif pattern == "skewed":
        x = (
            np.exp(2 * x)
            if floating
            else x >> rng.integers(0, 8 * dtype.itemsize, size).astype(dtype)
        )
    elif pattern in ("some_nan", "mostly_nan"):
        share = 0.3 if pattern == "some_nan" else 0.99
        x[rng.random(size, np.float32) < share] = np.nan if floating else np.iinfo(dtype.name).max
    elif pattern == "mostly_zero":  # as rain is
        x = np.abs(x)
        x[rng.random(size, np.float32) < 0.7] = 0
    elif pattern == "mostly_-inf":
        x[rng.random(size, np.float32) < 0.999] = -np.inf if floating else np.iinfo(dtype.name).min
    return x.reshape(shape)
