"""`make` must rebuild a kernel's SPIR-V after an edit, or the tests would run the old kernel."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

OBJECTS = Path(sys.prefix, "builder/objects")


@pytest.mark.skipif(not (OBJECTS / "images").exists(), reason="no SYCL build by make")
def test_the_kernels_depend_on_the_headers_that_their_launches_do():
    ninja = re.search(r"(?m)^CMAKE_MAKE_PROGRAM:\w+=(.*)", (OBJECTS / "CMakeCache.txt").read_text())
    command = [ninja[1], "-C", OBJECTS, "-t", "deps"]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    headers = {}
    for entry in listing.split("\n\n"):
        if target := re.search(r"CMakeFiles/(kernels|sycl)_(\w+)\.dir", entry):
            headers[target.groups()] = set(re.findall(r"src_cpp/\S+\.hpp", entry))
    strategies = [name for kind, name in headers if kind == "kernels"]
    assert len(strategies) > 20
    for name in strategies:
        only_for_launches = headers["sycl", name] - headers["kernels", name]
        assert only_for_launches <= {"src_cpp/backends/sycl/chain.hpp"}, name
