"""Shows that the simulator and the audit can fail: each must catch the faults of planted.cl."""

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

import audit
import numpy as np
from gpus import Gpu
from simulate import environment

ELEMENTS = np.arange(64, dtype=np.int32)
# What the simulator must say of each fault, or this program of the answer.
REPORTS = {
    "overrun": "a write of 4 bytes",
    "race": "wrong answer",
    "missed_barrier": "some threads have ended while others wait at a barrier",
}


def check(gpu: Gpu) -> list[str]:
    """Returns its complaints."""
    variables = environment(gpu) | audit.PRINT_IR | {"NEO_CACHE_PERSISTENT": "0"}
    complaints = []
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_suffix(".cl")
        translate = ["ocloc", "-q", "-spv_only", "-device", gpu.product, "-file", str(source)]
        subprocess.run(translate, env=variables, cwd=folder, check=True)
        (image,) = Path(folder).glob("*.spv")

        def run(kernel: str, argument: int) -> str:
            command = [sys.executable, __file__, str(image), kernel, str(argument)]
            done = subprocess.run(command, env=variables, capture_output=True, text=True)
            return done.stdout + done.stderr

        for kernel, report in REPORTS.items():
            if "right answer" not in run(kernel, 0):
                complaints.append(f"{gpu.name}: `{kernel}` fails even without its fault")
            if report not in run(kernel, 1):
                complaints.append(f"{gpu.name}: the simulator missed the fault in `{kernel}`")
        printed = run("loop", 7)

    # Once Intel has mended its compiler, both are false.
    is_wrong, is_flagged = "wrong answer" in printed, any(audit.wrong_changes(printed).values())
    if is_wrong != is_flagged:
        complaints.append(f"{gpu.name}: the audit and the simulator disagree about `loop`")
    if not complaints:
        compiler = "miscompiles `loop`, as the audit says" if is_wrong else "gets `loop` right"
        print(f"{gpu.name}: caught the planted {', '.join(REPORTS)}. The compiler {compiler}.")
    return complaints


def main() -> None:
    """The part that runs on the simulated GPU."""
    import dpctl.memory
    import dpctl.program

    image, name, argument = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    queue = dpctl.SyclQueue()
    program = dpctl.program.create_program_from_spirv(queue, image.read_bytes())
    kernel = program.get_sycl_kernel(name)
    data = dpctl.memory.MemoryUSMDevice(ELEMENTS.nbytes, queue=queue)
    data.copy_from_host(ELEMENTS.view(np.uint8))
    queue.submit(kernel, [data, ctypes.c_int(argument)], [ELEMENTS.size], [ELEMENTS.size])
    expected = ELEMENTS + 1 + (argument == ELEMENTS) if name == "loop" else ELEMENTS[::-1]
    is_right = np.array_equal(data.copy_to_host().view(np.int32), expected)
    print("right answer" if is_right else "wrong answer")


if __name__ == "__main__":
    main()
