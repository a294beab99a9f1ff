"""The built-in relation model: a predicate is a candidate where its labels are plausible and its geometry holds."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import permutations

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import convex_hull_image

from sgcore.io.text_files import packaged_table
from sgcore.lexicon.vocabulary import CLASSES, SUPERCATEGORIES
from sgcore.masks import bounding_box
from sgcore.protocols import Floats, Mask, Relation, Segment
from sgeval.extractors.settings import Settings

# How two masks lie towards each other, as cues from 0 to 1.

_GRID = 192
_TOUCH = 2.5


def ramp(value: float, zero: float, one: float) -> float:
    return float(np.clip((value - zero) / (one - zero), 0, 1))


class Shape:
    """A mask on a coarse grid, on which even the smallest keeps a cell."""

    def __init__(self, mask: Mask) -> None:
        scale = _GRID / max(mask.shape)
        size = max(round(mask.shape[1] * scale), 1), max(round(mask.shape[0] * scale), 1)
        cover = np.asarray(Image.fromarray(mask.astype(np.float32)).resize(size, Image.Resampling.BOX))
        self.mask: Mask = cover >= cover.max() / 2
        self.left, self.top, self.right, self.bottom = bounding_box(self.mask)
        self.width, self.height = self.right - self.left, self.bottom - self.top
        self.area = int(self.mask.sum())
        self.y, self.x = (float(value) for value in ndimage.center_of_mass(self.mask))
        self.size = max(self.width, self.height)
        self.cut_off_below = self.bottom >= len(self.mask) - 1

    @cached_property
    def distance(self) -> Floats:
        return np.asarray(ndimage.distance_transform_edt(~self.mask))

    @cached_property
    def hull(self) -> Mask:
        return np.asarray(convex_hull_image(self.mask))

    @cached_property
    def rim(self) -> Mask:
        """The cells just outside."""
        return (self.distance > 0) & (self.distance <= _TOUCH)

    @cached_property
    def footing(self) -> Mask:
        """The cells just below and beside the lowest part."""
        rows = np.arange(len(self.mask))[:, None]
        return (self.distance > 0) & (self.distance <= 2 * _TOUCH) & (rows >= self.bottom - 0.15 * self.height)


def _share(part: Mask, inside: Mask) -> float:
    return float((part & inside).sum() / max(part.sum(), 1))


class MaskLayout:
    """Each cue reads "the subject is ... the target"."""

    def __init__(self, subject: Shape, target: Shape) -> None:
        self._s, self._t = subject, target
        self._gap = float(target.distance[subject.mask].min())
        narrower, lower = min(subject.width, target.width), min(subject.height, target.height)
        self._across = ramp(min(subject.right, target.right) - max(subject.left, target.left), 0, narrower)
        self._level = ramp(min(subject.bottom, target.bottom) - max(subject.top, target.top), 0, lower)

    @cached_property
    def touching(self) -> float:
        return ramp(self._gap, 2 * _TOUCH, _TOUCH)

    @cached_property
    def near(self) -> float:
        return ramp(self._gap, min(self._s.size, self._t.size) + _TOUCH, 0)

    @cached_property
    def in_reach(self) -> float:
        return ramp(self._gap, 1.5 * self._s.size, 0.3 * self._s.size)

    @cached_property
    def resting_on(self) -> float:
        """What lies under the subject is the target. Where the frame cuts the subject off, that cannot be seen."""
        seen = 0.5 if self._s.cut_off_below else 1
        return seen * ramp(_share(self._s.footing, self._t.mask), 0.05, 0.4)

    @cached_property
    def on_surface(self) -> float:
        """Resting on the target, or on something unlabelled, such as a plate, that does."""
        if self._s.area > self._t.hull.sum():
            return 0
        base = float(self._t.hull[self._s.bottom - 1, round(self._s.x)])
        return max(self.resting_on, 0.8 * base * ramp(_share(self._s.mask, self._t.hull), 0.3, 0.7))

    @cached_property
    def astride(self) -> float:
        higher = ramp(self._t.y - self._s.y, -0.15 * self._t.height, 0.1 * self._t.height)
        not_past = ramp(self._s.bottom - self._t.bottom, 0.3 * self._t.height + _TOUCH, 0.05 * self._t.height)
        return self.touching * higher * not_past * ramp(self._across, 0.3, 0.7)

    @cached_property
    def inside(self) -> float:
        smaller = self._s.area < int(self._t.hull.sum())
        return smaller * self.touching * ramp(_share(self._s.mask, self._t.hull), 0.5, 0.9)

    @cached_property
    def around(self) -> float:
        return MaskLayout(self._t, self._s).inside

    @cached_property
    def surrounded(self) -> float:
        return ramp(_share(self._s.rim, self._t.mask), 0.3, 0.7)

    @cached_property
    def in_hand(self) -> float:
        """The target touches the subject above its feet, and is not much larger."""
        raised = ramp(self._s.bottom - self._t.y, 0.05 * self._s.height, 0.25 * self._s.height)
        raised = max(raised, 0.7 * self._s.cut_off_below)
        return self.touching * raised * ramp(self._t.area / self._s.area, 4, 1.5)

    @cached_property
    def at_face(self) -> float:
        contact = np.nonzero(self._s.mask & (self._t.distance <= 2 * _TOUCH))[0]
        return ramp((contact.min() - self._s.top) / self._s.height, 0.45, 0.25) if len(contact) else 0

    @cached_property
    def at_feet(self) -> float:
        return self.near * ramp((self._t.y - self._s.top) / self._s.height, 0.6, 0.8)

    @cached_property
    def side_by_side(self) -> float:
        same_depth = ramp(abs(self._s.bottom - self._t.bottom), 0.5 * max(self._s.height, self._t.height), 0)
        return self.near * ramp(self._across, 0.9, 0.4) * ramp(self._level, 0.1, 0.5) * ramp(same_depth, 0, 0.6)

    @cached_property
    def abreast(self) -> float:
        """Side by side, but perhaps with a gap as wide as the larger of the two."""
        close = ramp(self._gap, 2 * max(self._s.size, self._t.size), 0)
        return close * ramp(self._across, 1, 0.3) * ramp(self._level, 0, 0.5)

    @cached_property
    def foreground(self) -> float:
        """Nearer, though it need not hide any of the target."""
        lower = ramp(self._s.bottom - self._t.bottom, 0, 0.25 * min(self._s.height, self._t.height))
        return self.in_reach * lower * ramp(self._across, 0, 0.5) * (1 - self.around)

    @cached_property
    def nearer(self) -> float:
        """On common ground, whatever reaches lower in the image is nearer to the camera."""
        lower = ramp(self._s.bottom - self._t.bottom, 0.05 * self._s.height, 0.25 * self._s.height)
        return self.touching * lower * ramp(self._across, 0.2, 0.6) * (1 - self.around)

    @cached_property
    def against(self) -> float:
        """The target is the backdrop of the subject's outline, and does not reach below its feet."""
        behind = ramp(self._t.bottom - self._s.bottom, 0.4 * self._s.height, 0.1 * self._s.height)
        return behind * ramp(self._across, 0.1, 0.5) * ramp(_share(self._s.rim, self._t.mask), 0.02, 0.25)

    @cached_property
    def above(self) -> float:
        higher = ramp(self._t.y - self._s.y, 0, 0.25 * max(self._s.height, self._t.height))
        return higher * ramp(self._across, 0.2, 0.6)

    @cached_property
    def overhead(self) -> float:
        """The subject starts higher up, though it may reach down on either side, as the sky does around a tower."""
        return max(self.above, ramp(self._t.top - self._s.top, -_TOUCH, _TOUCH) * ramp(self._across, 0, 0.3))

    @cached_property
    def just_above(self) -> float:
        return self.above * self.near

    @cached_property
    def aloft(self) -> float:
        return self.above * (1 - self.resting_on) * ramp(self._t.y - self._s.bottom, 0, 0.3 * self._s.height + 1)


_TABLE = packaged_table("sgeval.extractors", "relations")
_MOST_RIVALS = 6
# Rare predicates never start a pair, but they may compete for one that a likelier predicate has started.
_MIN_RIVAL_SCORE = 0.03


@cache
def _labels(names: str) -> frozenset[str]:
    found: set[str] = set()
    for name in names.split(", "):
        if name in CLASSES:
            found.add(name)
        else:
            found.update(SUPERCATEGORIES.get(name) or _labels(_TABLE["sets"][name]))
    return frozenset(found)


@cache
def plausible(subject: str, target: str) -> list[tuple[str, str, float]]:
    """Predicate, cue and weight of each rule that fits two labels."""
    return [
        (predicate, cue, weight)
        for predicate, rules in _TABLE["predicates"].items()
        for subjects, targets, cue, weight in rules
        if subject in _labels(subjects) and target in _labels(targets)
    ]


def rank_rivals(segments: Sequence[Segment]) -> list[list[Relation]]:
    """For each pair of segments, its predicates in either direction. The likeliest come first, of pairs too."""
    shapes = [Shape(segment.mask) for segment in segments]
    pairs: dict[frozenset[int], list[Relation]] = {}
    for source, target in permutations(range(len(segments)), 2):
        rules = plausible(segments[source].label, segments[target].label)
        layout = MaskLayout(shapes[source], shapes[target]) if rules else None
        scores: dict[str, float] = {}
        for predicate, cue, weight in rules:
            scores[predicate] = max(scores.get(predicate, 0), weight * getattr(layout, cue))
        pairs.setdefault(frozenset((source, target)), []).extend(
            Relation(source, target, predicate, score)
            for predicate, score in scores.items()
            if score >= _MIN_RIVAL_SCORE
        )
    ranked = [sorted(rivals, key=lambda rival: -rival.score)[:_MOST_RIVALS] for rivals in pairs.values() if rivals]
    return sorted(ranked, key=lambda rivals: -rivals[0].score)


class GeometricRelations:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def propose(self, image: Image.Image, segments: Sequence[Segment]) -> list[Relation]:
        return [rival for rivals in self.likeliest_pairs(rank_rivals(segments)) for rival in rivals]

    def likeliest_pairs(self, ranked: list[list[Relation]]) -> list[list[Relation]]:
        """A pair is kept while either end has room, so every segment keeps its best and the cost stays linear."""
        kept: list[list[Relation]] = []
        used: Counter[int] = Counter()
        for rivals in ranked:
            best = rivals[0]
            has_room = min(used[best.source], used[best.target]) < self._settings.pairs_per_segment
            if has_room and best.score >= self._settings.candidate_threshold:
                kept.append(rivals)
                used.update((best.source, best.target))
        return kept
