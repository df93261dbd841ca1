"""Combine CCD frames, and leave out the cosmic rays: a sigma-clipped mean of each pixel.

The frames are simulated, so the result can be compared with the true sky.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

import array_select as sel

FRAMES, SIDE, RAYS = 16, 400, 60  # rays to a frame
SKY, SATURATED = 1000, 65535  # in counts
MARGIN = 28


def true_sky(rng: np.random.Generator) -> NDArray[Any]:
    """Stars and a faint galaxy, on the glow of the night sky."""
    y, x = np.indices((SIDE, SIDE))
    along, across = (x + y - SIDE) / 70, (x - y) / 30
    sky = SKY + 150 * np.exp(-np.hypot(along, across))
    for star_y, star_x in rng.uniform(0, SIDE, (120, 2)):
        brightness = 40 * rng.pareto(1.2) + 30
        sky += brightness * np.exp(-((x - star_x) ** 2 + (y - star_y) ** 2) / 5)
    return np.asarray(sky)


def exposure(rng: np.random.Generator, sky: NDArray[Any]) -> NDArray[np.uint16]:
    """Photon noise, and the short bright tracks that cosmic rays leave."""
    frame = rng.poisson(sky)
    for _ in range(RAYS):
        start, direction = rng.uniform(0, SIDE, 2), np.exp(2j * np.pi * rng.random())
        steps = np.arange(rng.integers(2, 20))[:, None]
        track = (start + steps * [direction.real, direction.imag]).astype(int).clip(0, SIDE - 1)
        frame[track[:, 0], track[:, 1]] += rng.integers(1000, 20_000)
    return frame.clip(0, SATURATED).astype(np.uint16)


def picture(panels: dict[str, NDArray[Any]]) -> Any:
    """All on one scale, which brings out what is faint."""
    canvas = Image.new("L", (len(panels) * (SIDE + 10) + 10, SIDE + MARGIN + 10), 255)
    draw, font = ImageDraw.Draw(canvas), ImageFont.load_default(15)
    for number, (title, counts) in enumerate(panels.items()):
        levels = np.clip(np.arcsinh((counts - (SKY - 20.0)) / 50) / 3, 0, 1)
        left = 10 + number * (SIDE + 10)
        canvas.paste(Image.fromarray((255 * levels).astype(np.uint8)), (left, MARGIN))
        draw.text((left, 6), title, 0, font)
    return canvas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("png", nargs="?", type=Path, default=Path("ccd.png"))
    png = parser.parse_args().png

    rng = np.random.default_rng(0)
    sky = true_sky(rng)
    frames = np.stack([exposure(rng, sky) for _ in range(FRAMES)])

    # Among so few frames, two rays in one pixel would inflate its standard deviation and so hide
    # each other. They do not move the median absolute deviation.
    stats = sel.sigma_clipped_stats(frames, axis=0, sigma=5, stdfunc="mad_std", nodata=SATURATED)

    combined = {"mean": frames.mean(0), "median": sel.median(frames, 0), "clipped mean": stats.mean}
    for name, image in combined.items():
        print(f"The {name} is {np.sqrt(np.mean((image - sky) ** 2)):.1f} counts from the true sky.")
    print(f"Clipping left out {1 - stats.count.mean() / FRAMES:.2%} of the samples.")
    panels = {
        "One frame": frames[0],
        f"Mean of {FRAMES} frames": combined["mean"],
        "Their sigma-clipped mean": stats.mean,
    }
    picture(panels).save(png)
    print(f"Wrote {png}.")


if __name__ == "__main__":
    main()
