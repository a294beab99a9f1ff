"""What the relation model says of the labelled objects: given their places, or after finding them itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, floor

import numpy as np

from sgcore.graph import Graph, Node
from sgcore.lexicon.vocabulary import STUFF
from sgcore.masks import bounding_box, box_overlap
from sgcore.protocols import Box, Mask, Relation, Segment
from sgeval.audit.relations.labels import LabelledScene, Triple, are_alike
from sgeval.extractors.relations.proposals import GeometricRelations, rank_rivals
from sgeval.extractors.settings import Settings

_MIN_OVERLAP = 0.5


@dataclass(frozen=True)
class Prediction:
    """Each list has its likeliest first. In `ranked`, None is a relation of an object that matches no labelled one.

    `rivals` is everything that was weighed for any pair, and `candidates` is what goes on to be verified.
    """

    found: frozenset[int] = frozenset()
    ranked: list[Triple | None] = field(default_factory=list)
    rivals: list[Triple] = field(default_factory=list)
    candidates: list[Triple] = field(default_factory=list)


def from_given_objects(scene: LabelledScene, settings: Settings) -> Prediction:
    pairs = rank_rivals(as_segments(scene, settings.longest_side))
    kept = GeometricRelations(settings).likeliest_pairs(pairs)
    return Prediction(
        found=frozenset(range(len(scene.objects))),
        ranked=[*_as_triples([rivals[0] for rivals in kept])],
        rivals=_as_triples([rival for rivals in pairs for rival in rivals]),
        candidates=_as_triples([rival for rivals in kept for rival in rivals]),
    )


def _as_triples(relations: Sequence[Relation]) -> list[Triple]:
    return [Triple(relation.source, relation.target, relation.predicate) for relation in relations]


def as_segments(scene: LabelledScene, longest_side: int) -> list[Segment]:
    """Segments do not overlap, so where boxes stand in for masks, things hide stuff and the small hide the large."""
    if stored := [node.mask.size for node in scene.objects if node.mask]:
        size, scale = stored[0], 1.0
    else:
        width, height = (max(_box(node)[edge] for node in scene.objects) for edge in (2, 3))
        width, height = max(scene.graph.width or width, 1), max(scene.graph.height or height, 1)
        scale = min(longest_side / max(width, height), 1)
        size = ceil(height * scale), ceil(width * scale)
    masks = [node.mask.to_mask() if node.mask else _filled(_box(node), size, scale) for node in scene.objects]
    depths = [(node.label in STUFF, mask.sum()) for node, mask in zip(scene.objects, masks, strict=True)]
    taken = np.zeros(size, dtype=bool)
    for index in sorted(range(len(masks)), key=depths.__getitem__):
        if (visible := masks[index] & ~taken).any():
            masks[index] = visible
        taken |= visible
    return [Segment(node.label, mask, 1) for node, mask in zip(scene.objects, masks, strict=True)]


def _filled(box: Box, size: tuple[int, int], scale: float) -> Mask:
    """At least one pixel, as published boxes can be flat or lie past the edge."""
    mask = np.zeros(size, dtype=bool)
    top, left = (min(max(floor(box[edge] * scale), 0), extent - 1) for edge, extent in zip((1, 0), size, strict=True))
    mask[top : max(ceil(box[3] * scale), top + 1), left : max(ceil(box[2] * scale), left + 1)] = True
    return mask


def from_extracted(scene: LabelledScene, graph: Graph, exact: bool) -> Prediction:
    places = _match_objects(scene.objects, graph.nodes, exact)
    edges = sorted(graph.edges, key=lambda edge: -(edge.score or 0))
    first = {(edge.source, edge.target): edge for edge in reversed(edges)}
    ranked = [
        Triple(places[edge.source], places[edge.target], edge.relation)
        if first[edge.source, edge.target] is edge and edge.source in places and edge.target in places
        else None
        for edge in edges
    ]
    return Prediction(frozenset(places.values()), ranked, [triple for triple in ranked if triple])


def _match_objects(labelled: Sequence[Node], found: Sequence[Node], exact: bool) -> dict[str, int]:
    """One to one, the most confident first. A second mask of one object matches nothing, not even a second label."""

    def fit(one: Node, other: Node) -> float:
        alike = one.label == other.label if exact else are_alike(one.label, other.label)
        return _overlap(one, other) if alike else 0

    places: dict[str, int] = {}
    earlier: list[Node] = []
    for node in sorted(found, key=lambda node: -(node.score or 0)):
        if all(fit(node, other) <= _MIN_OVERLAP for other in earlier):
            earlier.append(node)
            free = {place: fit(node, other) for place, other in enumerate(labelled) if place not in places.values()}
            if max(free.values(), default=0) > _MIN_OVERLAP:
                places[node.id] = max(free, key=free.__getitem__)
    return places


def _overlap(one: Node, other: Node) -> float:
    if one.mask and other.mask:
        return one.mask.overlap(other.mask)
    return box_overlap(_box(one), _box(other))


def _box(node: Node) -> Box:
    return node.box or (bounding_box(node.mask.to_mask()) if node.mask else (0, 0, 0, 0))
