"""The limit on the host's threads."""

import os

import pytest
from processes import USM, run
from support import needs_host, needs_sycl

import array_select as sel
from array_select._devices import thread_limit

CORES = len(os.sched_getaffinity(0))
needs_cores = pytest.mark.skipif(sel.get_num_threads() == 1, reason="one thread")
UNSET = {"ARRAY_SELECT_NUM_THREADS": "", "OMP_NUM_THREADS": ""}
# The time that other threads than the caller's spend on some large calls.
HELPERS = """
import time
def has_helpers(x):
    for _ in range(3):
        sel.argsort(x)
    time.sleep(0.3)  # idle workers spin for a while
    others = time.process_time() - time.thread_time()
    sel.argsort(x)
    return time.process_time() - time.thread_time() - others > 0.002
x = np.random.default_rng(0).random(2**22)
"""


@needs_host
@needs_cores
def test_the_limit_holds_for_a_call_that_is_known_already():
    code = """
    for count in (2, 1, 2):
        sel.set_num_threads(count)
        print(sel.get_num_threads(), has_helpers(x))
    """
    assert run(HELPERS, code, **UNSET).splitlines() == ["2 True", "1 False", "2 True"]


@needs_sycl
@needs_cores
def test_a_cpu_queue_plans_for_the_limit():
    code = """
    from array_select._devices.sycl import facts_of
    device = dpt.ones(1, device="cpu").sycl_device
    before = facts_of(device).compute_units
    sel.set_num_threads(1)
    print(before > 1, facts_of(device).compute_units)
    """
    assert run(USM, code, **UNSET) == "True 1"


@needs_cores
@pytest.mark.parametrize(
    ("own", "openmp", "is_limited"),
    [
        ("", "1", True),
        ("", " 1,8", True),
        ("2", "1", False),
        ("1", "2", True),
        ("", "0", False),
        ("", "many", False),
    ],
)
def test_the_environment_sets_the_default(own, openmp, is_limited):
    code = "print(sel.get_num_threads()); sel.set_num_threads(10**30); print(sel.get_num_threads())"
    default, chosen = run(code, ARRAY_SELECT_NUM_THREADS=own, OMP_NUM_THREADS=openmp).split()
    assert (default == "1", int(chosen)) == (is_limited, CORES)


@pytest.mark.parametrize(
    ("n", "error"),
    [(0, ValueError), (-1, ValueError), (2.0, TypeError), (True, TypeError), (None, TypeError)],
)
def test_a_bad_number_is_refused(n, error):
    before = sel.get_num_threads()
    with pytest.raises(error, match="set_num_threads: n must be"):
        sel.set_num_threads(n)
    assert sel.get_num_threads() == before


@pytest.mark.parametrize(
    ("groups", "files", "quota"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "1000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "400000 100000"}, 2),
        ("0::/seen/only/by/the/host", {"cpu.max": "400000 100000"}, 4),
        (
            "5:cpuset:/a\n4:cpu,cpuacct:/a",
            {"cpu,cpuacct/cpu.cfs_quota_us": "150000", "cpu,cpuacct/cpu.cfs_period_us": "50000"},
            3,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("", {}, None),
    ],
)
def test_a_containers_quota(tmp_path, groups, files, quota):
    named = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
    for name, text in (named | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert thread_limit.cpu_quota(tmp_path) == (quota or thread_limit.NO_LIMIT)
