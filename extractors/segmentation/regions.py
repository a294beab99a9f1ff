"""Cutting what the things leave over into regions."""

import numpy as np
from scipy import ndimage

from extractors.segmentation.parts import MaskPrompter
from extractors.segmentation.things import without_specks
from extractors.views import deepest_point
from sgcore.protocols import Mask

_MOST_PROMPTS = 24
_MIN_QUALITY = 0.7
# A guess that lies mostly on what is already taken is an outline of that, and its remainder is a fringe.
_MIN_FREE_SHARE = 0.5


def find_regions(free: Mask, prompter: MaskPrompter, min_share: float, most: int) -> list[Mask]:
    """Prompt at the middle of the largest gap until no gap is worth it. The largest regions come first."""
    free, untried = free.copy(), free.copy()
    min_pixels = max(min_share * free.size, 1)
    regions: list[Mask] = []
    for _ in range(_MOST_PROMPTS if most else 0):
        (x, y), depth = deepest_point(untried)
        if depth < 0.015 * max(free.shape):
            break
        untried[max(y - depth, 0) : y + depth + 1, max(x - depth, 0) : x + depth + 1] = False
        usable = []
        for guess in prompter.at_point(x, y):
            region = _opened(guess.mask & free, 3)
            pixels = np.count_nonzero(region)
            if guess.quality >= _MIN_QUALITY and pixels >= max(min_pixels, _MIN_FREE_SHARE * guess.mask.sum()):
                usable.append((guess.quality, region))
        if usable:
            regions.append(without_specks(max(usable, key=lambda entry: entry[0])[1]))
            free &= ~regions[-1]
            untried &= free
    return sorted([*regions, *_gaps(free, 2 * min_pixels)], key=np.count_nonzero, reverse=True)[:most]


def _opened(mask: Mask, width: int) -> Mask:
    """Without the slivers that lie between two neighbouring masks."""
    return np.asarray(ndimage.maximum_filter(ndimage.minimum_filter(mask, width), width))


def _gaps(free: Mask, min_pixels: float) -> list[Mask]:
    """The masker is unsure of textures such as grass, which then stay as wide gaps."""
    pieces, _ = ndimage.label(_opened(free, 2 * (max(free.shape) // 100) + 1))
    return [
        pieces == number for number, size in enumerate(np.bincount(pieces.ravel())) if number and size >= min_pixels
    ]
