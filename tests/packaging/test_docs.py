"""The examples in the docstrings, the manual and examples/."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import libraries
import numpy as np
import pytest
from support import ARRAY_FUNCTIONS, needs_host, needs_sycl

import array_select as sel

ROOT = Path(__file__).parents[2]
pytestmark = [needs_host, pytest.mark.unguarded]


def run_examples(text, name, names):
    test = doctest.DocTestParser().get_doctest(text.replace("```", "\n"), names, name, None, 0)
    assert test.examples
    assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize(
    "function",
    [
        function
        for module in (sel, sel.ragged)
        for name in module.__all__
        if inspect.isfunction(function := getattr(module, name))
    ],
)
def test_docstring(function):
    run_examples(function.__doc__, function.__name__, {"np": np, "sel": sel})


@needs_sycl
def test_the_docstring_of_the_event_level():
    names = {"sel": sel, "dpt": libraries.dpctl_tensor()}
    run_examples(sel.lowlevel.sort_ascending.__doc__, "sort_ascending", names)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
        if ">>>" in page.read_text()
    ],
    ids=lambda page: page.name,
)
def test_page(page):
    run_examples(page.read_text(), page.name, {})


def output_of(script, *arguments):
    return subprocess.run(
        [sys.executable, ROOT / script, *arguments],
        check=True,
        capture_output=True,
        text=True,
        timeout=300,
    ).stdout


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs/api.md").read_text()
    listed = re.findall(r"(?m)^\.\. auto\w+:: (?:array_select\.)?(\w+)$", page)
    assert sorted(listed) == sorted(sel.__all__)


def test_the_readme_names_every_array_function():
    named = re.findall(r"`([\w.]+)`", (ROOT / "README.md").read_text())
    assert not set(ARRAY_FUNCTIONS) - set(named)


@pytest.mark.sycl
def test_composite(tmp_path):
    assert "equals NumPy's" in output_of("examples/composite.py", tmp_path / "demo.png")
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


@needs_sycl
def test_composite_on_the_kernels(monkeypatch):
    monkeypatch.setenv("ARRAY_SELECT_CPU", "kernels")
    output = output_of("examples/composite.py", "--check")
    assert "equals NumPy's" in output
    assert "as host_" not in output


def test_ccd_combine(tmp_path):
    output = output_of("examples/ccd_combine.py", tmp_path / "ccd.png")
    mean, median, clipped = map(float, re.findall(r"is ([\d.]+) counts", output))
    assert clipped < median < mean / 3
    assert (tmp_path / "ccd.png").read_bytes().startswith(b"\x89PNG")


def test_background(tmp_path):
    pytest.importorskip("skimage")
    output = output_of("examples/background.py", tmp_path / "background.png")
    assert "equals SciPy's" in output
    before, after = map(float, re.findall(r"by ([\d.]+) levels", output))
    assert after < before * 0.7
    assert (tmp_path / "background.png").read_bytes().startswith(b"\x89PNG")


def test_sampling():
    assert "all allowed: True" in output_of("examples/sampling.py")


def test_dask_quantile():
    assert "values above it: 100000 of 10000000" in output_of("examples/dask_quantile.py")
