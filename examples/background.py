"""Takes the background off a microscope's colour image of stained tissue, to bring out its cells.

Nuclei and cell membranes are dark and narrow, and lie on a stain that varies across the slide. A
high percentile of a disk that is wider than they are sees only that stain. Light that passes
through both is dimmed by each, so dividing by the background leaves them on white.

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

CREDIT = "Colonic glands, imaged at the Center for Microscopy and Molecular Imaging (CMMI)"
MARGIN = 30


def picture(panels: dict[str, NDArray[Any]]) -> Any:
    height, width, _ = next(iter(panels.values())).shape
    canvas = Image.new("RGB", (len(panels) * (width + 10) + 10, height + 2 * MARGIN), "white")
    draw, font = ImageDraw.Draw(canvas), ImageFont.load_default(18)
    for number, (title, image) in enumerate(panels.items()):
        left = 10 + number * (width + 10)
        canvas.paste(Image.fromarray(image.astype(np.uint8)), (left, MARGIN))
        draw.text((left, 5), title, "black", font)
    draw.text((10, height + MARGIN + 4), CREDIT, "gray", font)
    return canvas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("png", nargs="?", type=Path, default=Path("background.png"))
    png = parser.parse_args().png

    image, disk = data.immunohistochemistry(), morphology.disk(12)

    def find_background() -> Any:
        return sel.percentile_filter(image, 80, footprint=disk, axes=(0, 1))

    background = find_background()
    flat = np.clip(255 * (image / np.maximum(background, 1)), 0, 255)

    ours, start = min(timeit.repeat(find_background, number=1)), timeit.default_timer()
    expected = ndimage.percentile_filter(image, 80, footprint=disk, axes=(0, 1))
    theirs = timeit.default_timer() - start
    np.testing.assert_array_equal(background, expected)
    print(f"The background equals SciPy's, in {1e3 * ours:.1f} ms against {1e3 * theirs:.0f} ms.")
    before, after = (sel.median_abs_deviation(a, scale="normal") for a in (image, flat))
    print(f"The brightness varied by {before:.1f} levels, and now by {after:.1f} levels.")

    picture({"As recorded": image, "Its background": background, "Divided by it": flat}).save(png)
    print(f"Wrote {png}. {CREDIT}.")


if __name__ == "__main__":
    main()
