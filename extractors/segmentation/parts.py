"""The models that find and outline objects."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from PIL.Image import Image

from sgcore.masks import bounding_box
from sgcore.protocols import Box, Floats, Mask, Segmenter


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
