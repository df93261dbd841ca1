"""What the build settings declare, and what an installation does when a part is missing."""

import email
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from processes import USM, run
from support import needs_host, needs_sycl

from array_select._devices import runtime

ROOT = Path(__file__).parents[2]
HOOKS = """
import ast, pathlib, sys, backend
folder, options = sys.argv[1], ast.literal_eval(sys.argv[2])
pathlib.Path(folder, "needs").write_text(" ".join(backend.get_requires_for_build_wheel(options)))
backend.prepare_metadata_for_build_wheel(folder, options)
"""
FOR_HIGHWAY = {"py-rattler", "platformdirs", "patchelf"}
INTEL = {"numpy", "dpctl", "intel-opencl-rt", "intel-sycl-rt", "tbb"}


def call_hooks(folder, monkeypatch, spelling, settings):
    """Asks the build backend what pip would."""
    for name in ("BACKENDS", "DPCTL"):
        monkeypatch.delenv(f"ARRAY_SELECT_{name}", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "cmake"), prepend=":")
    options = {}
    for name, value in settings.items():
        if spelling == "environment":
            monkeypatch.setenv(f"ARRAY_SELECT_{name}", value)
        else:
            options[f"cmake.define.ARRAY_SELECT_{name}"] = value
    command = [sys.executable, "-c", HOOKS, folder, repr(options)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def by_name(lines):
    requirements = [Requirement(line) for line in lines]
    return {r.name: r.specifier for r in requirements if "extra" not in str(r.marker)}


@pytest.mark.parametrize("spelling", ["environment", "option"])
@pytest.mark.parametrize(
    ("settings", "to_build", "to_run", "dpctl"),
    [
        ({}, FOR_HIGHWAY | {"intel-sycl-rt"}, INTEL, "0.21.1"),
        ({"DPCTL": "0.22"}, FOR_HIGHWAY | {"intel-sycl-rt"}, INTEL, "0.22.1"),
        ({"BACKENDS": "sycl,cuda"}, FOR_HIGHWAY | {"intel-sycl-rt"}, INTEL, "0.21.1"),
        ({"BACKENDS": "host"}, FOR_HIGHWAY, {"numpy", "tbb"}, None),
        ({"BACKENDS": "cuda"}, set(), {"numpy"}, None),
    ],
    ids=["plain", "0.22", "sycl,cuda", "host", "cuda"],
)
def test_dependencies_follow_the_settings(
    tmp_path, monkeypatch, spelling, settings, to_build, to_run, dpctl
):
    done = call_hooks(tmp_path, monkeypatch, spelling, settings)
    assert done.returncode == 0, done.stderr
    assert by_name((tmp_path / "needs").read_text().split()).keys() - {"cmake", "ninja"} == to_build
    metadata = email.message_from_bytes(next(tmp_path.glob("*/METADATA")).read_bytes())
    declared = by_name(metadata.get_all("Requires-Dist"))
    assert declared.keys() == to_run
    if dpctl:
        assert list(declared["dpctl"].filter(["0.21.1", "0.22.1"])) == [dpctl]


def test_an_unknown_dpctl_is_named(tmp_path, monkeypatch):
    done = call_hooks(tmp_path, monkeypatch, "option", {"DPCTL": "0.20"})
    assert "ARRAY_SELECT_DPCTL must be 0.21 or 0.22, not '0.20'" in done.stderr


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """A copy of the installed package to take parts from. Child processes import that one."""
    installed = Path(runtime.host().__file__).parent
    package = tmp_path / "array_select"
    shutil.copytree(installed, package)
    libraries = installed.parents[2]
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries), prepend=":")
    monkeypatch.chdir(tmp_path)
    return package, {"OCL_ICD_FILENAMES": str(libraries / "libintelocl.so")}


REFUSAL = """
try:
    sel.sort(dpt.asarray([2, 1]))
except Exception as error:
    print(type(error).__name__, error)
print(sel.sort([2, 1]))
"""


@needs_sycl
@pytest.mark.parametrize("launcher", ["missing", "unloadable"])
def test_an_unusable_runtime_stops_only_usm_arrays(copy, launcher):
    package, variables = copy
    for file in package.glob("_libs/launcher*"):
        file.unlink() if launcher == "missing" else file.write_bytes(b"not a library")
    error, result = run(USM, REFUSAL, **variables).splitlines()
    assert error.startswith("RuntimeError array_select cannot take USM arrays")
    assert "libsycl.so." in error
    assert result == "[1 2]"
    assert "but not usable" in run(arguments=("-m", "array_select"), **variables)


@needs_sycl
def test_a_host_build_beside_dpctl_names_the_setting():
    error, result = run(USM, 'sys.modules["array_select._sycl"] = None', REFUSAL).splitlines()
    assert error.startswith("TypeError")
    assert error.endswith("ARRAY_SELECT_BACKENDS=sycl" + ",cuda" * runtime.is_built("cuda"))
    assert result == "[1 2]"


@needs_host
def test_explain_and_the_report_work_without_dpctl():
    code = """
    sys.modules["dpctl"] = None
    print(repr(sel.explain(sel.sort, [1]).device))
    from array_select.__main__ import main
    main()
    """
    device, report = run(code).split("\n", 1)
    assert device == "'cpu'"
    assert ("but not usable" if runtime.is_built("sycl") else "SYCL back end: not built") in report
