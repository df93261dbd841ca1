"""Print where a part of the toolchain is: a compiler, the libraries, or the 2026 SYCL runtime.

Whatever is missing comes from conda-forge, into the user's cache. CMakeLists.txt runs this.
"""

import argparse
import asyncio
import fcntl
import importlib.metadata
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
import rattler

# That of the SYCL runtime that dpctl 0.21 loads. The kernels run on later ones too.
RELEASE = "2025.3"
# An old glibc and C++ library, so that the modules load on any system that manylinux_2_28 names.
SYSROOT = "sysroot_linux-64 2.28.*"
OLD_CXX_LIBRARY = ["libstdcxx-ng 7.5.*"]
COMPILER = [
    "dpcpp_impl_linux-64 ==2025.3.2",
    "libstdcxx-devel_linux-64 12.*",
    "libgcc-devel_linux-64 12.*",
    SYSROOT,
]
GCC = ["gxx_impl_linux-64 12.*", SYSROOT]
TRIPLE = "x86_64-conda-linux-gnu"
# The releases that the tests have run with. On ARM, oneTBB is the system's.
LIBRARIES = {"x86_64": ["libhwy ==1.4.0", "tbb-devel 2022.3.*"], "aarch64": ["libhwy ==1.3.0"]}


def installed_compiler() -> str | None:
    """The ``icpx`` on the path, if it is of the right release."""
    path = shutil.which("icpx")
    if path is None:
        return None
    banner = subprocess.run([path, "--version"], capture_output=True, text=True, check=False)
    return path if f"Compiler {RELEASE}" in banner.stdout else None


async def fetch(specs: list[str], prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    megabytes = sum(record.size or 0 for record in records) // 10**6
    lines = [f"array_select: fetching {megabytes} MB from conda-forge into {prefix}"]
    lines += [
        f"  {r.name.normalized} {r.version}: {r.license or 'see its package'}" for r in records
    ]
    lines += ["To forbid this, set ARRAY_SELECT_FETCH=OFF."]
    announce("\n".join(lines))
    await rattler.install(
        records, prefix, cache_dir=prefix.parent / "packages", show_progress=False
    )


def announce(text: str) -> None:
    """Write to the build log, and to the terminal too, since pip hides the log."""
    print(text, file=sys.stderr, flush=True)
    if not sys.stderr.isatty():
        subprocess.run(
            ["tee", "/dev/tty"], input=text + "\n", text=True, capture_output=True, check=False
        )


def provide(name: str, specs: list[str], may_fetch: bool) -> Path:
    cache = platformdirs.user_cache_path("array_select", ensure_exists=True)
    prefix = cache / name
    stamp = prefix / "complete.txt"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != repr(specs):
            if not may_fetch:
                sys.exit(f"ARRAY_SELECT_FETCH is off, but the build needs {', '.join(specs)}.")
            asyncio.run(fetch(specs, prefix))
            stamp.write_text(repr(specs))
    return prefix


def compiler(may_fetch: bool) -> str:
    """DPC++, its flags, and its flags for linking, as a CMake list."""
    if path := installed_compiler():
        return f"{path};;"
    prefix = provide(f"dpcpp-{RELEASE}", COMPILER, may_fetch)
    # Its own headers and linker, so that the system needs no compiler. Debian's pyconfig.h
    # includes a file from /usr/include.
    flags = f'"--config={prefix}/bin/{TRIPLE}-icpx.cfg" "-B{prefix}/{TRIPLE}/bin"'
    # The modules use the system's C++ library for all that an old one has, and hold a hidden copy
    # of the few newer functions. With a whole copy they would not share exceptions' state and the
    # terminate handler with torch, oneTBB and the SYCL runtime.
    old = provide("libstdc++-7", OLD_CXX_LIBRARY, may_fetch)
    linking = f'"{old}/lib/libstdc++.so.6" -static-libstdc++ -Wl,--exclude-libs,ALL'
    return f"{prefix}/bin/icpx;{flags} -idirafter /usr/include;{linking}"


def gcc(may_fetch: bool) -> str:
    """The compiler for nvcc's host code in `make dist`. It has the headers that DPC++ has."""
    return f"{provide('gcc-12', GCC, may_fetch)}/bin/{TRIPLE}-g++"


def libraries(may_fetch: bool) -> str:
    machine = platform.machine()
    return str(provide(f"libraries-{machine}", LIBRARIES[machine], may_fetch))


def sycl_2026(may_fetch: bool) -> str:
    """The prefix of pip's copy, a build requirement. Without build isolation there may be none."""
    for runtime in importlib.metadata.distributions(name="intel-sycl-rt"):
        for file in runtime.files or []:
            if file.name == "libsycl.so.9":
                return str(Path(file.locate()).resolve().parents[1])
    return ""


def main() -> None:
    finders = {finder.__name__: finder for finder in (compiler, gcc, libraries, sycl_2026)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=finders)
    parser.add_argument("--no-fetch", action="store_true")
    arguments = parser.parse_args()
    print(finders[arguments.what](not arguments.no_fetch), end="")


if __name__ == "__main__":
    main()
