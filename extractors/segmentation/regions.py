"""Cutting what the things leave over into regions."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage.segmentation import felzenszwalb

from sgcore.protocols import Mask
from sgeval.extractors.segmentation.parts import MaskPrompter
from sgeval.extractors.segmentation.things import without_specks
from sgeval.extractors.views import deepest_point

_MOST_PROMPTS = 24
_MIN_QUALITY = 0.7
_MIN_SHARE = 0.02
_PIECE_GRID = 192
# A guess that lies mostly on what is already taken is an outline of that, and its remainder is a fringe.
_MIN_FREE_SHARE = 0.5


def number_regions(image: Image.Image, free: Mask, prompter: MaskPrompter, most: int) -> NDArray[np.intp]:
    """Each free pixel's region, from 1. The masker is unsure of textures such as grass, which colour then cuts."""
    masks = _prompted_regions(free, prompter, most)
    numbers = (_fine_pieces(image) + len(masks) + 1) * free
    for number, mask in enumerate(masks, 1):
        numbers[mask] = number
    return numbers


def _prompted_regions(free: Mask, prompter: MaskPrompter, most: int) -> list[Mask]:
    """Prompt at the middle of the largest gap until no gap is worth it."""
    free, untried = free.copy(), free.copy()
    min_pixels = max(_MIN_SHARE * free.size, 1)
    regions: list[Mask] = []
    for _ in range(_MOST_PROMPTS):
        (x, y), depth = deepest_point(untried)
        if len(regions) == most or depth < 0.015 * max(free.shape):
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
    return regions


def _opened(mask: Mask, width: int) -> Mask:
    """Without the slivers that lie between two neighbouring masks."""
    return np.asarray(ndimage.maximum_filter(ndimage.minimum_filter(mask, width), width))


def _fine_pieces(image: Image.Image) -> NDArray[np.intp]:
    """Patches of like colour, numbered from 0."""
    small = np.asarray(image.resize((_PIECE_GRID, _PIECE_GRID), Image.Resampling.BOX))
    pieces = felzenszwalb(small, scale=150, sigma=0.8, min_size=60).astype(np.int32)
    return np.asarray(Image.fromarray(pieces).resize(image.size, Image.Resampling.NEAREST), dtype=np.intp)
