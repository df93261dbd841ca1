"""Imports and includes go one way: down the lists of docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE, SOURCES = ROOT / "array_select", ROOT / "src_cpp"

# A part may use itself and those of later lines.
PYTHON_LAYERS = [
    {"__init__", "__main__", "torch", "xarray"},
    {"ragged", "_check", "_integrations/xarray"},
    {"_api", "lowlevel"},
    {"_integrations/dask", "_integrations/jax", "_integrations/torch"},
    {"_integrations/tracing"},
    {"_masked", "_wrapped"},
    {"_ops"},
    {"_engine"},
    {"_libraries"},
    {"_devices"},
    {"_shapes"},
    {"_dtypes", "_results", "_integrations/__init__"},
]
CPP_LAYERS = [
    {"backends", "replay"},
    {"bindings"},
    {"planner"},
    {"algorithms"},
    {"primitives"},
    {"core"},
]


def module_file(path):
    """None if the path names something inside a module."""
    return next((f for f in (path.with_suffix(".py"), path / "__init__.py") if f.exists()), None)


def imports_of(file):
    """The package's own files, also where they are imported inside a function."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith(PACKAGE.name) for alias in node.names), file
        elif isinstance(node, ast.ImportFrom) and node.level:
            source = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                yield module_file(source / alias.name) or module_file(source)
        elif isinstance(node, ast.ImportFrom):
            assert not node.module.startswith(PACKAGE.name), file


def includes_of(file):
    return [SOURCES / name for name in re.findall(r'#include "(.+)"', file.read_text())]


LANGUAGES = {
    "python": (PACKAGE, "*.py", imports_of, PYTHON_LAYERS),
    "c++": (SOURCES, "*.*", includes_of, CPP_LAYERS),
}


@pytest.mark.parametrize(("root", "pattern", "uses", "layers"), LANGUAGES.values(), ids=LANGUAGES)
def test_dependencies_go_down_and_never_round(root, pattern, uses, layers):
    depths = {part: depth for depth, layer in enumerate(layers) for part in layer}

    def part_of(file):
        parts = file.relative_to(root).parts
        return "/".join(parts[: 2 if parts[0] == "_integrations" else 1]).removesuffix(".py")

    graph = {file: set(uses(file)) for file in root.rglob(pattern)}
    assert {part_of(file) for file in graph} == set(depths)
    for file, used in graph.items():
        for other in used:
            own, theirs = part_of(file), part_of(other)
            is_version = (own, theirs) == ("__main__", "__init__")
            assert own == theirs or is_version or depths[own] < depths[theirs], f"{file}: {other}"
    graphlib.TopologicalSorter(graph).prepare()  # raises on a cycle


def test_no_behaviour_depends_on_a_functions_name():
    """The name is for messages: it may be passed on or formatted, but never looked into."""

    def is_name(node):
        return getattr(node, "id", None) == "function" or getattr(node, "attr", None) == "function"

    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            compared = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
            is_method = isinstance(node, ast.Attribute) and hasattr("", node.attr)
            used = [node.value] if is_method and not node.attr.startswith("__") else []
            assert not any(map(is_name, compared + used)), f"{file}:{node.lineno}"
