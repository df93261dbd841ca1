"""``python -m array_select``: versions, back ends and devices."""

import argparse
import importlib.util
import platform
import sys

import numpy as np

from . import __version__, _check
from ._devices import cuda, runtime

NO_SYCL_DEVICE = """\
  No SYCL device was found. For the CPU's runtime, install array_select with its extra "dpctl"
  for dpctl 0.21, or "dpnp" for dpctl 0.22.
  For an Intel GPU, install its driver (Level Zero or OpenCL), and join the group "render".
  If ONEAPI_DEVICE_SELECTOR is set, it may hide devices."""


def report_host() -> None:
    print(f"Host back end: built with {runtime.host().compiler}")
    print(f"  threads on the CPU: {runtime.host_threads()}")


def report_sycl() -> None:
    built = f"SYCL back end: built with {runtime.sycl().compiler}"
    if not importlib.util.find_spec("dpctl"):
        print(f"{built}, but unused, since dpctl is not installed")
        return
    try:
        import dpctl

        runtime.launcher()
    except (ImportError, RuntimeError) as error:
        print(f"{built}, but not usable\n  {error}")
        return
    print(f"{built}, on dpctl {dpctl.__version__}")
    devices = dpctl.get_devices()
    for device in devices:
        print(f"  {device.filter_string}: {device.name}, {device.max_compute_units} compute units")
    if not devices:
        print(NO_SYCL_DEVICE)
    print(f"  CPU queues run the {'kernels' if runtime.cpu_runs_kernels() else 'host code'}")


def report_cuda() -> None:
    print(f"CUDA back end: built with {runtime.cuda().compiler}")
    devices = runtime.cuda().devices()
    for ordinal, (name, units, capability) in enumerate(devices):
        too_old = ", too old for array_select" if capability < cuda.LEAST_CAPABILITY else ""
        print(f"  cuda:{ordinal}: {name}, {units} multiprocessors{too_old}")
    if not devices:
        print(f"  {cuda.why_no_device()}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m array_select", description="List the devices.")
    parser.add_argument(
        "--check",
        action="store_true",
        help="also check every strategy on every device, and time a few calls",
    )
    parser.add_argument(
        "--dtypes",
        nargs="+",
        choices=_check.DTYPES,
        default=_check.DTYPES,
        help="check the strategies with only these, which compiles fewer kernels",
    )
    parser.add_argument(
        "--no-timing",
        action="store_true",
        help="check the large calls without timing them, as on a simulated or a busy device",
    )
    arguments = parser.parse_args()
    print(f"array_select {__version__}, Python {platform.python_version()}, NumPy {np.__version__}")
    for name, report in (("Host", report_host), ("SYCL", report_sycl), ("CUDA", report_cuda)):
        if runtime.is_built(name.lower()):
            report()
        else:
            print(f"{name} back end: not built")
    if arguments.check:
        print(f"On {platform.platform()}")
        sys.exit(0 if _check.run(arguments.dtypes, not arguments.no_timing) else 1)


if __name__ == "__main__":
    main()
