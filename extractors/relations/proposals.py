"""The built-in relation model: a predicate is a candidate where its labels are plausible and its geometry holds."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import permutations

from PIL.Image import Image

from sgcore.protocols import Relation, Segment
from sgcore.tables import packaged_table
from sgcore.vocabulary import CLASSES, SUPERCATEGORIES
from sgeval.extractors.relations.geometry import Layout, Shape
from sgeval.extractors.settings import Settings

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
        layout = Layout(shapes[source], shapes[target]) if rules else None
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

    def propose(self, image: Image, segments: Sequence[Segment]) -> list[Relation]:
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
