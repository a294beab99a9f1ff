"""The images that a VLM is shown. Only `marked` has drawn boxes: a small VLM gives their colour to the object."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from sgcore.lexicon.vocabulary import STUFF
from sgcore.masks import bounding_box
from sgcore.protocols import Box, Mask, Segment

GREY = (127, 127, 127)
_MIN_CROP = 48
SUBJECT_COLOR, OBJECT_COLOR = "red", "blue"
_LINE_WIDTH = 5


def on_grey(image: Image.Image, mask: Mask) -> Image.Image:
    return Image.composite(image, blank(image.size), Image.fromarray(mask))


def close_crop(image: Image.Image, mask: Mask) -> Image.Image:
    return _around(on_grey(image, mask), mask, margin=0.1)


def deepest_point(mask: Mask) -> tuple[tuple[int, int], int]:
    """The point furthest from the mask's outline, and that distance."""
    depth = ndimage.distance_transform_cdt(np.pad(mask, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return (int(x), int(y)), int(depth[y, x])


def in_context(image: Image.Image, segments: Sequence[Segment], focus: Iterable[int]) -> Image.Image:
    """The focus and its surroundings, blurred wherever something else could be taken for it."""
    chosen = [segments[index] for index in focus]
    kept = np.logical_or.reduce([segment.mask for segment in chosen])
    if any(segment.label in STUFF for segment in chosen):
        blurred = ~kept
    else:
        labels = {segment.label for segment in chosen}
        blurred = ~kept & np.logical_or.reduce([segment.mask for segment in segments if segment.label in labels])
    if blurred.any():
        left, top, right, bottom = bounding_box(kept)
        radius = max(4, max(right - left, bottom - top) / 25)
        image = Image.composite(image.filter(ImageFilter.GaussianBlur(radius)), image, Image.fromarray(blurred))
    return _around(image, kept, margin=0.3)


def marked(image: Image.Image, subject: Mask, target: Mask) -> Image.Image:
    canvas = image.copy()
    for mask, color in ((subject, SUBJECT_COLOR), (target, OBJECT_COLOR)):
        left, top, right, bottom = bounding_box(mask)
        ImageDraw.Draw(canvas).rectangle((left, top, right - 1, bottom - 1), outline=color, width=_LINE_WIDTH)
    return canvas


def blank(size: tuple[int, int]) -> Image.Image:
    return Image.new("RGB", size, GREY)


def shrunk(image: Image.Image, longest_side: int) -> Image.Image:
    """No model here sees more detail than this, and every mask costs its pixels."""
    copy = image.copy()
    copy.thumbnail((longest_side,) * 2, Image.Resampling.LANCZOS)
    return copy


def window(size: tuple[int, int], box: Box, margin: float, aspect: float = 1.5, smallest: int = _MIN_CROP) -> Box:
    """Kept within `aspect` where the image allows, since the model stretches what it is given into a square."""
    left, top, right, bottom = box
    width, height = (right - left) * (1 + 2 * margin), (bottom - top) * (1 + 2 * margin)
    least = max(width / aspect, height / aspect, smallest)
    x0, x1 = _span((left + right) / 2, max(width, least), size[0])
    y0, y1 = _span((top + bottom) / 2, max(height, least), size[1])
    return x0, y0, x1, y1


def tight(size: tuple[int, int], box: Box) -> Box:
    """For a colour. With any margin, the VLM names the colour of whatever else is in it."""
    return window(size, box, 0, aspect=3, smallest=16)


def _around(image: Image.Image, mask: Mask, margin: float) -> Image.Image:
    return image.crop(window(image.size, bounding_box(mask), margin))


def _span(centre: float, length: float, limit: int) -> tuple[int, int]:
    size = min(round(length), limit)
    start = min(max(round(centre - size / 2), 0), limit - size)
    return start, start + size
