"""What the package declares, and what an installation does when a part is missing."""

import importlib.metadata
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from processes import USM, run
from support import needs_host, needs_sycl

from array_select._devices import cuda, runtime


def dependencies(**environment):
    requirements = map(Requirement, importlib.metadata.requires("array_select"))
    return {
        r.name: r.specifier for r in requirements if not r.marker or r.marker.evaluate(environment)
    }


@pytest.mark.parametrize(
    ("machine", "needed"), [("x86_64", {"numpy", "tbb"}), ("aarch64", {"numpy"})]
)
def test_every_build_needs_only_numpy_and_threads(machine, needed):
    assert dependencies(extra="", platform_machine=machine).keys() == needed


@pytest.mark.parametrize(
    ("extra", "dpctl", "intel"), [("dpctl", "0.21.1", "2025.3.2"), ("dpnp", "0.22.1", "2026.0.0")]
)
def test_an_extra_brings_one_dpctl_with_its_runtimes(extra, dpctl, intel):
    declared = dependencies(extra=extra)
    assert list(declared["dpctl"].filter(["0.21.1", "0.22.1"])) == [dpctl]
    for name in ("intel-sycl-rt", "intel-opencl-rt"):
        assert list(declared[name].filter(["2025.3.2", "2026.0.0"])) == [intel]


@pytest.mark.parametrize(
    ("devices", "driver", "cause"),
    [
        (
            [("Tesla T4", 40, (7, 5))],
            13,
            r"capability 8\.0 \(Ampere\).* cuda:0, Tesla T4, has 7\.5",
        ),
        ([], 12, "driver supports CUDA 12, but this build needs CUDA 13"),
        ([], 0, "No CUDA device was found"),
    ],
    ids=["old GPU", "old driver", "no driver"],
)
def test_an_unusable_nvidia_gpu_is_explained(monkeypatch, devices, driver, cause):
    native = SimpleNamespace(
        devices=lambda: devices, driver_release=lambda: driver, runtime_release=13
    )
    monkeypatch.setattr(runtime, "cuda", lambda: native)
    with pytest.raises(RuntimeError, match=cause):
        cuda._facts.__wrapped__(0)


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
    sycl = "dpctl is not installed" if runtime.is_built("sycl") else "SYCL back end: not built"
    assert sycl in report
