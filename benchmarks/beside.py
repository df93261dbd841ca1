"""The second input of a case: a mask, weights, labels, lengths or a leading key. It is seeded."""

import functools
import importlib
import math
from typing import Any

import libraries
import numpy as np
from numpy.typing import NDArray


@functools.lru_cache(maxsize=4)
def _flat(kind: str, size: int, groups: int) -> NDArray[Any]:
    rng = np.random.default_rng(1)
    if kind in ("where", "mask", "nulls"):  # 30% is skipped
        skipped = rng.integers(0, 10, size, np.uint8) < 3
        return ~skipped if kind == "where" else skipped
    if kind == "weights":
        return rng.random(size, np.float32)
    return rng.integers(0, groups, size, "int64" if kind == "labels" else kind)


def _array(kind: str, shape: tuple[int, ...], groups: int) -> NDArray[Any]:
    if kind == "lengths":
        return np.random.default_rng(1).integers(shape[-1] // 8, shape[-1], shape[:-1], np.int32)
    size = math.prod(shape)  # neighbouring sizes share their data
    return _flat(kind, 1 << (size - 1).bit_length(), groups)[:size].reshape(shape)


def with_nulls(x: NDArray[Any], nulls: NDArray[np.bool_]) -> Any:
    import polars

    return polars.select(polars.when(polars.Series(~nulls)).then(polars.Series(x))).to_series()


def make(kind: str, groups: int, x: Any, axis: int) -> Any:
    """In the library of `x`. A `kind` that names a dtype is a key."""
    shape = (x.shape[axis],) if kind == "labels" else tuple(x.shape)
    array, library = _array(kind, shape, groups), type(x).__module__.partition(".")[0]
    if library == "numpy":
        return array
    if library == "torch":
        return importlib.import_module("torch").as_tensor(array, device=x.device)
    if library == "cupy":
        return importlib.import_module("cupy").asarray(array)
    return libraries.dpctl_tensor().asarray(array, sycl_queue=x.sycl_queue)
