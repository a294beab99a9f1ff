"""From a map of segment ids, which every panoptic tool gives, to segments."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgcore.protocols import Segment
from sgcore.vocabulary import STUFF
from sgeval.extractors.segmentation.labels import our_label


class Region(NamedTuple):
    """`name` is the other tool's. One that gives no scores is taken to be sure."""

    id: int
    name: str
    score: float = 1.0


def segments_of(ids: NDArray[Any], regions: Iterable[Region]) -> list[Segment]:
    """In the regions' order. Stuff of one class is one segment, as in COCO; a class that is not ours is left out."""
    parts: dict[str | int, list[Segment]] = {}
    for region in regions:
        label = our_label(region.name)
        if label and (mask := ids == region.id).any():
            parts.setdefault(label if label in STUFF else region.id, []).append(Segment(label, mask, region.score))
    return [
        Segment(
            same[0].label,
            np.logical_or.reduce([part.mask for part in same]),
            float(np.average([part.score for part in same], weights=[part.mask.sum() for part in same])),
        )
        for same in parts.values()
    ]
