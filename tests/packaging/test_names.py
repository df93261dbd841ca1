"""A name says where its code is, and means one thing. docs/architecture.md has the rules."""

import collections
import re
from pathlib import Path

import pytest
from support import NATIVE

ROOT = Path(__file__).parents[2]
ALGORITHMS = ROOT / "src_cpp/algorithms"

# Each of these is the same part of many strategies or kernels.
ROLES = {"Strategy", "Space", "Local", "Found", "Findings", "Progress", "Reading"}
DEFINITIONS = {
    "src_cpp": r"\b(?:struct|class|union) (?:alignas\(\w+\) )?([A-Z]\w+)(?: : [^;{]+)? \{",
    "array_select": r"(?m)^class (\w+)",
}


def sources(folder):
    return [file for file in (ROOT / folder).rglob("*.*") if file.suffix not in (".pyc", ".so")]


def test_a_strategy_is_named_for_its_folder():
    names = []
    for plan in ALGORITHMS.rglob("plan.hpp"):
        family, side, *method = plan.parent.relative_to(ALGORITHMS).parts
        name = {"cpu": "host_", "gpu": ""}[side] + (method or [family])[0]
        assert f'kName = "{name}"' in plan.read_text(), plan
        names.append(name)
    assert sorted(names) == sorted(NATIVE.strategies)


@pytest.mark.parametrize(("folder", "definition"), DEFINITIONS.items(), ids=DEFINITIONS)
def test_no_two_types_share_a_name(folder, definition):
    files = collections.defaultdict(set)
    for file in sources(folder):
        for name in re.findall(definition, file.read_text()):
            files[name].add(file)
    assert len(files) > 100
    assert not {
        name: found for name, found in files.items() if len(found) > 1 and name not in ROLES
    }


def test_every_threshold_is_explained_and_reaches_the_planner():
    declared = set()
    for file in (*ALGORITHMS.glob("*/thresholds.hpp"), ROOT / "src_cpp/core/tuning.hpp"):
        text = file.read_text()
        names = set(re.findall(r"(?m)^SEL_THRESHOLD\((\w+),", text))
        assert not names - set(re.findall(r"\w+", " ".join(re.findall(r"//.*", text)))), file
        declared |= names
    assert declared == set(NATIVE.tuning)


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/*.md")), ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    folders = ("src_cpp", "array_select", "tests", "tools", "benchmarks", "cmake", "examples")
    paths = [str(file) for folder in folders for file in sources(folder)]
    for name in re.findall(r"`([\w/-]+\.(?:py|[ch]pp|cuh?|sh))`", page.read_text()):
        assert any(path.endswith(f"/{name}") for path in paths), name
