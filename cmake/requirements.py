"""What a build needs, and what its package then depends on. Both follow the settings.

scikit-build-core calls the two public functions, as a provider of dynamic metadata.
"""

import os
from typing import Any

# By ARRAY_SELECT_DPCTL. Each dpctl loads one release of the SYCL runtime, and the CPU runtime and
# oneTBB have to match that.
SYCL = {
    "0.21": [
        "dpctl==0.21.1",
        "intel-opencl-rt==2025.3.*",
        "intel-sycl-rt==2025.3.*",
        "tbb==2022.3.*",
    ],
    "0.22": ["dpctl==0.22.*", "intel-opencl-rt==2026.*", "intel-sycl-rt==2026.*", "tbb>=2023"],
}
HOST = ["tbb>=2021.13"]

# The first two fetch Highway, and the third bundles it.
TO_BUILD_HOST = ["py-rattler>=0.30,<0.31", "platformdirs", "patchelf>=0.19"]
# For the headers of the second launcher. What is built against a series' first release runs on
# all of them.
TO_BUILD_SYCL = ["intel-sycl-rt==2026.0.*"]


def _backends() -> list[str]:
    """CMakeLists.txt refuses those that it does not know."""
    return os.environ.get("ARRAY_SELECT_BACKENDS", "sycl").split(",")


def get_requires_for_dynamic_metadata(settings: Any) -> list[str]:
    if "sycl" in _backends():
        return TO_BUILD_HOST + TO_BUILD_SYCL
    return TO_BUILD_HOST if "host" in _backends() else []


def dynamic_metadata(field: str, settings: Any) -> list[str]:
    dpctl = os.environ.get("ARRAY_SELECT_DPCTL", "0.21")
    if dpctl not in SYCL:
        raise SystemExit(f"ARRAY_SELECT_DPCTL must be {' or '.join(SYCL)}, not {dpctl!r}.")
    native = SYCL[dpctl] if "sycl" in _backends() else HOST if "host" in _backends() else []
    return ["numpy>=2", *native]
