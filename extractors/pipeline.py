"""Images in, scene graphs out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.sparse.csgraph import connected_components

from sgcore.graph import UNREADABLE, Check, Edge, Graph, Group, Node
from sgcore.masks import Rle, bounding_box, resize_mask
from sgcore.protocols import Relation, RelationModel, Segmenter, Vlm
from sgeval.extractors.attributes import AttributeCheck
from sgeval.extractors.guided.vocabulary import with_vocabulary
from sgeval.extractors.questions import QuestionBatch
from sgeval.extractors.relations.verification import (
    MarkedCheck,
    PairCheck,
    apply_exclusivity,
    plan_checks,
    plan_marked_checks,
)
from sgeval.extractors.scenes import BatchRelationModel, SegmentedImage, StoredSegments
from sgeval.extractors.segmentation.things import Locator
from sgeval.extractors.settings import Settings
from sgeval.extractors.views import shrunk

# Crowds of one class.


def find_crowds(nodes: Sequence[Node], settings: Settings) -> list[Group]:
    """Same-class boxes that overlap once grown by the margin, in chains of at least `crowd_size`."""
    if not nodes:
        return []
    boxes = np.array([node.box for node in nodes])
    labels = np.array([node.label for node in nodes])
    reaches = (boxes[:, None, :2] < boxes[None, :, 2:] + 2 * settings.crowd_margin).all(axis=-1)
    count, component = connected_components(reaches & reaches.T & (labels[:, None] == labels), directed=False)
    crowds = [np.flatnonzero(component == index).tolist() for index in range(count)]
    return [
        Group(
            id=f"g{number}",
            label=nodes[members[0]].label,
            members=[nodes[member].id for member in members],
            box=(*boxes[members, :2].min(axis=0), *boxes[members, 2:].max(axis=0)),
        )
        for number, members in enumerate((crowd for crowd in crowds if len(crowd) >= settings.crowd_size), 1)
    ]


# Raise this with any change to the code that alters what is extracted: stored graphs are resumed by it.
REVISION = 3
_DIGITS = 4
# The views of a batch as large as Fair-PSG's would not fit in memory at once.
_ASKED_TOGETHER = 8


@dataclass(frozen=True)
class Extractor:
    segmenter: Segmenter | StoredSegments
    relation_model: RelationModel | BatchRelationModel
    vlm: Vlm
    settings: Settings
    # Finds the names of `settings.vocabulary`.
    locator: Locator | None = None

    def extract(self, images: Mapping[str, Image.Image]) -> list[Graph]:
        """A graph for each id."""
        graphs = self._of_classes(self.segment(images))
        return with_vocabulary(graphs, images, self.locator, self.vlm, self.settings) if self.locator else graphs

    def _of_classes(self, scenes: Sequence[SegmentedImage]) -> list[Graph]:
        if not isinstance(self.relation_model, BatchRelationModel):
            return self._describe(
                [(scene, self.relation_model.propose(scene.image, scene.segments)) for scene in scenes]
            )
        proposed = list(zip(scenes, self.relation_model.propose_all(scenes), strict=True))
        return [
            graph
            for start in range(0, len(proposed), _ASKED_TOGETHER)
            for graph in self._describe(proposed[start : start + _ASKED_TOGETHER])
        ]

    def segment(self, images: Mapping[str, Image.Image]) -> list[SegmentedImage]:
        working = [shrunk(image, self.settings.longest_side) for image in images.values()]
        if isinstance(self.segmenter, StoredSegments):
            found = [
                self.segmenter.read(name, image.size, small.size)
                for (name, image), small in zip(images.items(), working, strict=True)
            ]
        else:
            found = self.segmenter.segment(working)
        return [
            SegmentedImage(name, image.size, small, segments)
            for (name, image), small, segments in zip(images.items(), working, found, strict=True)
        ]

    def _describe(self, proposed: Sequence[tuple[SegmentedImage, Sequence[Relation]]]) -> list[Graph]:
        marked = self.settings.verification == "marked"
        batches = [QuestionBatch(scene.image, scene.segments) for scene, _ in proposed]
        checks = [
            (
                [AttributeCheck(questions, index, self.settings) for index in range(len(questions.segments))],
                plan_marked_checks(questions, candidates)
                if marked
                else plan_checks(questions, candidates, self.settings),
            )
            for questions, (_, candidates) in zip(batches, proposed, strict=True)
        ]
        QuestionBatch.conduct(batches, self.vlm)
        graphs = []
        for (scene, _), questions, (attributes, pairs) in zip(proposed, batches, checks, strict=True):
            nodes = [self._node(questions, index, check, scene.full_size) for index, check in enumerate(attributes)]
            undecided = _undecided(nodes, attributes, pairs)
            graphs.append(
                Graph(
                    format=Graph.newest_format if undecided else Graph.model_fields["format"].default,
                    undecided=undecided or None,
                    id=scene.id,
                    width=scene.full_size[0],
                    height=scene.full_size[1],
                    nodes=nodes,
                    edges=self._edges(pairs, nodes),
                    groups=find_crowds(nodes, self.settings),
                )
            )
        return graphs

    def _node(self, questions: QuestionBatch, index: int, attributes: AttributeCheck, size: tuple[int, int]) -> Node:
        segment = questions.segments[index]
        mask = resize_mask(segment.mask, size)
        found = attributes.values(self.vlm)
        return Node(
            id=f"n{index + 1}",
            label=segment.label,
            box=bounding_box(mask),
            mask=Rle.from_mask(mask),
            score=round(segment.score, _DIGITS),
            attributes={key: [value] for key, (value, _) in found.items()},
            attribute_scores={key: {value: round(score, _DIGITS)} for key, (value, score) in found.items()},
        )

    def _edges(self, pairs: Sequence[PairCheck | MarkedCheck], nodes: list[Node]) -> list[Edge]:
        winners = [
            w for pair in pairs if not pair.is_undecided and (w := pair.winner(self.settings.relation_threshold))
        ]
        best = {(r.source, r.target): r for r in sorted(apply_exclusivity(winners), key=lambda r: r.score)}
        return [
            Edge(
                source=nodes[r.source].id,
                target=nodes[r.target].id,
                relation=r.predicate,
                score=round(r.score, _DIGITS),
            )
            for _, r in sorted(best.items())
        ]


def _undecided(
    nodes: Sequence[Node], attributes: Sequence[AttributeCheck], pairs: Sequence[PairCheck | MarkedCheck]
) -> list[Check]:
    return [
        Check(kind="attribute", nodes=[node.id], sought=key, key=key, by=UNREADABLE)
        for node, check in zip(nodes, attributes, strict=True)
        for key in check.undecided
    ] + [
        Check(kind="relation", nodes=[nodes[end].id for end in pair.ends], sought="relation", by=UNREADABLE)
        for pair in pairs
        if pair.is_undecided
    ]
