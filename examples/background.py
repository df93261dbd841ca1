"""Takes the background off a microscope's image of a cell, with two filters.

The background has bands, which are long and narrow. A window of that shape follows them, and a low
percentile of it passes under the cell, which is bright and covers less than half of any window.

It needs scikit-image, which has the image and brings SciPy and Pillow.
"""

import argparse
import timeit
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage import data, morphology

import array_select as sel

CREDIT = "Quantitative phase image by P. Muller and others, Optics Express 26, 10729 (2018), CC0"
MARGIN = 30


def picture(panels: dict[str, NDArray[Any]]) -> Any:
    """Each panel shows the 60 levels around its own median, so the cell itself is saturated."""
    height, width = next(iter(panels.values())).shape
    canvas = Image.new("L", (len(panels) * (width + 10) + 10, height + 2 * MARGIN), "white")
    draw, font = ImageDraw.Draw(canvas), ImageFont.load_default(18)
    for number, (title, image) in enumerate(panels.items()):
        levels = np.clip((image - sel.median(image)) / 60 + 0.5, 0, 1)
        left = 10 + number * (width + 10)
        canvas.paste(Image.fromarray((255 * levels).astype(np.uint8)), (left, MARGIN))
        draw.text((left, 5), title, "black", font)
    draw.text((10, height + MARGIN + 4), CREDIT, "gray", font)
    return canvas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("png", nargs="?", type=Path, default=Path("background.png"))
    png = parser.parse_args().png

    image, disk = data.cell(), morphology.disk(2)
    smooth = sel.median_filter(image, footprint=disk)
    background = sel.percentile_filter(smooth, 40, size=(3, 401))
    flat = image.astype(np.float32) - background

    ours = min(timeit.repeat(lambda: sel.percentile_filter(smooth, 40, (3, 401)), number=1))
    start = timeit.default_timer()
    expected = ndimage.percentile_filter(smooth, 40, (3, 401))
    theirs = timeit.default_timer() - start
    np.testing.assert_array_equal(background, expected)
    print(f"The background equals SciPy's, in {1e3 * ours:.1f} ms against {1e3 * theirs:.0f} ms.")
    before, after = (sel.median_abs_deviation(a, scale="normal") for a in (image, flat))
    print(
        f"The field around the cell varied by {before:.1f} levels, and now by {after:.1f} levels."
    )

    picture({"As recorded": image, "Its background": background, "The difference": flat}).save(png)
    print(f"Wrote {png}. {CREDIT}.")


if __name__ == "__main__":
    main()
