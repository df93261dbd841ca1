"""``python -m array_select``: versions, back ends and devices."""

import platform

import numpy as np

from . import __version__, _runtime

NO_SYCL_DEVICE = """\
  No SYCL device was found. For the CPU, run: pip install "intel-opencl-rt==2025.3.*"
  For an Intel GPU, install its driver (Level Zero or OpenCL), and join the group "render".
  If ONEAPI_DEVICE_SELECTOR is set, it may hide devices."""


def report_sycl() -> None:
    import dpctl

    print(f"SYCL back end: built with {_runtime.sycl().compiler}, on dpctl {dpctl.__version__}")
    devices = dpctl.get_devices()
    for device in devices:
        print(f"  {device.filter_string}: {device.name}, {device.max_compute_units} compute units")
    if not devices:
        print(NO_SYCL_DEVICE)
    print(f"  threads on the CPU: {_runtime.host_threads()}")


def report_cuda() -> None:
    print(f"CUDA back end: built with {_runtime.cuda().compiler}")
    devices = _runtime.cuda().devices()
    for ordinal, (name, units) in enumerate(devices):
        print(f"  cuda:{ordinal}: {name}, {units} multiprocessors")
    if not devices:
        print("  No CUDA device was found. Check the NVIDIA driver with nvidia-smi.")


def main() -> None:
    print(f"array_select {__version__}, Python {platform.python_version()}, NumPy {np.__version__}")
    for backend, report in (("sycl", report_sycl), ("cuda", report_cuda)):
        if _runtime.is_built(backend):
            report()
        else:
            print(f"{backend.upper()} back end: not built")


if __name__ == "__main__":
    main()
