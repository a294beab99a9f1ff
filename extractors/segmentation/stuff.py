"""Naming regions from the 53 stuff classes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from PIL import Image
from scipy.special import softmax

from extractors import views
from sgcore.protocols import Choice, Floats, Mask, Segment, View, Vlm
from sgcore.tables import packaged_table
from sgcore.vocabulary import STUFF, plain_name

# A thing that the detector missed must be able to be something other than stuff.
_NOT_STUFF = ("person", "animal", "vehicle")
_LABELS = STUFF + _NOT_STUFF
_NAMES = tuple(map(plain_name, _LABELS))
_OF_SHAPE = Choice(
    "What is shown in this picture? Answer in one or two words.", tuple(name.capitalize() for name in _NAMES)
)
_OF_TEXTURE = Choice("What surface or scenery is this?", _NAMES, lead="This is a close-up of the")
_IS = {group: np.isin(_LABELS, labels) for group, labels in packaged_table("extractors", "stuff").items()}

# Chosen on COCO train2017 photos.
_HABIT_WEIGHT = 0.7
_COMMON_WEIGHT = 1.5
_HEIGHT_WEIGHT = 10
_MOST_MISPLACED = 0.2  # seen from above, the ground reaches the top of the picture
_SKY_WEIGHT = 1.5


def _is_bright_plain_and_overhead(image: Image.Image, mask: Mask) -> bool:
    value = np.asarray(image).max(axis=2) / 255
    spans_top = mask[: len(mask) // 50 + 1].any(axis=0).mean() > 0.3
    return bool(
        spans_top and np.median(value[mask]) > 0.6 and np.median(np.abs(np.diff(value, prepend=0))[mask]) < 0.01
    )


class StuffNamer:
    def __init__(self, vlm: Vlm, threshold: float) -> None:
        self._vlm = vlm
        self._threshold = threshold

    def name(self, images: Sequence[Image.Image], regions: Sequence[Sequence[Mask]]) -> list[list[Segment]]:
        """For each image, one segment a class, as in COCO. A region with no clear name is left unlabelled."""
        asked = [
            view
            for image, masks in zip(images, regions, strict=True)
            for mask in masks
            for view in (
                View(views.on_grey(image, mask), [_OF_SHAPE]),
                View(views.inner_patch(image, mask), [_OF_TEXTURE]),
            )
        ]
        replies = iter(self._vlm.score(asked))
        return [
            self._merge(masks, [self._weigh(image, mask, (next(replies)[0] + next(replies)[0]) / 2) for mask in masks])
            for image, masks in zip(images, regions, strict=True)
        ]

    @cached_property
    def _habit(self) -> Floats:
        """What the VLM says of a blank picture: its liking for each word."""
        shape, texture = self._vlm.score([View(Image.new("RGB", (512, 512), views.GREY), [_OF_SHAPE, _OF_TEXTURE])])[0]
        return (shape + texture) / 2

    def _weigh(self, image: Image.Image, mask: Mask, log_probs: Floats) -> Floats:
        height = np.nonzero(mask)[0].mean() / len(mask)
        misplaced = (
            _IS["high"] * max(height - 0.35, 0)
            + _IS["low"] * max(0.6 - height, 0)
            + _IS["upright"] * max(height - 0.6, 0)
        )
        prior = _COMMON_WEIGHT * (_IS["common"] + _IS["frequent"] / 2) - _HEIGHT_WEIGHT * np.minimum(
            misplaced, _MOST_MISPLACED
        )
        # An empty sky looks like the blank picture, so the correction for habit would otherwise talk it down.
        prior += _SKY_WEIGHT * _IS["sky"] * _is_bright_plain_and_overhead(image, mask)
        return np.asarray(softmax(log_probs - _HABIT_WEIGHT * self._habit + prior))

    def _merge(self, masks: Sequence[Mask], probabilities: Sequence[Floats]) -> list[Segment]:
        named: dict[str, list[tuple[Mask, float]]] = {}
        for mask, row in zip(masks, probabilities, strict=True):
            label = _LABELS[row.argmax()]
            if row.max() >= self._threshold and label in STUFF:
                named.setdefault(label, []).append((mask, row.max()))
        return [
            Segment(
                label,
                np.logical_or.reduce([mask for mask, _ in parts]),
                float(np.average([score for _, score in parts], weights=[mask.sum() for mask, _ in parts])),
            )
            for label, parts in named.items()
        ]
