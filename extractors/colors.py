"""Which colour names a mask's pixels allow."""

import numpy as np
from PIL.Image import Image

from sgcore.protocols import Floats, Mask
from sgeval.extractors.attribute_keys import COLORS

_MONOCHROME_SATURATION = 2  # of 255


def color_shares(image: Image, mask: Mask) -> Floats:
    """For each of `COLORS`, the share of pixels that could be called so. The ranges overlap, as the words do."""
    pixels = np.asarray(image.convert("HSV"))
    hue, saturation, value = (pixels[mask] / 255).T
    monochrome = pixels[..., 1].mean() < _MONOCHROME_SATURATION
    # In a dim room, white is dim too.
    highlight = 1 if monochrome else max(float(np.percentile(pixels[..., 2], 95)) / 255, 0.6)
    tinted = (saturation > 0.15) & (value > 0.15)

    def between(start: int, end: int) -> Mask:
        return np.asarray(tinted & ((hue * 360 - start) % 360 <= end - start))

    allowed = {
        "red": between(335, 378) & (saturation > 0.4),
        "orange": between(10, 42) & (saturation > 0.45) & (value > 0.5),
        "yellow": between(36, 70) & (saturation > 0.25) & (value > 0.45),
        "green": between(55, 180),
        "blue": between(175, 255),
        "purple": between(250, 320),
        "pink": between(295, 375) & (saturation < 0.75) & (value > 0.5),
        "brown": between(5, 52) & (value < 0.85),
        "black": (value < 0.2) | ((value < 0.35) & (saturation < 0.45)),
        "white": (saturation < 0.3) & (value > 0.65 * highlight),
        "silver": (saturation < 0.4) & (value > 0.35),  # metal takes on the tint of its surroundings
        "gray": (saturation < 0.22) & (value > 0.2) & (value < 0.85),
    }
    shares = np.array([allowed[color].mean() for color in COLORS])
    if monochrome:
        # Grass is not gray because the film was: only a plain black or white shows in a monochrome picture.
        return np.where(np.isin(COLORS, ("black", "white")) & (shares > 0.6), shares, 0)
    return shares
