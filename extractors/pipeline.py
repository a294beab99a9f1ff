"""Images in, scene graphs out."""

from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image

from extractors.attributes import AttributeCheck
from extractors.crowds import find_crowds
from extractors.relations.verification import PairCheck, apply_exclusivity, plan_checks
from extractors.settings import Settings
from extractors.survey import Survey
from sgcore.graph import Edge, Graph, Node
from sgcore.masks import Rle, bounding_box, resize_mask
from sgcore.protocols import RelationModel, Segmenter, Vlm

# Raise this with any change to the code that alters what is extracted: stored graphs are resumed by it.
REVISION = 1
_DIGITS = 4


@dataclass(frozen=True)
class Extractor:
    segmenter: Segmenter
    relation_model: RelationModel
    vlm: Vlm
    settings: Settings

    def extract(self, images: Mapping[str, Image.Image]) -> list[Graph]:
        """A graph for each id."""
        working = [self._shrunk(image) for image in images.values()]
        surveys = [Survey(*entry) for entry in zip(working, self.segmenter.segment(working), strict=True)]
        checks = [
            (
                [AttributeCheck(survey, index, self.settings) for index in range(len(survey.segments))],
                plan_checks(survey, self.relation_model.propose(survey.image, survey.segments)),
            )
            for survey in surveys
        ]
        Survey.conduct(surveys, self.vlm)
        graphs = []
        for (graph_id, image), survey, (attributes, pairs) in zip(images.items(), surveys, checks, strict=True):
            nodes = [self._node(survey, index, check, image.size) for index, check in enumerate(attributes)]
            graphs.append(
                Graph(
                    id=graph_id,
                    width=image.width,
                    height=image.height,
                    nodes=nodes,
                    edges=self._edges(pairs, nodes),
                    groups=find_crowds(nodes, self.settings),
                )
            )
        return graphs

    def _shrunk(self, image: Image.Image) -> Image.Image:
        """No model here sees more detail than this, and every mask costs its pixels."""
        copy = image.copy()
        copy.thumbnail((self.settings.longest_side,) * 2, Image.Resampling.LANCZOS)
        return copy

    def _node(self, survey: Survey, index: int, attributes: AttributeCheck, size: tuple[int, int]) -> Node:
        segment = survey.segments[index]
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

    def _edges(self, pairs: list[PairCheck], nodes: list[Node]) -> list[Edge]:
        winners = [winner for pair in pairs if (winner := pair.winner(self.settings.relation_threshold))]
        return [
            Edge(
                source=nodes[r.source].id,
                target=nodes[r.target].id,
                relation=r.predicate,
                score=round(r.score, _DIGITS),
            )
            for r in sorted(apply_exclusivity(winners), key=lambda relation: (relation.source, relation.target))
        ]
