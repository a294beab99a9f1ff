"""Finding and outlining things, as masks that do not overlap."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from PIL.Image import Image
from scipy import ndimage

from sgcore.masks import bounding_box, box_overlap
from sgcore.protocols import Box, Floats, Mask, Segment, Segmenter

# The models that find and outline objects.


class Detection(NamedTuple):
    label: str
    box: Box
    score: float


class Located(NamedTuple):
    """`log_odds` has a row for each of `boxes`, and a column for each name that was asked for."""

    boxes: Floats
    log_odds: Floats


class MaskGuess(NamedTuple):
    mask: Mask
    quality: float


class Detector(Protocol):
    def detect(self, image: Image, threshold: float) -> list[Detection]:
        """Things, labelled from the vocabulary."""


class SegmentBoxes:
    """A segmenter as a detector. It has its own threshold, and gives stuff too."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter

    def detect(self, image: Image, threshold: float) -> list[Detection]:
        [segments] = self._segmenter.segment([image])
        return [Detection(segment.label, bounding_box(segment.mask), segment.score) for segment in segments]


class Locator(Protocol):
    def locate(self, image: Image, names: Sequence[str]) -> Located:
        """Candidate boxes for names in any words."""


class MaskPrompter(Protocol):
    """One encoded image. A prompt is ambiguous (part or whole), so each gets several guesses."""

    def in_box(self, box: Box) -> list[MaskGuess]: ...

    def at_point(self, x: int, y: int) -> list[MaskGuess]: ...


class Namer(Protocol):
    def fit_patches(self, images: Sequence[Image], texts: tuple[str, ...]) -> Floats:
        """The cosine of each image, row, column and text, on a square grid of patches."""


class Masker(Protocol):
    def encode(self, images: Sequence[Image]) -> Sequence[MaskPrompter]: ...


# Detected boxes made into masks that do not overlap.

_BOX_SLACK = 4
_SAME_OBJECT_IOU = 0.5
_PART_OF_SHARE = 0.5
# A thing on less of the image than this is often a mistake, so it is allowed only a part of the usual doubt.
_SMALL_SHARE, _SMALL_DOUBT = 0.01, 0.25
_MIN_LEFT_SHARE = 0.2
_MIN_PIXELS = 16
_SPECK_SHARE = 0.02


def segment_things(detections: Sequence[Detection], prompter: MaskPrompter, threshold: float) -> list[Segment]:
    kept: list[Segment] = []
    for detection in sorted(detections, key=lambda detection: -detection.score):
        mask = _mask_in(detection.box, prompter)
        if mask is not None and (mask.mean() > _SMALL_SHARE or 1 - detection.score <= _SMALL_DOUBT * (1 - threshold)):
            segment = Segment(detection.label, mask, detection.score)
            if not any(_repeats(segment, other) for other in kept):
                kept.append(segment)
    return _without_overlap(kept)


def _mask_in(box: Box, prompter: MaskPrompter) -> Mask | None:
    """The guess that best fills the box: the others are parts of the object, or the background around it."""
    left, top, right, bottom = (round(side) for side in box)
    window = np.s_[max(top - _BOX_SLACK, 0) : bottom + _BOX_SLACK, max(left - _BOX_SLACK, 0) : right + _BOX_SLACK]
    rated = []
    for guess in prompter.in_box(box):
        mask = np.zeros_like(guess.mask)
        mask[window] = guess.mask[window]
        if mask.any():
            mask = without_specks(mask)
            fit = box_overlap(bounding_box(mask), box) * np.sqrt(mask[window].mean())
            rated.append((guess.quality * fit, mask))
    return max(rated, key=lambda entry: entry[0])[1] if rated else None


def without_specks(mask: Mask) -> Mask:
    """Stray pixels far from a non-empty mask would stretch its box, and give it false neighbours."""
    pieces, _ = ndimage.label(mask)
    sizes = np.bincount(pieces.ravel())
    sizes[0] = 0
    return np.asarray((sizes >= _SPECK_SHARE * sizes.max())[pieces])


def _repeats(segment: Segment, other: Segment) -> bool:
    shared = np.count_nonzero(segment.mask & other.mask)
    if shared > _SAME_OBJECT_IOU * np.count_nonzero(segment.mask | other.mask):
        return True
    smaller = min(np.count_nonzero(segment.mask), np.count_nonzero(other.mask))
    return segment.label == other.label and bool(shared > _PART_OF_SHARE * smaller)


def _without_overlap(segments: list[Segment]) -> list[Segment]:
    """The smaller of two overlapping things is the one in front: the tie on the person, the cup on the table."""
    result: list[Segment] = []
    taken: Mask | np.bool_ = np.False_
    for segment in sorted(segments, key=lambda segment: np.count_nonzero(segment.mask)):
        mask = segment.mask & ~taken
        if np.count_nonzero(mask) >= max(_MIN_PIXELS, _MIN_LEFT_SHARE * np.count_nonzero(segment.mask)):
            result.append(Segment(segment.label, mask, segment.score))
            taken = taken | mask
    return result[::-1]
