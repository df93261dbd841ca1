import guard_zones
import hypothesis
import pytest
from libraries import Library
from support import (
    DEVICES,
    INSTRUCTION_SETS,
    LIBRARIES,
    NATIVE,
    USM,
)

from array_select._engine import calls

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_itemcollected(item):
    parameters = list(item.callspec.params.values()) if hasattr(item, "callspec") else []
    if any(isinstance(p, Library) and p.family in ("usm", "dpnp") for p in parameters):
        item.add_marker("sycl")
    item.add_marker(pytest.mark.xdist_group(_worker_group(item, parameters)))


def _worker_group(item, parameters):
    """Tests of one group run in one process.

    Each process compiles the kernels that it launches, which takes a CPU longer than running them.
    So the tests of one strategy go together, and so do the others of one family or file.
    """
    for parameter in parameters:
        name = getattr(parameter, "strategy", parameter)
        if isinstance(name, str) and (strategy := name.split(",")[0]) in NATIVE.strategies:
            return "radix_select" if strategy == "bracket" else strategy  # they share most kernels
    folder = item.path.parent
    if folder.name in ("statistics", "groups"):
        return "statistics"
    return folder.name if folder.parent.name == "algorithms" else item.path.stem


@pytest.fixture(params=LIBRARIES, ids=str)
def library(request):
    return request.param


@pytest.fixture(params=DEVICES, ids=str)
def device(request):
    return request.param


@pytest.fixture(params=USM, ids=str)
def usm(request):
    return request.param


@pytest.fixture(params=INSTRUCTION_SETS)
def instruction_set(request):
    """Runs the host code as compiled for each instruction set that this CPU has."""
    NATIVE.limit_instruction_set(request.param)
    yield request.param
    NATIVE.limit_instruction_set(None)


@pytest.fixture(autouse=True)
def guarded(request, monkeypatch):
    calls.forget()  # known calls keep the allocators that they were compiled with
    if not request.node.get_closest_marker("unguarded"):
        guard_zones.install(monkeypatch)
