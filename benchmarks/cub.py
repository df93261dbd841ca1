"""CUB's radix sort on CuPy arrays, compiled on first use. Its argsort has 32-bit indices."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy


@functools.cache
def _library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_suffix(".cu"), f"{folder}/cub.so"
        subprocess.run(
            ["nvcc", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", source, "-o", built],
            check=True,
        )
        return ctypes.CDLL(built)


def _sort(x: Any, with_indices: bool) -> Any:
    arrays = [x, cupy.empty_like(x)]
    arrays += (
        [cupy.arange(x.size, dtype="int32"), cupy.empty(x.size, "int32")]
        if with_indices
        else [None, None]
    )
    pointers = [ctypes.c_void_p(None if a is None else a.data.ptr) for a in arrays]
    size = ctypes.c_size_t()
    _library().cub_sort(None, ctypes.byref(size), *pointers, x.size)
    temporary = cupy.empty(size.value, "uint8")
    if status := _library().cub_sort(
        ctypes.c_void_p(temporary.data.ptr), ctypes.byref(size), *pointers, x.size
    ):
        raise RuntimeError(f"CUB failed with CUDA error {status}")
    return arrays[3 if with_indices else 1]


def peers(function: str, shape: tuple[int, ...], dtype: str) -> dict[str, Callable[[Any], Any]]:
    if function in ("sort", "argsort") and len(shape) == 1 and dtype == "float32":
        return {"": lambda x: _sort(x, function == "argsort")}
    return {}
