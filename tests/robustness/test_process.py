"""What takes a process of its own: importing, exiting, signals, forks and device errors."""

import os
import shutil
import subprocess

import pytest
from processes import USM, run
from support import LIBRARIES, SYCL_MARKS, needs_host, needs_sycl

needs_torch = pytest.mark.skipif(
    not any(library.name == "torch:cpu" for library in LIBRARIES), reason="no torch on the host"
)
needs_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) == 1, reason="one core")
ARRAYS = pytest.mark.parametrize(
    ("imports", "put"),
    [
        pytest.param("", "np.asarray", marks=needs_host, id="numpy"),
        pytest.param(USM, "dpt.asarray", marks=SYCL_MARKS, id="usm"),
    ],
)


def test_importing_loads_no_array_library():
    assert (
        run("print([m for m in ('torch', 'cupy', 'dask', 'dpctl', 'dpnp') if m in sys.modules])")
        == "[]"
    )


@needs_host
def test_numpy_arrays_load_no_sycl_library():
    code = """
    sel.median(np.ones(10**6)), sel.sort([2, 1]), sel.unique_all([2, 1])
    with open("/proc/self/maps") as maps:
        files = {os.path.basename(line.split()[-1]).lower() for line in maps}
    print("dpctl" in sys.modules, [file for file in files if "sycl" in file])
    """
    assert run(code) == "False []"


@needs_host
def test_the_floating_point_mode_is_left_alone():
    assert run("sel.median(np.ones(10**6)); print(np.float32(1e-45) * np.float32(2) > 0)") == "True"


@needs_sycl
def test_the_cpu_device_appears_without_hiding_others():
    code = """
    import dpctl
    print(dpctl.has_cpu_devices(), os.environ["OCL_ICD_FILENAMES"].startswith("libother.so:"))
    print(sel.explain(sel.sort, [1]).device.is_cpu)
    """
    assert run(code, OCL_ICD_FILENAMES="libother.so").split() == ["True"] * 3


@needs_sycl
def test_the_report_lists_devices_or_says_what_to_do():
    assert "opencl:cpu:0" in run(arguments=("-m", "array_select"))
    assert 'extra "dpctl"' in run(arguments=("-m", "array_select"), ONEAPI_DEVICE_SELECTOR="!*:*")


@needs_host
def test_the_report_names_the_host_back_end():
    report = run(arguments=("-m", "array_select"), ARRAY_SELECT_NUM_THREADS="1")
    assert "Host back end: built with" in report
    assert "threads on the CPU: 1" in report


@needs_sycl
@pytest.mark.parametrize("setting", ["", "host", "kernels"])
def test_a_cpu_queue_can_run_the_kernels(setting):
    code = """
    host = np.float32([3, 1, 2])
    x = dpt.asarray(host, device="cpu")
    on_host = [sel.explain(sel.sort, a).strategy.startswith("host") for a in (x, host)]
    print(dpt.asnumpy(sel.sort(x)), *on_host)
    """
    assert run(USM, code, ARRAY_SELECT_CPU=setting) == f"[1. 2. 3.] {setting != 'kernels'} True"


@needs_sycl
def test_an_unknown_cpu_setting_is_named():
    code = """
    try:
        sel.sort(dpt.ones(3, device="cpu"))
    except ValueError as error:
        print(error)
    """
    expected = "ARRAY_SELECT_CPU must be 'host' or 'kernels', but is 'gpu'"
    assert run(USM, code, ARRAY_SELECT_CPU="gpu") == expected


@needs_sycl
def test_threads_may_meet_at_the_first_launch_of_a_kernel():
    code = """
    import dpctl
    from concurrent.futures import ThreadPoolExecutor
    # This thread copies, since dpctl can deadlock when several do.
    data = np.random.default_rng(0).random((4, 100, 7, 50), "f4")
    queues = [dpctl.SyclQueue("cpu") for _ in data]
    arrays = [list(dpt.asarray(x, sycl_queue=queue)) for x, queue in zip(data, queues)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda xs: [sel.sort(x, axis=0) for x in xs], arrays))
    print(np.array_equal([[dpt.asnumpy(x) for x in xs] for xs in results], np.sort(data, 2)))
    """
    assert run(USM, code, ARRAY_SELECT_CPU="kernels") == "True"


@needs_sycl
def test_memory_of_another_library_is_held_until_the_work_is_done():
    code = """
    import dpctl.utils, weakref
    class Owner:
        def __init__(self, array):
            self.array = array
            self.__sycl_usm_array_interface__ = array.__sycl_usm_array_interface__
    owner = Owner(dpt.asarray(np.random.default_rng(0).random(2**23, "f4"), device="cpu"))
    x, alive = dpt.asarray(owner), weakref.ref(owner)
    result = sel.argsort(x)
    del x, owner
    print(alive() is not None)
    dpctl.utils.SequentialOrderManager[result.sycl_queue].wait()
    print(alive() is not None)
    """
    assert run(USM, code).split() == ["True", "False"]


@needs_host
def test_threads_can_be_limited():
    code = """
    before = len(os.listdir("/proc/self/task"))
    sel.sort(np.arange(10**6))
    print(len(os.listdir("/proc/self/task")) - before)
    """
    assert run(code, ARRAY_SELECT_NUM_THREADS="1") == "0"
    assert (run(code, ARRAY_SELECT_NUM_THREADS="64") != "0") == (len(os.sched_getaffinity(0)) > 1)


@needs_host
@needs_cores
@pytest.mark.parametrize("caller", ["ThreadPoolExecutor(1).submit(pinned).result()", "pinned()"])
def test_a_first_call_from_a_pinned_thread_does_not_limit_later_ones(caller):
    code = f"""
    from concurrent.futures import ThreadPoolExecutor
    import threading
    x, cores = np.arange(10**6), os.sched_getaffinity(0)
    before = set(os.listdir("/proc/self/task"))
    def pinned():
        before.add(str(threading.get_native_id()))
        os.sched_setaffinity(0, [min(cores)])
        sel.sort(x)
        os.sched_setaffinity(0, cores)
    {caller}
    sel.sort(x)
    workers = set(os.listdir("/proc/self/task")) - before
    print(any(os.sched_getaffinity(int(worker)) == cores for worker in workers))
    """
    assert run(code, ARRAY_SELECT_NUM_THREADS="64") == "True"


@needs_host
@needs_cores
def test_a_thread_that_cannot_start_is_a_memory_error():
    code = """
    import resource
    x = np.arange(10**6 + 1, dtype="f4")
    sel.argmax(x[:9])
    with open("/proc/self/statm") as pages:
        room = int(pages.read().split()[0]) * 4096 + 2**21  # too little for a thread's stack
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (room, limits[1]))
    try:
        sel.argmax(x)
    except MemoryError as error:
        print("cannot start a thread" in str(error))
    resource.setrlimit(resource.RLIMIT_AS, limits)
    print(sel.argmax(x))
    """
    assert run(code, ARRAY_SELECT_NUM_THREADS="64").split() == ["True", "1000000"]


@needs_host
def test_the_gil_is_released():
    code = """
    import threading
    sys.setswitchinterval(1000)  # so that only a release lets the other thread run
    x, go, ran = np.random.default_rng(0).random(2**22), threading.Event(), []
    sel.sort(x)
    threading.Thread(target=lambda: (go.wait(), ran.append(True))).start()
    go.set()
    sel.sort(x)
    print(ran)
    """
    assert run(code) == "[True]"


@needs_sycl
def test_exit_with_work_pending():
    code = """
    x = dpt.asarray(np.random.default_rng(0).random(2**22, "f4"))
    results = [sel.argsort(x) for _ in range(4)]
    print("leaving")
    """
    assert run(USM, code) == "leaving"


@pytest.mark.parametrize(
    ("imports", "put"),
    [
        *ARRAYS.args[1],
        pytest.param("import torch\n", "torch.from_numpy", marks=needs_torch, id="torch"),
    ],
)
def test_exit_during_calls(imports, put):
    """Short calls meet the exit as they take the GIL back, and a long one is still running."""
    code = f"""
    import threading
    def loop(function, x, started):
        while True:
            function(x)
            started.set()
    for function, size in [(sel.sort, 100), (sel.unique_all, 10**4), (sel.median, 10**5),
                           (sel.argsort, 10**6)]:
        x, started = {put}(np.random.default_rng(0).random(size, "f4")), threading.Event()
        threading.Thread(target=loop, args=(function, x, started), daemon=True).start()
        started.wait()
    class Slow:
        def __del__(self, sleep=__import__("time").sleep):
            sleep(0.2)  # the interpreter is shutting down by now
    slow = sys.modules["slow"] = Slow()
    del slow
    print("leaving")
    """
    assert run(imports, code) == "leaving"


@ARRAYS
def test_interrupt(imports, put):
    code = f"""
    import signal, threading
    signal.signal(signal.SIGINT, signal.default_int_handler)
    x = {put}(np.random.default_rng(0).random(2**22, "f4"))
    try:
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        while True:
            int(sel.argsort(x)[0])
    except KeyboardInterrupt:
        print(int(sel.argmax(sel.sort(x))))
    """
    assert run(imports, code) == str(2**22 - 1)


@ARRAYS
@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_multiprocessing(imports, put, method):
    code = f"""
    import multiprocessing
    x = np.arange(10**6 + 1)
    sel.sort({put}(x)), sel.sort(x)
    context = multiprocessing.get_context("{method}")
    with warnings.catch_warnings(action="ignore"), context.Pool(2) as pool:
        print(*pool.map(sel.median, [x, -x]))
    """
    assert run(imports, code) == "500000.0 -500000.0"


FORKED = """
def in_child(function):
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        print(function(), flush=True)
        os._exit(0)
    os.waitpid(child, 0)
"""


@needs_host
@needs_cores
def test_a_child_has_all_threads_unless_they_had_started():
    code = """
    def starts_threads():
        before = len(os.listdir("/proc/self/task"))
        assert sel.median(np.arange(10**7 + 1)) == 5 * 10**6
        return len(os.listdir("/proc/self/task")) > before

    in_child(starts_threads)
    sel.sort([2, 1])
    in_child(starts_threads)
    starts_threads()
    in_child(starts_threads)
    """
    assert run(FORKED, code, ARRAY_SELECT_NUM_THREADS="64").split() == ["True", "True", "False"]


@needs_sycl
def test_a_child_of_a_process_that_only_imported_dpctl_takes_usm_arrays():
    code = "in_child(lambda: dpt.asnumpy(sel.sort(dpt.asarray([2, 1]))))"
    assert run(USM, FORKED, code) == "[1 2]"


@ARRAYS
def test_a_thread_with_a_small_stack(imports, put):
    code = f"""
    import threading
    host = np.random.default_rng(0).random((300, 3000))
    x = {put}(host)
    def calls():
        found = [sel.median(x, 1), sel.median(x, 0), sel.argsort(x, None)]
        found.append(sel.rankdata(x[:, :50], axis=1))
        return [float(result[(0,) * result.ndim]) for result in found]

    expected = calls()
    threading.stack_size(128 * 1024)
    thread = threading.Thread(target=lambda: print(calls() == expected))
    thread.start()
    thread.join()
    """
    assert run(imports, code) == "True"


OTHER_HIGHWAY = """
extern "C" void abort();
namespace hwy {
long SupportedTargets() { abort(); return 0; }
}
"""


@needs_host
@pytest.mark.skipif(not shutil.which("c++"), reason="no compiler for the other library")
def test_another_highway_does_not_take_the_place_of_ours(tmp_path):
    """It has Highway's file name, one of its symbols, and its version of symbols."""
    (tmp_path / "other.cpp").write_text(OTHER_HIGHWAY)
    (tmp_path / "versions").write_text("HWY_0 { global: *; };")
    options = "-shared -fPIC -Wl,-soname,libhwy.so.1,--version-script,versions -o other.so"
    subprocess.run(["c++", "other.cpp", *options.split()], cwd=tmp_path, check=True)
    code = f"""
    import ctypes
    ctypes.CDLL("{tmp_path}/other.so", ctypes.RTLD_GLOBAL)
    print(sel.sort(np.arange(5000.0)[::-1])[1])
    """
    assert run(code) == "1.0"


@needs_sycl
def test_a_queue_after_a_fork_is_an_error():
    """It must come before any question to the runtime, whose lock another thread may have held."""
    code = """
    class Watched(dpt.usm_ndarray):
        @property
        def usm_type(self):
            print("asked the runtime", flush=True)

    x = sel.sort(dpt.arange(10**6))
    watched = Watched(x.shape, x.dtype, buffer=x)
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        for array in (x, watched):
            try:
                sel.sort(array)
            except Exception as error:
                print(repr(error), sel.explain(sel.sort, [1]).device, flush=True)
        os._exit(0)
    os.waitpid(child, 0)
    """
    first, second = run(USM, code).splitlines()
    assert first == second
    assert first.startswith('RuntimeError("sort: ')
    assert first.endswith("get_context('spawn').\") cpu")


@needs_sycl
def test_a_refused_launch_is_an_exception():
    code = """
    from array_select._engine.overrides import override
    x = dpt.asarray(np.float32([3, 1, 2]))
    try:
        with override("network"):
            sel.sort(x)
    except RuntimeError:
        print("raised", dpt.asnumpy(sel.sort(x)))
    """
    if any(library.is_gpu for library in LIBRARIES):
        pytest.skip("the second call needs a device that compiles nothing")
    assert run(USM, code, SYCL_PROGRAM_COMPILE_OPTIONS="-no-such-option") == "raised [1. 2. 3.]"


@needs_sycl
def test_memory_is_flat_over_many_calls():
    code = """
    def resident():
        with open("/proc/self/statm") as pages:
            return int(pages.read().split()[1]) * 4096
    host = np.random.default_rng(0).random((4, 50), "f4")
    device, large = dpt.asarray(host), dpt.asarray(np.ones(40_000, "f4"))
    def calls(count):
        for i in range(count // 5):
            x = device if i % 4 == 0 else host
            sel.sort(x), sel.quantile(x, i % 9973 / 9973, 1), sel.top_k(x, 1 + i % 50)
            float(sel.median(large)) if i % 10 == 0 else sel.unique_counts(x)
            try:
                sel.kthvalue(x, 99)
            except ValueError:
                pass
    calls(100_000)  # until the runtimes' pools have settled
    before = resident()
    calls(100_000)
    print(resident() - before)
    """
    assert int(run(USM, code)) < 2**20
