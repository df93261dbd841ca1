"""Fetches Intel's driver and compiler, and builds the simulator on top of them.

The driver goes into the user's cache, and the system's own packages stay as they are. To move on to
a newer driver, delete that folder.
"""

import fcntl
import functools
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import older_glibc
import platformdirs

HOME = platformdirs.user_cache_path("array_select") / "intel"
DRIVER = HOME / "driver"
LIBRARIES, PROGRAMS = DRIVER / "lib", DRIVER / "bin"
KERNEL_CACHE = HOME / "kernels"  # the driver's own

CHECKOUT = Path(__file__).resolve().parents[2]
OUTPUT = CHECKOUT / "build" / "intel"
SIMULATOR = OUTPUT / "simulator" / "libsimulator.so"

# It has the newest driver. That of Debian 12 crashes on the kernels.
SUITE = "unstable"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
PACKAGES = (
    *("libze1", "libze-dev"),  # Level Zero's loader, and its headers
    *("libze-intel-gpu1", "libigdgmm12", "intel-ocloc"),  # the driver, and its offline compiler
    *("libigc2", "libigdfcl2", "libigc2-tools"),  # the compiler, and its disassembler
    "libstdc++6",  # the one that they were built against
)


def debian_mirror() -> str:
    """The one that this machine's apt uses."""
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    listed = subprocess.check_output(query, text=True).split() if shutil.which(query[0]) else []
    mirrors = [uri for uri in listed if uri.rstrip("/").endswith("/debian")]
    if not mirrors:
        sys.exit("The simulator takes Intel's driver from Debian, but apt has no Debian mirror.")
    return mirrors[0]


def _download(folder: Path) -> list[Path]:
    """With apt's settings for the network, but with sources and lists of its own."""
    (folder / "lists" / "partial").mkdir(parents=True)
    (folder / "sources.list").write_text(
        f"deb [signed-by={KEYRING}] {debian_mirror()} {SUITE} main\n"
    )
    options = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::Status": "/dev/null",
        "Dir::Cache": folder,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", *PACKAGES], cwd=folder, check=True)
    return sorted(folder.glob("*.deb"))


def _fetch_driver() -> None:
    print(f"Fetching Intel's driver from Debian {SUITE} into {DRIVER}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=HOME) as name:
        folder = Path(name)
        packages = _download(folder)
        for package in packages:
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        files = folder / "usr"
        for library in list(files.glob("lib/x86_64-linux-gnu/lib*")):
            library.rename(files / "lib" / library.name)
        next(files.glob("bin/ocloc-*")).rename(files / "bin" / "ocloc")
        for file in (*files.glob("lib/*.so*"), files / "bin" / "ocloc", files / "bin" / "iga64"):
            if not file.is_symlink():
                older_glibc.adapt(file)
        found = dict(package.name.split("_")[:2] for package in packages)
        (files / "versions.json").write_text(json.dumps(found))
        files.rename(DRIVER)  # last, so that an interrupted fetch leaves nothing


@functools.cache
def install() -> None:
    """Does only what has not been done yet."""
    for folder in (SIMULATOR.parent, KERNEL_CACHE):
        folder.mkdir(parents=True, exist_ok=True)
    with (HOME / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not DRIVER.exists():
            _fetch_driver()
        makefile = Path(__file__).parent / "simulator" / "Makefile"
        make = ["make", "--silent", "--jobs=4", f"--file={makefile}", f"DRIVER={DRIVER}"]
        subprocess.run(make, cwd=SIMULATOR.parent, stdout=sys.stderr, check=True)


def versions() -> str:
    found = json.loads((DRIVER / "versions.json").read_text())
    driver, compiler = (found[name].partition("-")[0] for name in ("libze-intel-gpu1", "libigc2"))
    return f"compute runtime {driver}, IGC {compiler}"
