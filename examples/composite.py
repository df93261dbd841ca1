"""A cloud-free picture from 140 Sentinel-2 scenes: the median of each pixel's clear dates."""

import argparse
import timeit
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import sentinel2
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

import array_select as sel

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    import dpctl.tensor as dpt

ZOOM, MARGIN = 5, 30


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
    png = parser.parse_args().png

    cube = sentinel2.load()
    clear = cube.SCL.isin(sentinel2.CLEAR_CLASSES).to_numpy()
    scenes = np.stack([cube[band].to_numpy() for band in ("B4", "B3", "B2")], 1).astype(np.float32)
    stack = np.where(clear[:, None], scenes, np.nan)
    print(f"Sentinel-2 stack {stack.shape}, {1 - clear.mean():.1%} of it cloud, shadow or snow")

    on_queue = dpt.asarray(stack)
    composite = dpt.asnumpy(sel.nanmedian(on_queue, axis=0))
    np.testing.assert_array_equal(composite, np.nanmedian(stack, axis=0))
    plan = sel.explain(sel.nanmedian, on_queue, axis=0)
    print(
        f"The composite equals NumPy's. It ran on {plan.device.name.strip()}, as {plan.strategy}."
    )

    ours = min(
        timeit.repeat(
            lambda: (sel.nanmedian(on_queue, axis=0), on_queue.sycl_queue.wait()),
            number=1,
            repeat=20,
        )
    )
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
