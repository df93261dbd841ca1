"""Edits our copies of Debian unstable's libraries, so that they load with an older glibc.

They ask for symbol versions that this machine's glibc may lack, but use nothing new from it: only
C23's variants of `strtol` and `scanf`, and newer builds of old functions such as `sqrtf`.
"""

import platform
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# From the ELF specification, and GNU's extension of it for symbol versions.
SECTION_TABLE_AT, SECTION_COUNT_AT = 0x28, 0x3C
SECTION = struct.Struct("<4xI16xQQII16x")
DYNAMIC_SYMBOLS, NEEDED_VERSIONS = 11, 0x6FFFFFFE
SYMBOL_BYTES = 24
NEEDED_LIBRARY = struct.Struct("<2xH4xII")  # its versions' count and offset; the next's offset
NEEDED_VERSION = struct.Struct("<8xII")  # its name; the next's offset
WORD = struct.Struct("<I")

C23_PREFIX = b"__isoc23_"
FIRST_VERSION = b"GLIBC_2.2.5"


class Section(NamedTuple):
    kind: int
    start: int
    size: int
    strings: int  # the index of the section that has its names
    entries: int


def _sections(elf: bytearray) -> list[Section]:
    (table,) = struct.unpack_from("<Q", elf, SECTION_TABLE_AT)
    (count,) = struct.unpack_from("<H", elf, SECTION_COUNT_AT)
    return [Section(*SECTION.unpack_from(elf, table + n * SECTION.size)) for n in range(count)]


def _drop_c23_prefixes(elf: bytearray, symbols: Section, strings: int) -> None:
    """A symbol's name is an offset into the strings, so it can just start later."""
    for symbol in range(symbols.start, symbols.start + symbols.size, SYMBOL_BYTES):
        (name,) = WORD.unpack_from(elf, symbol)
        if elf.startswith(C23_PREFIX, strings + name):
            WORD.pack_into(elf, symbol, name + len(C23_PREFIX))


def _needed_versions(elf: bytearray, needs: Section, strings: int) -> Iterator[tuple[int, bytes]]:
    """The offset of each entry, with its name."""
    library = needs.start
    for _ in range(needs.entries):
        count, first, to_next_library = NEEDED_LIBRARY.unpack_from(elf, library)
        entry = library + first
        for _ in range(count):
            name, to_next = NEEDED_VERSION.unpack_from(elf, entry)
            yield entry, bytes(elf[strings + name : elf.index(0, strings + name)])
            entry += to_next
        library += to_next_library


def _is_too_new(version: bytes) -> bool:
    minor = int(platform.libc_ver()[1].split(".")[1])
    is_later = version.startswith(b"GLIBC_2.") and int(version.split(b".")[1]) > minor
    return is_later or version.startswith(b"GLIBC_ABI_")


def _ask_for_first_versions(elf: bytearray, needs: Section, strings: int) -> None:
    versions = list(_needed_versions(elf, needs, strings))
    for entry in [entry for entry, version in versions if _is_too_new(version)]:
        first = next(entry for entry, version in versions if version == FIRST_VERSION)
        for field in (0, 8):  # the name's hash, and the name
            elf[entry + field : entry + field + 4] = elf[first + field : first + field + 4]


def adapt(file: Path) -> None:
    elf = bytearray(file.read_bytes())
    sections = _sections(elf)
    for section in sections:
        if section.kind == DYNAMIC_SYMBOLS:
            _drop_c23_prefixes(elf, section, sections[section.strings].start)
        elif section.kind == NEEDED_VERSIONS:
            _ask_for_first_versions(elf, section, sections[section.strings].start)
    file.write_bytes(elf)
