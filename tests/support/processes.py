"""Runs code in a process of its own."""

import os
import subprocess
import sys
import textwrap

PRELUDE = "import os, sys, warnings, numpy as np, array_select as sel\n"
USM = "from array_select._devices.sycl import tensor as dpt\n"


def run(*code, arguments=("-c",), **variables):
    script = [PRELUDE + "".join(map(textwrap.dedent, code))] if code else []
    inherited = {name: value for name, value in os.environ.items() if name != "OCL_ICD_FILENAMES"}
    done = subprocess.run(
        [sys.executable, "-W", "error", *arguments, *script],
        capture_output=True,
        text=True,
        timeout=120,
        env=inherited | variables,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()
