"""Write a C++ source that holds the SPIR-V images in some folders, with their kernels' names.

It defines `all_images` of src_cpp/backends/sycl/chain.hpp. cmake/sycl.cmake runs this.
"""

import argparse
import array
import json
import sys
from collections.abc import Iterator
from pathlib import Path

# From the SPIR-V specification.
HEADER_WORDS = 5
OP_ENTRY_POINT, OP_DECORATE = 15, 71
LINKAGE_ATTRIBUTES, IMPORT = 41, 1
# What a driver's compiler defines: an item's ids, LLVM's intrinsics, and the sanitizer's way out.
PROVIDED = ("__spirv_BuiltIn", "llvm.", "__devicelib_exit")

SOURCE = """\
#include "backends/sycl/chain.hpp"

{data}

std::span<const sel::Image> sel::all_images() {{
  static const Image images[] = {{
{table}
  }};
  return images;
}}
"""
DATA = """\
asm(R"(.pushsection .rodata; .balign 4; begin{n}: .incbin {file}; end{n}: .popsection)");
extern "C" [[gnu::visibility("hidden")]] const std::byte begin{n}[], end{n}[];"""


def instructions(image: Path) -> Iterator[tuple[int, "array.array[int]"]]:
    """Each opcode with its operands."""
    words = array.array("I", image.read_bytes())
    at = HEADER_WORDS
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        yield opcode, words[at + 1 : at + length]
        at += length


def text(words: "array.array[int]") -> str:
    return words.tobytes().partition(b"\0")[0].decode()


def kernel_of(image: Path) -> str:
    """Its name. An image is loaded alone, so it may import only what the driver provides."""
    kernels, imports = [], []
    for opcode, operands in instructions(image):
        if opcode == OP_ENTRY_POINT:
            kernels.append(text(operands[2:]))
        elif opcode == OP_DECORATE and (operands[1], operands[-1]) == (LINKAGE_ATTRIBUTES, IMPORT):
            imports.append(text(operands[2:]))
    if len(kernels) != 1:
        sys.exit(f"{image} should have one kernel, but has {kernels}.")
    if missing := [name for name in imports if not name.startswith(PROVIDED)]:
        sys.exit(f"The kernel {kernels[0]} calls {missing}, which nothing defines.")
    return kernels[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    # A kernel that several strategies launch turns up in the folder of each.
    images = {kernel_of(image): image for f in arguments.folders for image in f.glob("*.spv")}
    data, table = [], []
    for n, (kernel, image) in enumerate(sorted(images.items())):
        data.append(DATA.format(n=n, file=json.dumps(str(image), ensure_ascii=False)))
        table.append(f'      {{"{kernel}", begin{n}, end{n}}},')
    arguments.source.write_text(SOURCE.format(data="\n".join(data), table="\n".join(table)))


if __name__ == "__main__":
    main()
