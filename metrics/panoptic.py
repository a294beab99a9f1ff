"""Panoptic quality, as Kirillov et al. (2019) define it, and the recall of large segments."""

from collections.abc import Sequence

import numpy as np

from sgcore.lexicon.vocabulary import CLASSES, THINGS
from sgcore.protocols import Floats, Mask, Segment
from sgcore.run import Estimate
from sgeval.metrics.bootstrap import estimate_ratios, ratio

# Shares of the image, over which a segment enters the recall.
LARGE_THING, LARGE_STUFF = 0.01, 0.05

_IOU, _FOUND, _INVENTED, _MISSED, _LARGE, _LARGE_FOUND = _COLUMNS = range(6)
_IS_THING = np.isin(CLASSES, THINGS)


def tally(predicted: Sequence[Segment], truth: Sequence[Segment], crowds: Sequence[Segment]) -> Floats:
    """One image's sums for each class. Segments of one list do not overlap, so an IoU over a half is unique."""
    sums = np.zeros((len(CLASSES), len(_COLUMNS)))
    void = ~np.logical_or.reduce([segment.mask for segment in (*truth, *crowds)])
    matched = set()
    for segment in predicted:
        row, labelled = sums[CLASSES.index(segment.label)], segment.mask & ~void
        overlaps = ((_iou(labelled, true.mask), true) for true in truth if true.label == segment.label)
        if hit := next(((iou, true) for iou, true in overlaps if iou > 0.5), None):
            row[[_IOU, _FOUND]] += hit[0], 1
            matched.add(hit[1])
            continue
        # On unlabelled pixels, or in a crowd of its own class, a segment may well be right.
        excused = void | np.logical_or.reduce([crowd.mask for crowd in crowds if crowd.label == segment.label])
        row[_INVENTED] += 2 * np.count_nonzero(segment.mask & excused) <= np.count_nonzero(segment.mask)
    for true in truth:
        large = true.mask.mean() > (LARGE_THING if true.label in THINGS else LARGE_STUFF)
        found = true in matched
        sums[CLASSES.index(true.label), [_MISSED, _LARGE, _LARGE_FOUND]] += not found, large, large and found
    return sums


def _iou(first: Mask, second: Mask) -> float:
    return int(np.count_nonzero(first & second)) / int(np.count_nonzero(first | second))


def estimate_quality(tallies: Sequence[Floats]) -> dict[str, Estimate]:
    """Means over the classes that occur, which is the standard; and under `pooled/`, over all segments alike."""
    return estimate_ratios(np.array(tallies), _quality)


def _quality(sums: Floats) -> dict[str, Floats]:
    groups = {"things": sums[:, _IS_THING], "stuff": sums[:, ~_IS_THING], "all": sums}
    pooled = {name: group.sum(axis=1, keepdims=True) for name, group in groups.items()}
    recalls = {"object_recall": pooled["things"][:, 0], "stuff_recall": pooled["stuff"][:, 0]}
    return {
        **{f"{key}_{name}": value for name, group in groups.items() for key, value in _class_means(group).items()},
        **{f"pooled/pq_{name}": _class_means(group)["pq"] for name, group in pooled.items()},
        **{name: ratio(row[:, _LARGE_FOUND], row[:, _LARGE]) for name, row in recalls.items()},
    }


def _class_means(sums: Floats) -> dict[str, Floats]:
    weight = sums[..., _FOUND] + (sums[..., _INVENTED] + sums[..., _MISSED]) / 2
    by_class = {
        "pq": ratio(sums[..., _IOU], weight),
        "sq": ratio(sums[..., _IOU], sums[..., _FOUND]),
        "rq": ratio(sums[..., _FOUND], weight),
    }
    return {key: ratio(np.nansum(values, axis=1), (weight > 0).sum(axis=1)) for key, values in by_class.items()}
