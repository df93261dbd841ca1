"""What Intel's compiler makes of every kernel in the installed package. This is no timing.

It fails if the audit finds a miscompiled kernel, or if kernels use more scratch than is allowed.
"""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import install
from compiler import Compiled, compile_kernels
from gpus import GPUS, Gpu
from kernels import runnable, shipped

from array_select._devices import runtime


class Limits(NamedTuple):
    most_scratch: int  # for one kernel
    most_in_scratch: float  # the share of kernels that may use any
    common_keys_in_registers: bool  # no kernel for 16- or 32-bit keys may use any


STRICT, LOOSE = Limits(2048, 0.1, True), Limits(4096, 1.0, False)
# Integrated GPUs with small registers get the loose ones.
LIMITS = dict.fromkeys(GPUS.values(), STRICT) | {GPUS["iris-xe"]: LOOSE, GPUS["meteor-lake"]: LOOSE}


def miscompiled(gpu: Gpu, kernels: dict[str, Compiled]) -> list[str]:
    return [
        f"{gpu.name}: {name} is miscompiled: {kernel.wrong_changes[0]}"
        for name, kernel in kernels.items()
        if kernel.wrong_changes
    ]


def over_limits(gpu: Gpu, kernels: dict[str, Compiled]) -> list[str]:
    limits, found = LIMITS[gpu], []
    scratch = {name: kernel.scratch for name, kernel in kernels.items() if kernel.scratch}
    for name, size in scratch.items():
        has_common_keys = re.match(r"\w+$|(\w+<)+(u16|u32)", name)  # or serves all widths
        if size > limits.most_scratch or (has_common_keys and limits.common_keys_in_registers):
            found.append(f"{gpu.name}: {name} uses {size} bytes of scratch")
    if len(scratch) > limits.most_in_scratch * len(kernels):
        found.append(f"{gpu.name}: {len(scratch)} of {len(kernels)} kernels use scratch")
    return found


def print_scratch(results: dict[Gpu, dict[str, Compiled]]) -> None:
    """Of the kernels that use any."""
    print(f"\n{'spill + private':44}" + "".join(f"{gpu.name:>17}" for gpu in results))
    for name, *_ in shipped():
        row = [kernels.get(name) for kernels in results.values()]
        cells = [f"{k.spill} + {k.private}" if k and k.scratch else "" for k in row]
        if any(cells):
            print(f"{name:44}" + "".join(f"{cell:>17}" for cell in cells))


def print_summary(results: dict[Gpu, dict[str, Compiled]]) -> None:
    print("\n| GPU | kernels | miscompiled | lanes | with no scratch | most spill | most private |")
    print("| --- " * 7 + "|")
    for gpu, by_name in results.items():
        kernels = by_name.values()
        cells = (
            gpu.name,
            len(kernels),
            len(miscompiled(gpu, by_name)),
            ", ".join(map(str, sorted({kernel.lanes for kernel in kernels}))),
            sum(kernel.scratch == 0 for kernel in kernels),
            max(kernel.spill for kernel in kernels),
            max(kernel.private for kernel in kernels),
        )
        print(f"| {' | '.join(map(str, cells))} |")


def report(gpus: list[Gpu]) -> list[str]:
    """Prints the report, and returns its complaints."""
    install.install()
    print(f"Kernels of {runtime.sycl().compiler}, under {install.versions()}.", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compiled = pool.map(compile_kernels, gpus, map(runnable, gpus))
        results = dict(zip(gpus, compiled, strict=True))
    print_scratch(results)
    print_summary(results)
    return [
        complaint
        for gpu, kernels in results.items()
        for complaint in miscompiled(gpu, kernels) + over_limits(gpu, kernels)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", nargs="+", choices=GPUS, default=GPUS)
    if complaints := report([GPUS[name] for name in parser.parse_args().gpus]):
        sys.exit("\n".join(["", *complaints]))
    print("\nNo kernel is miscompiled, and all limits hold.")


if __name__ == "__main__":
    main()
