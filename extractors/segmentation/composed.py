"""The `cpu` preset's segmenter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL.Image import Image

from sgcore.lexicon import default_lexicon
from sgcore.protocols import Segment
from sgeval.extractors.segmentation.stuff import name_stuff, number_regions
from sgeval.extractors.segmentation.things import Detector, Masker, MaskPrompter, Namer, segment_things
from sgeval.extractors.settings import Settings


@dataclass(frozen=True)
class ComposedSegmenter:
    detector: Detector
    masker: Masker
    namer: Namer
    settings: Settings

    def segment(self, images: Sequence[Image]) -> list[list[Segment]]:
        return list(map(self._segment, images, self.masker.encode(images)))

    def _segment(self, image: Image, prompter: MaskPrompter) -> list[Segment]:
        settings = self.settings
        things = segment_things(
            self.detector.detect(image, settings.thing_threshold), prompter, settings.thing_threshold
        )
        free = np.ones((image.height, image.width), dtype=bool)
        for segment in things:
            free &= ~segment.mask
        if not settings.max_stuff_regions:
            return things
        regions = number_regions(image, free, prompter, settings.max_stuff_regions)
        return _joined(
            things, name_stuff(image, regions, self.namer, settings.stuff_threshold, settings.min_stuff_area)
        )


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
