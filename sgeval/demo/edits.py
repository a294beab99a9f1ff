"""Ways to plant a known fault in a copy of a photo. Places are in pixels, and hues in degrees."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from sgcore.protocols import Floats, Mask

Polygon = Sequence[tuple[float, float]]

_SOFT_EDGE = 1.0
_EDGE_STRIP = 5


def ellipse(left: float, top: float, right: float, bottom: float) -> Polygon:
    angles = np.linspace(0, 2 * np.pi, 90)
    xs, ys = left + (right - left) * (1 + np.cos(angles)) / 2, top + (bottom - top) * (1 + np.sin(angles)) / 2
    return list(zip(xs, ys, strict=True))


def recolor(
    photo: Image.Image, old: float, new: float, spread: float, inside: Polygon, outside: Sequence[Polygon] = ()
) -> Image.Image:
    """Turns hues within `spread` of the `old` one. Shading and highlights stay as they are."""
    region = Image.new("L", photo.size)
    for polygon, value in [(inside, 255), *((hole, 0) for hole in outside)]:
        ImageDraw.Draw(region).polygon(polygon, fill=value)
    pixels = np.array(photo.convert("HSV"))
    offset = (pixels[..., 0] / 255 * 360 - old + 180) % 360 - 180
    pixels[..., 0] = (new + offset / 2) % 360 / 360 * 255
    turned = Image.frombytes("HSV", photo.size, pixels.tobytes()).convert("RGB")
    return _blended(photo, np.asarray(turned, float), (np.asarray(region) > 0) & (np.abs(offset) <= spread))


def erase(photo: Image.Image, left: int, top: int, right: int, bottom: int) -> Image.Image:
    """Fills each row of the box from its two ends, which suits a smooth background such as sky."""
    filled, region = np.array(photo, float), np.zeros(photo.size[::-1], bool)
    start, end = (
        ndimage.median_filter(filled[:, x : x + _EDGE_STRIP].mean(axis=1, keepdims=True), (15, 1, 1))
        for x in (left - _EDGE_STRIP, right)
    )
    filled[:, left:right] = start + (end - start) * np.linspace(0, 1, right - left)[:, None]
    region[top:bottom, left:right] = True
    return _blended(photo, filled, region)


def _blended(photo: Image.Image, edited: Floats, region: Mask) -> Image.Image:
    share = ndimage.gaussian_filter(region.astype(float), _SOFT_EDGE)[..., None]
    return Image.fromarray(np.rint(share * edited + (1 - share) * np.asarray(photo)).astype(np.uint8))
