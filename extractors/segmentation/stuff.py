"""Cutting what the things leave over into regions, and naming those."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage, sparse
from scipy.special import softmax
from skimage.segmentation import felzenszwalb

from sgcore.io.text_files import packaged_table
from sgcore.lexicon.vocabulary import STUFF
from sgcore.protocols import Floats, Mask, Segment
from sgeval.extractors.segmentation.things import MaskPrompter, Namer, without_specks
from sgeval.extractors.views import deepest_point

# Cutting what the things leave over into regions.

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


# Naming regions from the 53 stuff classes. The weights here were fitted on COCO panoptic photos.

_TABLE = packaged_table("sgeval.extractors", "stuff")
_TEXTS = tuple(f"a photo of {name}" for label in STUFF for name in _TABLE["names"][label])
_FIRST_TEXTS = np.cumsum([0, *(len(_TABLE["names"][label]) for label in STUFF[:-1])])
_IS = {group: np.isin(STUFF, labels) for group, labels in _TABLE["groups"].items()}

_GRID = 96
_TILE = 0.6
_NATS_PER_COSINE = 210
# Every patch knows something of the whole scene, so a part of the scene's mean is taken out.
_SCENE_SHARE = 0.6
_SMOOTHING = 2
# In nats: how much worse than its best name a region may fit the one that it gets.
_TOLERANCE = 2


def name_stuff(
    image: Image.Image, regions: NDArray[np.intp], namer: Namer, threshold: float, min_share: float
) -> list[Segment]:
    """`regions` numbers each pixel's region from 1, with 0 for things. As in COCO, a class is one segment."""
    cells = np.asarray(Image.fromarray(regions.astype(np.int32)).resize((_GRID, _GRID), Image.Resampling.NEAREST))
    numbers, evidence, shares = _pool(_evidence(image, namer) + _prior(image), cells)
    votes = evidence
    for _ in range(2):
        # One wall should not become three kinds of wall, so a class gains from what it already covers.
        votes = evidence + np.log(shares @ softmax(votes, axis=1) + 0.01)
    large = np.bincount(votes.argmax(axis=1), shares, len(STUFF)) >= max(min_share, 1e-9)
    names = np.where(large, votes, -np.inf).argmax(axis=1)
    fitting = votes[np.arange(len(votes)), names] > votes.max(axis=1) - _TOLERANCE
    segments = []
    for name in np.flatnonzero(large):
        own = (names == name) & fitting
        score = float(softmax(np.average(evidence[own], axis=0, weights=shares[own]))[name])
        if score >= threshold:
            segments.append(Segment(STUFF[name], without_specks(np.isin(regions, numbers[own])), score))
    return sorted(segments, key=lambda segment: -np.count_nonzero(segment.mask))


def _evidence(image: Image.Image, namer: Namer) -> Floats:
    """For each cell and class. Four overlapping tiles show more detail than the whole image would."""
    side = round(_TILE * _GRID)
    corners = [(x, y) for x in (0, _GRID - side) for y in (0, _GRID - side)]
    width, height = (max(round(_TILE * length), 1) for length in image.size)
    boxes = [(x, y, x + width, y + height) for x in (0, image.width - width) for y in (0, image.height - height)]
    fits = namer.fit_patches([image.crop(box) for box in boxes], _TEXTS)
    patch = np.arange(side) * fits.shape[1] // side
    sums, counts = np.zeros((_GRID, _GRID, len(_TEXTS))), np.zeros((_GRID, _GRID, 1))
    for (x, y), fit in zip(corners, fits, strict=True):
        sums[y : y + side, x : x + side] += fit[patch][:, patch]
        counts[y : y + side, x : x + side] += 1
    best = np.maximum.reduceat(sums / counts, _FIRST_TEXTS, axis=2)
    return np.asarray(_NATS_PER_COSINE * (best - _SCENE_SHARE * best.mean(axis=(0, 1))))


def _prior(image: Image.Image) -> Floats:
    depth = ((np.arange(_GRID) + 0.5) / _GRID)[:, None, None]
    # Both are capped: seen from above, the ground reaches the top of the image.
    misplaced = 6 * _IS["low"] * np.clip(0.6 - depth, 0, 0.2) + 3 * _IS["high"] * np.clip(depth - 0.45, 0, 0.4)
    # An empty patch has nothing of its own to show, and would take the name of the skyline below it.
    sky = 4 * _IS["sky"] * (depth < 0.6) * _is_bright_plain_and_cool(image)[..., None]
    return np.asarray(1.8 * _IS["common"] + 0.9 * _IS["frequent"] - misplaced + sky)


def _is_bright_plain_and_cool(image: Image.Image) -> Mask:
    pixels = np.asarray(image.resize((_GRID, _GRID), Image.Resampling.BOX)) / 255
    value = pixels.max(axis=2)
    plain = ndimage.morphological_gradient(value, 3) < 0.03
    return np.asarray((value > 0.55) & plain & (pixels[..., 2] > pixels[..., 0] - 0.013))


def _pool(evidence: Floats, cells: NDArray[np.int32]) -> tuple[NDArray[np.int32], Floats, Floats]:
    """Each region's number, mean evidence and share of the image. Cells beside a thing show that thing too."""
    free: Mask = cells > 0
    trust = ndimage.uniform_filter(free.astype(float), 5) ** 4 * free + 1e-6
    smooth = ndimage.gaussian_filter(evidence * trust[..., None], (_SMOOTHING, _SMOOTHING, 0))
    smooth /= ndimage.gaussian_filter(trust, _SMOOTHING)[..., None]
    numbers, rows, sizes = np.unique(cells[free], return_inverse=True, return_counts=True)
    weights = sparse.csr_array((trust[free], (rows, np.arange(len(rows)))), shape=(len(numbers), len(rows)))
    return numbers, weights @ smooth[free] / weights.sum(axis=1)[:, None], sizes / cells.size
