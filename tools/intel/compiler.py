"""Has Intel's driver compile kernels for a GPU, as it does for a user, and reads off the result."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import audit
from gpus import Gpu
from kernels import Kernel, events
from simulate import environment


class Compiled(NamedTuple):
    lanes: int
    # Scratch is memory that stands in for registers, in bytes for each hardware thread.
    spill: int
    private: int
    wrong_changes: Sequence[str] = ()  # what the audit found

    @property
    def scratch(self) -> int:
        return self.spill + self.private


def compile_kernels(gpu: Gpu, kernels: Sequence[Kernel]) -> dict[str, Compiled]:
    """By the kernels' names."""
    with tempfile.TemporaryDirectory() as folder:
        log, files = Path(folder, "log"), [Path(folder, f"{n}.spv") for n in range(len(kernels))]
        for file, kernel in zip(files, kernels, strict=True):
            file.write_bytes(kernel.image)
        log.touch()
        # A kernel from the driver's cache would not pass through the compiler.
        variables = environment(gpu, log) | audit.PRINT_IR | {"NEO_CACHE_PERSISTENT": "0"}
        command = [sys.executable, __file__, *map(str, files)]
        done = subprocess.run(command, env=variables, stdout=subprocess.PIPE, text=True)
        facts = {event["kernel"]: event for event in events(log, "compiled")}
    if done.returncode != 0:
        failed = next(kernel.name for kernel in kernels if kernel.symbol not in facts)
        sys.exit(f"{gpu.name}: {failed} does not compile, with status {done.returncode}.")

    audited = audit.wrong_changes(done.stdout)
    if skipped := [kernel.name for kernel in kernels if kernel.symbol not in audited]:
        sys.exit(f"The compiler printed no IR around {audit.PASS} for {', '.join(skipped)}.")
    compiled = {}
    for name, symbol, _ in kernels:
        own = facts[symbol]
        compiled[name] = Compiled(own["lanes"], own["spill"], own["private"], audited[symbol])
    return compiled


def main() -> None:
    """The part that runs on the simulated GPU."""
    import dpctl.program

    queue = dpctl.SyclQueue()
    for file in sys.argv[1:]:
        dpctl.program.create_program_from_spirv(queue, Path(file).read_bytes())


if __name__ == "__main__":
    main()
