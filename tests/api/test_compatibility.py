"""Released programs keep working: api.txt may gain lines and keywords, but lose none."""

import inspect
import operator
from pathlib import Path

import pytest

import array_select as sel

RELEASED = Path(__file__).with_name("api.txt").read_text().splitlines()


def resolved(name):
    return operator.attrgetter(name)(sel)


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: line.partition("(")[0])
def test_signature_is_not_narrowed(line):
    name, _, parameters = line.partition("(")
    released = list(inspect.signature(eval(f"lambda {parameters[:-1]}: 0")).parameters.values())
    current = inspect.signature(resolved(name)).parameters
    for place, old in enumerate(released):
        new = current[old.name]
        assert new.kind in (old.kind, new.POSITIONAL_OR_KEYWORD)
        assert old.default is old.empty or new.default == old.default
        assert old.kind is old.KEYWORD_ONLY or list(current).index(old.name) == place
    for added in current.keys() - {old.name for old in released}:
        assert current[added].default is not inspect.Parameter.empty


def test_every_public_name_is_recorded():
    modules = {"lowlevel", "ragged"}
    names = {f"{module}.{name}" for module in modules for name in resolved(module).__all__}
    names |= set(sel.__all__) - modules
    assert names == {line.partition("(")[0] for line in RELEASED}
