"""The second input of a case: a mask, weights, labels, lengths or a leading key. It is seeded."""

import functools
import importlib
from typing import Any

import libraries
import numpy as np
from numpy.typing import NDArray


@functools.lru_cache(maxsize=4)
def _array(kind: str, shape: tuple[int, ...], groups: int) -> NDArray[Any]:
    rng = np.random.default_rng(1)
    if kind in ("where", "mask"):  # 30% is skipped
        skipped = rng.integers(0, 10, shape, np.uint8) < 3
        return skipped if kind == "mask" else ~skipped
    if kind == "weights":
        return rng.random(shape, np.float32)
    if kind == "lengths":
        return rng.integers(shape[-1] // 8, shape[-1], shape[:-1], np.int32)
    return rng.integers(0, groups, shape, "int64" if kind == "labels" else kind)


def make(kind: str, groups: int, x: Any) -> Any:
    """In the library of `x`. A `kind` that names a dtype is a key."""
    array, library = _array(kind, tuple(x.shape), groups), type(x).__module__.partition(".")[0]
    if library == "numpy":
        return array
    if library == "torch":
        return importlib.import_module("torch").as_tensor(array, device=x.device)
    if library == "cupy":
        return importlib.import_module("cupy").asarray(array)
    return libraries.dpctl_tensor().asarray(array, sycl_queue=x.sycl_queue)
