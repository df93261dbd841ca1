"""Copy shared libraries for a module to ship, with file names and symbols that nobody else has.

A process loads only one library of each name, and may bind a symbol to any library that has it. So
under its public name, another package's older Highway would take the place of ours, or ours of
theirs. cmake/host.cmake runs this.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

PREFIX = "array_select_"
HIGHWAY_SYMBOL = re.compile(rb"_Z\w*3hwy\w+")  # a C++ name that involves the namespace hwy
# auditwheel takes any need for this version as a need for a recent system libgcc, though the copy
# meets it. So the copies name it differently. The two names must be equally long.
LIBGCC_VERSION, PRIVATE_VERSION = b"GCC_12.0.0\0", b"SEL_12.0.0\0"


def private_name(library: Path) -> str:
    return library.name.replace("lib", f"lib{PREFIX}", 1)


def bundle(
    patchelf: str, module: Path, folder: Path, libraries: list[Path], dependencies: list[Path]
) -> None:
    """Change `module` to use copies of `libraries`, and those to use copies of `dependencies`.

    Each library's file name is its soname.
    """
    folder.mkdir(exist_ok=True)
    originals = [*libraries, *dependencies]
    copies = [Path(shutil.copy(library, folder / private_name(library))) for library in originals]
    symbols = {name.decode() for c in copies for name in HIGHWAY_SYMBOL.findall(c.read_bytes())}

    def patch(file: Path, *options: str) -> None:
        subprocess.run([patchelf, *options, file], check=True)

    with tempfile.NamedTemporaryFile("w") as renaming:
        renaming.writelines(f"{symbol} {PREFIX}{symbol}\n" for symbol in sorted(symbols))
        renaming.flush()
        for file in (module, *copies):
            patch(file, "--rename-dynamic-symbols", renaming.name)
            for library in libraries if file == module else originals:
                patch(file, "--replace-needed", library.name, private_name(library))
    for copy in copies:
        patch(copy, "--set-soname", copy.name)
        if dependencies:
            copy.write_bytes(copy.read_bytes().replace(LIBGCC_VERSION, PRIVATE_VERSION))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patchelf")
    parser.add_argument("module", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("libraries", type=Path, nargs="+")
    parser.add_argument("--dependencies", type=Path, nargs="*", default=[])
    bundle(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
