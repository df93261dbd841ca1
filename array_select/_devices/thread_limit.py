"""The most threads that the host code may use, whatever the number of cores."""

import functools
import math
import os
from pathlib import Path

VARIABLE = "ARRAY_SELECT_NUM_THREADS"
NO_LIMIT = 2**31 - 1

_chosen: int | None = None


def choose(count: int) -> None:
    global _chosen
    _chosen = min(count, NO_LIMIT)


def get() -> int:
    return _chosen or _default()


@functools.cache
def _default() -> int:
    if own := os.environ.get(VARIABLE):
        if not own.isdecimal() or int(own) < 1:
            raise ValueError(f"{VARIABLE} must be a positive integer, but is {own!r}")
        return min(int(own), NO_LIMIT)
    # It may list a number for each level of nesting. OpenMP's runtimes ignore a bad value too.
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    shared = int(outermost) if outermost.isdecimal() else 0
    return min(shared or NO_LIMIT, cpu_quota(Path("/")))


def cpu_quota(root: Path) -> int:
    """The cores' worth of time that the process's control groups allow it, rounded up.

    A container sees its own group at the top of the hierarchy, whatever path the kernel lists.
    """
    quotas = [NO_LIMIT]
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        is_version_1 = "cpu" in controllers.split(",")
        if controllers and not is_version_1:
            continue
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if is_version_1 else ("cpu.max",)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / controllers / group
            fields = " ".join(_text(folder / name) for name in names).split()
            if len(fields) == 2 and fields[0].isdecimal():  # no limit is "max" or -1
                quotas.append(math.ceil(int(fields[0]) / int(fields[1])))
    return min(quotas)


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
