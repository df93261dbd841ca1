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
    if sel.explain(sel.sort, [0]).device == "cpu":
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
    clear = cube.SCL.isin(sentinel2.CLEAR_CLASSES).to_numpy()
    scenes = np.stack([cube[band].to_numpy() for band in ("B4", "B3", "B2")], 1).astype(np.float32)
    stack = np.where(clear[:, None], scenes, np.nan)
    print(f"Sentinel-2 stack {stack.shape}, {1 - clear.mean():.1%} of it cloud, shadow or snow")

    if os.environ.get("ARRAY_SELECT_CPU") == "kernels":
        print("A CPU queue now runs the GPU's kernels. Compiling them takes a while.", flush=True)
    dpt = usm_arrays()
    x = dpt.asarray(stack) if dpt else stack

    def median() -> Any:
        result = sel.nanmedian(x, axis=0)
        return dpt.asnumpy(result) if dpt else result

    composite = median()
    np.testing.assert_array_equal(composite, np.nanmedian(stack, axis=0))
    plan = sel.explain(sel.nanmedian, x, axis=0)
    device = plan.device.name.strip() if dpt else "the CPU"
    print(f"The composite equals NumPy's. It ran on {device}, as {plan.strategy}.")
    if arguments.check:
        return

    ours = min(timeit.repeat(median, number=1, repeat=20))
    numpys = min(timeit.repeat(lambda: np.nanmedian(stack, axis=0), number=1, repeat=3))
    print(
        f"array_select {1e3 * ours:.1f} ms, "
        f"NumPy {1e3 * numpys:.1f} ms: {numpys / ours:.0f} times as fast"
    )

    clouds = cube.SCL.isin([8, 9]).mean(["y", "x"]).to_numpy()
    date = int(sel.argmin(np.abs(clouds - 0.4)))
    panels = {
        f"One scene, {str(cube.time.values[date])[:10]}": scenes[date],
        f"Median of the clear pixels of {len(stack)} scenes": composite,
    }
    picture(panels).save(png)
    print(f"Wrote {png}. {sentinel2.CREDIT}.")


if __name__ == "__main__":
    main()
