"""A cloud-free picture from 140 Sentinel-2 scenes: the median of each pixel's clear dates."""

import argparse
import importlib.util
import os
import timeit
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import sentinel2
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

import array_select as sel

ZOOM, MARGIN = 5, 30


def usm_arrays() -> Any:
    """The module of `usm_ndarray`, which moved with dpctl 0.22. None without a SYCL device."""
    dpctl = importlib.util.find_spec("dpctl") and importlib.import_module("dpctl")
    if not (dpctl and dpctl.has_gpu_devices()) and sel.explain(sel.sort, [0]).device == "cpu":
        return None
    name = "dpctl.tensor" if importlib.util.find_spec("dpctl.tensor") else "dpnp.tensor"
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return importlib.import_module(name)


def picture(panels: dict[str, NDArray[Any]]) -> Any:
    """Panels of red, green and blue reflectance, in ten-thousandths, on one scale."""
    side = 100 * ZOOM
    canvas = Image.new("RGB", (len(panels) * (side + 10) + 10, side + 2 * MARGIN), "white")
    draw, font = ImageDraw.Draw(canvas), ImageFont.load_default(15)
    for number, (title, bands) in enumerate(panels.items()):
        levels = np.clip((np.nan_to_num(bands) - 100) / 1500, 0, 1) ** 0.65
        panel = Image.fromarray(np.moveaxis(255 * levels, 0, -1).astype(np.uint8))
        left = 10 + number * (side + 10)
        canvas.paste(panel.resize((side, side), Image.Resampling.NEAREST), (left, MARGIN))
        draw.text((left, 7), title, "black", font)
    draw.text((10, side + MARGIN + 6), sentinel2.CREDIT, "gray", font)
    return canvas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("png", nargs="?", type=Path, default=Path("demo.png"))
    parser.add_argument("--check", action="store_true", help="only compare with NumPy")
    arguments = parser.parse_args()
    png = arguments.png

    cube = sentinel2.load()
    clear = cube.SCL.isin(sentinel2.CLEAR_CLASSES).to_numpy()[:, None]  # one mask for all bands
    scenes = np.stack([cube[band].to_numpy() for band in ("B4", "B3", "B2")], 1)
    scenes = scenes.astype(np.uint16)  # as they are stored; xarray reads them as floats
    cloudy = f"{1 - clear.mean():.1%} of it cloud, shadow or snow"
    print(f"Sentinel-2 stack of {scenes.dtype} {scenes.shape}, {cloudy}")

    if os.environ.get("ARRAY_SELECT_CPU") == "kernels":
        print("A CPU queue now runs the GPU's kernels. Compiling them takes a while.", flush=True)
    dpt = usm_arrays()
    x, where = (dpt.asarray(a) if dpt else a for a in (scenes, clear))

    def median() -> Any:
        result = sel.nanmedian(x, axis=0, where=where, dtype="float32")
        return dpt.asnumpy(result) if dpt else result

    def numpys_median() -> Any:
        return np.nanmedian(np.where(clear, scenes, np.float32("nan")), axis=0)

    composite = median()
    np.testing.assert_array_equal(composite, numpys_median())
    plan = sel.explain(sel.nanmedian, x, axis=0, where=where)
    device = plan.device.name.strip() if dpt else "the CPU"
    print(f"The composite equals NumPy's. It ran on {device}, as {plan.strategy}.")
    if arguments.check:
        return

    ours = min(timeit.repeat(median, number=1, repeat=20))
    numpys = min(timeit.repeat(numpys_median, number=1, repeat=3))
    print(
        f"array_select {1e3 * ours:.1f} ms, "
        f"NumPy {1e3 * numpys:.1f} ms: {numpys / ours:.0f} times as fast"
    )

    clouds = cube.SCL.isin([8, 9]).mean(["y", "x"]).to_numpy()
    date = int(sel.argmin(np.abs(clouds - 0.4)))
    panels = {
        f"One scene, {str(cube.time.values[date])[:10]}": scenes[date],
        f"Median of the clear pixels of {len(scenes)} scenes": composite,
    }
    picture(panels).save(png)
    print(f"Wrote {png}. {sentinel2.CREDIT}.")


if __name__ == "__main__":
    main()
