"""What Intel's GPU compiler makes of every kernel in the installed package. It needs no GPU.

Scratch is memory that stands in for registers: spilled values, and private arrays. It is counted
in bytes for each hardware thread. The exit status says whether the limits below hold.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from array_select._devices import runtime


class Gpu(NamedTuple):
    name: str
    device: str  # as ocloc calls it
    has_float64: bool
    most_scratch: int
    most_in_scratch: float  # the share of kernels that may use any
    common_keys_in_registers: bool  # no kernel for 16- or 32-bit keys may use any


GPUS = (
    Gpu("Iris Xe", "tgllp", False, 4096, 1.0, False),
    Gpu("Arc A770", "acm-g10", False, 2048, 0.1, True),
    Gpu("Data Center Max", "pvc", True, 2048, 0.1, True),
)
SHORT_NAMES = {"char": "u8", "short": "u16", "int": "u32", "long": "u64"}


class Compiled(NamedTuple):
    lanes: int
    spill: int
    private: int

    @property
    def scratch(self) -> int:
        return self.spill + self.private


Outcome = Compiled | str  # or the compiler's complaint


def short_name(launch: str) -> str:
    """The kernel that a launch's type names."""
    name = re.sub(r"unsigned (\w+)", lambda found: SHORT_NAMES[found[1]], launch)
    return re.sub(r"\w+::| ", "", name).partition("<")[2][:-1]


def ocloc(folder: str, *arguments: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["ocloc", *arguments], cwd=folder, capture_output=True, text=True)


def compile_image(image: bytes, gpu: Gpu) -> Outcome:
    """With no options, as the launcher has the driver compile it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.spv").write_bytes(image)
        source = ("-spirv_input", "-file", "kernel.spv")
        done = ocloc(folder, "compile", *source, "-device", gpu.device, "--format", "zebin")
        binary = b"".join(file.read_bytes() for file in Path(folder).glob("*.bin"))
    # The binary describes itself in YAML, and leaves out what is zero.
    pairs = re.findall(rb"\b(simd_size|spill_size|private_size): +(\d+)", binary)
    facts = {name.decode(): int(value) for name, value in reversed(pairs)}  # the kernel is first
    if done.returncode != 0 or "simd_size" not in facts:
        return f"status {done.returncode}: {(done.stdout + done.stderr).strip()}"
    return Compiled(facts["simd_size"], facts.get("spill_size", 0), facts.get("private_size", 0))


def cell(outcome: Outcome | None) -> str:
    if isinstance(outcome, Compiled):
        return f"{outcome.lanes:7}{outcome.spill:6}{outcome.private:8}"
    return f"{'needs float64' if outcome is None else 'FAILED':>21}"


def misses(gpu: Gpu, outcomes: dict[str, Outcome]) -> list[str]:
    found = [f"{name} does not compile, {o}" for name, o in outcomes.items() if isinstance(o, str)]
    scratch = {n: o.scratch for n, o in outcomes.items() if isinstance(o, Compiled) and o.scratch}
    for name, size in scratch.items():
        has_common_keys = re.match(r"\w+($|<u16|<u32)", name)  # or serves all widths
        if size > (0 if has_common_keys and gpu.common_keys_in_registers else gpu.most_scratch):
            found.append(f"{name} uses {size} bytes of scratch")
    if len(scratch) > gpu.most_in_scratch * len(outcomes):
        found.append(f"{len(scratch)} of {len(outcomes)} kernels use scratch")
    return [f"{gpu.name}: {miss}" for miss in found]


def summary(gpu: Gpu, outcomes: dict[str, Outcome]) -> str:
    compiled = [outcome for outcome in outcomes.values() if isinstance(outcome, Compiled)]
    cells = (
        gpu.name,
        f"{len(compiled)} of {len(outcomes)}",
        ", ".join(map(str, sorted({outcome.lanes for outcome in compiled}))),
        sum(outcome.scratch == 0 for outcome in compiled),
        max((outcome.spill for outcome in compiled), default=0),
        max((outcome.private for outcome in compiled), default=0),
    )
    return f"| {' | '.join(map(str, cells))} |"


def report(images: dict[str, bytes]) -> list[str]:
    """Prints every kernel and then a summary. Returns the limits that were missed."""

    def compile_for_all(name: str) -> list[Outcome | None]:
        runs = [gpu.has_float64 or "double" not in name for gpu in GPUS]
        return [
            compile_image(images[name], g) if r else None for g, r in zip(GPUS, runs, strict=True)
        ]

    print(f"{'':44}" + "".join(f"{gpu.name:>21}" for gpu in GPUS))
    print(f"{'kernel':44}" + "  lanes spill private" * len(GPUS))
    outcomes: dict[Gpu, dict[str, Outcome]] = {gpu: {} for gpu in GPUS}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name, row in zip(images, pool.map(compile_for_all, images), strict=True):
            print(f"{name:44}" + "".join(map(cell, row)), flush=True)
            for gpu, outcome in zip(GPUS, row, strict=True):
                if outcome is not None:
                    outcomes[gpu][name] = outcome

    print("\n| GPU | kernels that compile | lanes | with no scratch | most spill | most private |")
    print("| --- " * 6 + "|")
    for gpu in GPUS:
        print(summary(gpu, outcomes[gpu]))
    return [miss for gpu in GPUS for miss in misses(gpu, outcomes[gpu])]


def main() -> None:
    if not shutil.which("ocloc"):
        sys.exit("ocloc is not on the path. It comes with Intel's compute runtime, as intel-ocloc.")
    with tempfile.TemporaryDirectory() as folder:
        ocloc(folder, "query", "OCL_DRIVER_VERSION")
        version = Path(folder, "OCL_DRIVER_VERSION").read_text().strip("\0\n ")
    print(
        f"Kernels of {runtime.sycl().compiler}, compiled by ocloc {version}. This is no timing.\n"
    )
    images = {short_name(launch): image for launch, image in runtime.sycl().images().items()}
    if missed := report(dict(sorted(images.items()))):
        sys.exit("\n".join(["", *missed]))
    print("\nAll limits hold.")


if __name__ == "__main__":
    main()
