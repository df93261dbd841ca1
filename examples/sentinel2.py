"""A small Sentinel-2 cube of a forest in Romania: 140 dates of 100 x 100 pixels.

It contains modified Copernicus Sentinel data, and was prepared by the authors of the nrt package
(European Commission, Joint Research Centre; EUPL-1.2). It is read from their wheel, which is
downloaded once into the user's cache and not installed.
"""

import io
import subprocess
import sys
import zipfile
from typing import Any

import platformdirs
import xarray

CREDIT = "Contains modified Copernicus Sentinel data, from the nrt package (EC JRC, EUPL-1.2)"
CLEAR_CLASSES = [4, 5, 7]  # vegetation, bare soil and unclassified: no cloud, shadow or snow


def load() -> Any:
    folder = platformdirs.user_cache_path("array_select") / "data"
    wheel = folder / "nrt-0.2.1-py3-none-any.whl"
    if not wheel.exists():
        download = [
            "download",
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
            "--dest",
            str(folder),
        ]
        subprocess.run([sys.executable, "-m", "pip", *download, "nrt==0.2.1"], check=True)
    with zipfile.ZipFile(wheel) as archive:
        content = archive.read("nrt/data/sentinel2_cube_subset_romania_10m.nc")
    return xarray.load_dataset(io.BytesIO(content), engine="h5netcdf")
