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


def bundle(patchelf: str, module: Path, folder: Path, libraries: list[Path]) -> None:
    """Each library's file name is its soname. `module` is changed to use the copies."""
    folder.mkdir(exist_ok=True)
    names = {library.name: library.name.replace("lib", f"lib{PREFIX}", 1) for library in libraries}
    copies = [Path(shutil.copy(library, folder / names[library.name])) for library in libraries]
    symbols = {name.decode() for c in copies for name in HIGHWAY_SYMBOL.findall(c.read_bytes())}

    def patch(file: Path, *options: str) -> None:
        subprocess.run([patchelf, *options, file], check=True)

    with tempfile.NamedTemporaryFile("w") as renaming:
        renaming.writelines(f"{symbol} {PREFIX}{symbol}\n" for symbol in sorted(symbols))
        renaming.flush()
        for file in (module, *copies):
            patch(file, "--rename-dynamic-symbols", renaming.name)
            for old, new in names.items():
                patch(file, "--replace-needed", old, new)
    for copy in copies:
        patch(copy, "--set-soname", copy.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patchelf")
    parser.add_argument("module", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("libraries", type=Path, nargs="+")
    bundle(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
