"""The `cpu` preset's segmenter."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL.Image import Image

from extractors.segmentation.parts import Detector, Masker
from extractors.segmentation.regions import find_regions
from extractors.segmentation.stuff import StuffNamer
from extractors.segmentation.things import segment_things
from extractors.settings import Settings
from sgcore.lexicon import default_lexicon
from sgcore.protocols import Segment, Vlm


class ComposedSegmenter:
    def __init__(self, detector: Detector, masker: Masker, vlm: Vlm, settings: Settings) -> None:
        self._detector = detector
        self._masker = masker
        self._namer = StuffNamer(vlm, settings.stuff_threshold)
        self._settings = settings

    def segment(self, images: Sequence[Image]) -> list[list[Segment]]:
        settings = self._settings
        things, regions = [], []
        for image, prompter in zip(images, self._masker.encode(images), strict=True):
            things.append(segment_things(self._detector.detect(image, settings.thing_threshold), prompter))
            free = np.ones((image.height, image.width), dtype=bool)
            for segment in things[-1]:
                free &= ~segment.mask
            regions.append(find_regions(free, prompter, settings.min_stuff_area, settings.max_stuff_regions))
        return [_joined(found, stuff) for found, stuff in zip(things, self._namer.name(images, regions), strict=True)]


def _joined(things: Sequence[Segment], stuff: Sequence[Segment]) -> list[Segment]:
    """COCO has tables as a thing and as stuff. One table must not become two objects."""
    concept = default_lexicon().labels.concept
    segments = list(things)
    for region in stuff:
        twins = [index for index, thing in enumerate(things) if concept(thing.label) == concept(region.label)]
        if twins:
            segments[twins[0]] = replace(things[twins[0]], mask=things[twins[0]].mask | region.mask)
        else:
            segments.append(region)
    return segments
