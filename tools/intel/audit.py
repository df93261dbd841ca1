"""Finds what IGC's pass PropagateCmpUniformity has miscompiled, from the IR before and after it.

Where a branch depends on `varying == uniform`, the pass replaces `varying` by `uniform` in the code
that runs only if they are equal. That is wrong in two cases, which docs/intel-compiler-fault.md
describes:

- The branch ends a loop of one block. The pass takes the loop's own body for such code, although
  it runs before the test.
- The values are floats, so that +0 equals -0.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

PASS = "igc-propagate-cmp-uniformity"
# With these in its environment, the compiler prints each kernel's IR to its standard output.
PRINT_IR = {"IGC_PrintBefore": PASS, "IGC_PrintAfter": PASS, "IGC_PrintToConsole": "1"}
DUMP_TITLE = re.compile(r"^; OCL_\w+_(before|after)_PropagateCmpUniformity\.ll$", re.MULTILINE)
FUNCTION = re.compile(r"^define .*?^}", re.MULTILINE | re.DOTALL)
KERNEL = re.compile(r"^define spir_kernel void @(\w+)", re.MULTILINE)
VALUE = re.compile(r"%[\w.-]+")
BRANCH = re.compile(r"br i1 (%[\w.-]+), label %([\w.-]+), label %([\w.-]+)")
EQUALITY = re.compile(r"(%[\w.-]+) = ([if])cmp (?:\w+ )*?[ou]?(?:eq|ne) (.*)")


class Equality(NamedTuple):
    operands: set[str]
    of_floats: bool


def _final_test(block: str, equalities: dict[str, Equality]) -> tuple[Equality, bool]:
    """The equality on which a block branches, if any, and whether it can branch to itself."""
    branch = BRANCH.search(block)
    if not branch or branch[1] not in equalities:
        return Equality(set(), False), False
    return equalities[branch[1]], block.partition(":")[0] in (branch[2], branch[3])


def _wrong_changes(before: str, after: str) -> Iterator[str]:
    """In one function. The pass changes only operands, so the lines of both correspond."""
    equalities = {
        name: Equality(set(VALUE.findall(operands)), kind == "f")
        for name, kind, operands in EQUALITY.findall(before)
    }
    blocks = before.split("\n\n")
    tests = [_final_test(block, equalities) for block in blocks]
    floats = {name for test, _ in tests if test.of_floats for name in test.operands}
    for block, changed, (test, loops) in zip(blocks, after.split("\n\n"), tests, strict=True):
        for old, new in zip(block.splitlines(), changed.splitlines(), strict=True):
            if old == new:
                continue
            replaced = set(Counter(VALUE.findall(old)) - Counter(VALUE.findall(new)))
            # A phi takes its value on the way back into the loop, which is after the test.
            runs_before_test = loops and " = phi " not in old
            if replaced & floats or (runs_before_test and replaced & test.operands):
                yield f"{old.strip()}  became  {new.strip()}"


def wrong_changes(printed: str) -> dict[str, list[str]]:
    """For each kernel that reached the pass, by its symbol: the instructions that it got wrong."""
    found: dict[str, list[str]] = {}
    dumps = DUMP_TITLE.split(printed)[2::2]
    for before, after in zip(dumps[::2], dumps[1::2], strict=True):
        symbol = KERNEL.findall(before)[0]
        changes = found.setdefault(symbol, [])
        for old, new in zip(FUNCTION.findall(before), FUNCTION.findall(after), strict=True):
            changes += _wrong_changes(old, new)
    return found
