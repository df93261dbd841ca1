"""Released programs keep working: api.txt may gain lines and keywords, but lose none."""

import inspect
from pathlib import Path

import pytest

import array_select as sel

RELEASED = Path(__file__).with_name("api.txt").read_text().splitlines()


def resolved(name):
    return (
        getattr(sel.lowlevel, name.removeprefix("lowlevel.")) if "." in name else getattr(sel, name)
    )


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
    names = {*sel.__all__, *(f"lowlevel.{name}" for name in sel.lowlevel.__all__)} - {"lowlevel"}
    assert names == {line.partition("(")[0] for line in RELEASED}
