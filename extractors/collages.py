"""Whether an image is several pictures in one, which could hold every object of a prompt without being its scene."""

import re

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sgcore.protocols import Choice, Floats, View, Vlm
from sgeval.extractors.views import shrunk

_SIDE = 256
# Frames and letterboxes have their edges further out than this share of the side.
_MARGIN = 0.2
# Of grey levels: a step that can be seen, and how much a picture varies where a plain band does not.
_STEP, _VARIED, _PLAIN = 12, 12, 5
_ALIKE = 0.5
_NEAR, _INSIDE = 3, 12
# Table edges and horizons pass for seams, and the usual VLM alone tells collages poorly, so both must agree.
_LEAST_SEAM, _LEAST_LOG_ODDS = 0.5, 0.3
_QUESTIONS = (
    Choice("Is this image a collage of several separate pictures?"),
    Choice("Is this image split into several panels?"),
)
_ASKED_FOR = re.compile(
    r"\b(collage|montage|mosaic|grid|[dt]r?iptych|comic|storyboard|panel|split[ -]screen|side[ -]by[ -]side|"
    r"before and after|contact sheet|sprite sheet|character sheet|infographic|screenshot)s?\b",
    re.IGNORECASE,
)


def _seam_share(image: Image.Image) -> float:
    """Of the straight cut across the image that is clearest: the share of its length at which the picture jumps."""
    pixels = np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BOX), dtype=np.float32)
    return float(max(_shares(pixels).max(), _shares(pixels.swapaxes(0, 1)).max()))


def _shares(pixels: NDArray[np.float32]) -> Floats:
    at = np.arange(int(_MARGIN * _SIDE), int((1 - _MARGIN) * _SIDE))
    steps = np.abs(pixels[:, 2:] - pixels[:, :-2]).max(axis=2)
    spread = pixels.std(axis=0).max(axis=1)
    # A gutter is one colour from end to end, and its far edge may be near.
    is_gutter = np.minimum.reduce([spread[at + 1 + shift] for shift in range(-2, 3)]) < _PLAIN
    sides = steps[:, at - _NEAR], steps[:, at + _NEAR]
    jumps = steps[:, at] > np.maximum(_STEP, 2 * np.where(is_gutter, np.minimum(*sides), np.maximum(*sides)))
    # A clear sky or a plain wall is no picture of its own, and a scene goes on behind a pole.
    first, second = (pixels[:, at + shift].mean(axis=2) for shift in (-_INSIDE, _INSIDE))
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    goes_on = (first * second).mean(axis=0) > _ALIKE * first.std(axis=0) * second.std(axis=0)
    is_varied = np.minimum(spread[at - _INSIDE], spread[at + _INSIDE]) > _VARIED
    return np.asarray(jumps.mean(axis=0) * (is_varied & (is_gutter | ~goes_on)))


def is_collage(image: Image.Image, vlm: Vlm) -> bool:
    if _seam_share(image) < _LEAST_SEAM:
        return False
    [replies] = vlm.score([View(shrunk(image, 2 * _SIDE), _QUESTIONS, _SIDE)])
    return bool(np.mean([yes - no for yes, no in replies]) > _LEAST_LOG_ODDS)


def asks_for_collage(prompt: str) -> bool:
    return bool(_ASKED_FOR.search(prompt))
