"""CUB's sorts and top-k on CUDA tensors, and FlashInfer's, as peers. Their indices have 32 bits.

Run this file to compile them: with the toolkit's CUB, and with the headers of the wheels
nvidia-cuda-cccl and flashinfer-python, where those are installed. The latter needs none of its
dependencies here. The benchmark uses every library that it finds in build/cub.
"""

import argparse
import ctypes
import functools
import importlib.metadata
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent.parent / "build/cub"
TOP_K_ROW_LENGTH = 256  # kLongest in cub.cu
FLASHINFER_ROW_LENGTH = 2**21  # the bound in flashinfer.cu


class Job(ctypes.Structure):
    """As in peer_job.cuh."""

    _fields_ = (
        ("temporary", ctypes.c_void_p),
        ("bytes", ctypes.c_size_t),
        ("keys", ctypes.c_void_p),
        ("keys_out", ctypes.c_void_p),
        ("indices", ctypes.c_void_p),
        ("indices_out", ctypes.c_void_p),
        ("offsets", ctypes.c_void_p),
        ("stream", ctypes.c_void_p),
        ("rows", ctypes.c_int),
        ("length", ctypes.c_int),
        ("k", ctypes.c_int),
        ("elements", ctypes.c_int64),
    )


@functools.cache
def libraries() -> dict[str, ctypes.CDLL]:
    """By name, such as "CUB 3.5"."""
    paths = sorted(FOLDER.glob("cub-*.so"))
    if not paths:
        print(f"CUB is left out, since {FOLDER} has no library. Run benchmarks/cub.py.")
    return {f"CUB {path.stem.removeprefix('cub-')}": ctypes.CDLL(str(path)) for path in paths}


@functools.cache
def flashinfer() -> dict[str, ctypes.CDLL]:
    """By name, such as "FlashInfer 0.7.8"."""
    paths = FOLDER.glob("flashinfer-*.so")
    return {f"FlashInfer {path.stem.split('-')[1]}": ctypes.CDLL(str(path)) for path in paths}


def _bound(
    entry: Any, job: Job, x: Any, inputs: dict[str, Any], shape: Any, with_indices: bool
) -> Callable[[], Any]:
    """A call that returns keys and indices of this shape. Its temporary memory is made here."""
    import torch

    def submit() -> None:
        job.stream = torch.cuda.current_stream().cuda_stream
        if status := entry(ctypes.byref(job)):
            raise RuntimeError(f"the peer failed with CUDA error {status}")

    job.keys, job.elements = x.data_ptr(), x.numel()
    submit()
    inputs["temporary"] = x.new_zeros(max(job.bytes, 1), dtype=torch.uint8)
    for name, tensor in inputs.items():
        setattr(job, name, tensor.data_ptr())

    def run(alive: Any = inputs) -> Any:
        keys = x.new_empty(shape)
        indices = x.new_empty(shape, dtype=torch.int32) if with_indices else keys
        job.keys_out, job.indices_out = keys.data_ptr(), indices.data_ptr()
        submit()
        return keys, indices

    return run


def prepare_ragged(entry: Any, x: Any, offsets: Any, with_indices: bool) -> Callable[[], Any]:
    """A sort of the rows that the offsets make of `x`."""
    import torch

    inputs = {"offsets": offsets.int()}
    inputs["indices"] = torch.arange(len(x), dtype=torch.int32, device=x.device)
    return _bound(entry, Job(rows=len(offsets) - 1), x, inputs, x.shape, with_indices)


def prepare(entry: Any, x: Any, with_indices: bool, k: int = 0) -> Callable[[], Any]:
    """A call of `entry` on the rows of `x`. Its inputs are made here.

    With a `k` but no indices, it is a mask: the result has -inf for all but the k greatest.
    """
    import torch

    length = x.shape[-1]
    rows, shape = x.numel() // length, (*x.shape[:-1], k if k and with_indices else length)
    job = Job(rows=rows, length=length, k=k)
    inputs = {"offsets": torch.arange(rows + 1, device=x.device).mul(length).int()}
    if with_indices and not k:
        places = torch.arange(length, dtype=torch.int32, device=x.device)
        inputs["indices"] = places.repeat(rows)

    run = _bound(entry, job, x, inputs, shape, with_indices)
    keys, indices = run()
    wanted = torch.topk(x, k).values.flip(-1) if k else torch.sort(x).values
    if k and not with_indices:
        wanted = torch.sort(x.masked_fill(x < wanted[..., :1], -torch.inf)).values
    right = torch.equal(torch.sort(keys).values if k else keys, wanted)
    if not right or (with_indices and not torch.equal(x.gather(-1, indices.long()), keys)):
        raise RuntimeError("the peer's answer is wrong")
    return run


def _include_folders() -> list[Path]:
    nvcc = shutil.which("nvcc")
    if nvcc is None:
        raise SystemExit("nvcc is not on the path")
    toolkit = Path(nvcc).resolve().parent.parent
    roots = [toolkit / "include", Path("/usr/local/cuda/include")]
    folders = [f for root in roots for f in (root / "cccl", root) if (f / "cub").exists()][:1]
    for wheel in importlib.metadata.distributions(name="nvidia-cuda-cccl"):
        folders.append(Path(str(wheel.locate_file("nvidia/cu13/include/cccl"))))
    return folders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", default="native", help="such as sm_90, for another machine")
    arch = parser.parse_args().arch
    FOLDER.mkdir(parents=True, exist_ok=True)

    def start(source: str, name: str, folders: list[Path]) -> subprocess.Popen[bytes]:
        flags = ["-O3", "-std=c++17", "-shared", "-Xcompiler=-fPIC,-fvisibility=hidden"]
        flags += [f"-arch={arch}", *(f"-I{folder}" for folder in folders)]
        files = [str(Path(__file__).with_name(source)), "-o", str(FOLDER / f"{name}.so")]
        return subprocess.Popen(["nvcc", *flags, *files])

    compilers = []
    for folder in _include_folders():
        header = (folder / "cub/version.cuh").read_text()
        version = int(re.findall(r"#define CUB_VERSION (\d+)", header)[0])
        name = f"cub-{version // 100_000}.{version // 100 % 1000}"
        compilers.append(start("cub.cu", name, [folder]))
    for wheel in importlib.metadata.distributions(name="flashinfer-python"):
        data = Path(str(wheel.locate_file("flashinfer/data")))
        folders = ["cccl/cub", "cccl/libcudacxx/include", "cccl/thrust", "include"]
        name = f"flashinfer-{wheel.version.partition('.post')[0]}"
        compilers.append(start("flashinfer.cu", name, [data / folder for folder in folders]))
    raise SystemExit(max(compiler.wait() for compiler in compilers))


if __name__ == "__main__":
    main()
