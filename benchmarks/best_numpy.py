"""NumPy at its best. On some CPUs, such as Zen 4, AVX-512 makes its sorts several times slower."""

import os
import subprocess
import sys

SETTING = "NPY_DISABLE_CPU_FEATURES"  # NumPy reads it when it is imported
AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"
TIME_A_SORT = """
import timeit, numpy as np
x = np.random.default_rng(0).random(2**20, np.float32)
print(min(timeit.repeat(lambda: np.sort(x), number=1)))
"""


def sort_seconds(environment: dict[str, str]) -> float:
    return float(subprocess.check_output([sys.executable, "-c", TIME_A_SORT], env=environment))


def restart_if_avx512_hurts() -> None:
    """Runs this program again, with NumPy's AVX-512 off, if its sort is then much faster."""
    without = {**os.environ, SETTING: AVX512}
    if SETTING not in os.environ and sort_seconds(dict(os.environ)) > 3 * sort_seconds(without):
        os.execve(sys.executable, [sys.executable, *sys.argv], without)


def remark() -> str:
    """What to add to NumPy's version."""
    return " without AVX-512" if os.environ.get(SETTING) == AVX512 else ""
