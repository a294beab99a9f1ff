"""Images and plans in, scene graphs out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from PIL.Image import Image

from sgcore.graph import Graph, Node
from sgcore.protocols import Box, Vlm
from sgeval.extractors.guided.asking import Asker
from sgeval.extractors.guided.attributes import AttributeReader
from sgeval.extractors.guided.objects import WEAKEST_DETECTION, Candidate, Found, ObjectSearch
from sgeval.extractors.guided.plan import Plan, color_plan
from sgeval.extractors.guided.relations import RelationReader
from sgeval.extractors.questions import QuestionBatch
from sgeval.extractors.segmentation.things import Detector, Locator
from sgeval.extractors.settings import Settings
from sgeval.extractors.views import shrunk

# Raise this with any change to the code that alters what is extracted: stored graphs are resumed by it.
REVISION = 1
_DIGITS = 4


@dataclass(frozen=True)
class GuidedExtractor:
    detector: Detector
    locator: Locator
    vlm: Vlm
    settings: Settings

    def extract(self, images: Mapping[str, Image], plans: Mapping[str, Plan]) -> list[Graph]:
        """A graph for each id. Each round of questions goes to the VLM for all the images at once."""
        askers = {
            name: Asker(shrunk(image, self.settings.longest_side), self.settings) for name, image in images.items()
        }
        batches, weakest = [a.questions for a in askers.values()], min(WEAKEST_DETECTION, self.settings.thing_threshold)
        searches = {
            name: ObjectSearch(asker, plans[name], self.detector.detect(asker.questions.image, weakest))
            for name, asker in askers.items()
        }
        QuestionBatch.conduct(batches, self.vlm)
        for search in searches.values():
            search.locate(self.locator)
            search.ask_about_look_alikes()
        QuestionBatch.conduct(batches, self.vlm)
        drafts = [_Draft(name, askers[name], plans[name], search) for name, search in searches.items()]
        QuestionBatch.conduct(batches, self.vlm)
        return [draft.finish(image.size, self.vlm) for draft, image in zip(drafts, images.values(), strict=True)]

    def read_colors(self, image: Image, graph: Graph) -> dict[str, str]:
        """The colour of each node that has a box, read as that of a found object is."""
        asker = Asker(shrunk(image, self.settings.longest_side), self.settings)
        scaled = rescaling((graph.width or image.width, graph.height or image.height), asker.questions.image.size)
        readers = {}
        for node in graph.nodes:
            if node.box:
                plan = color_plan([node.label], 1)
                [name] = plan.objects
                found = Found(node.id, name, Candidate(name, scaled(node.box), 0, "reference"), [name])
                readers[node.id] = AttributeReader(asker, plan, found)
        QuestionBatch.conduct([asker.questions], self.vlm)
        return {node: reader.finish(self.vlm)[1][0].answer or "" for node, reader in readers.items()}


class _Draft:
    """A graph whose objects are found, and whose other questions are asked."""

    def __init__(self, name: str, asker: Asker, plan: Plan, search: ObjectSearch) -> None:
        self._name, self._size = name, asker.questions.image.size
        self._found, self._checks = search.finish()
        self._attributes = [AttributeReader(asker, plan, one) for one in self._found]
        self._relations = RelationReader(asker, plan, self._found)

    def finish(self, size: tuple[int, int], vlm: Vlm) -> Graph:
        scaled, nodes, checks = rescaling(self._size, size), [], list(self._checks)
        for one, reader in zip(self._found, self._attributes, strict=True):
            seen, made = reader.finish(vlm)
            checks += made
            nodes.append(
                Node(
                    id=one.id,
                    label=one.label,
                    box=scaled(one.box),
                    score=_rounded(one.score),
                    attributes={key: list(values) for key, values in seen.items()},
                    attribute_scores={key: {v: round(p, _DIGITS) for v, p in own.items()} for key, own in seen.items()},
                )
            )
        edges, made = self._relations.finish()
        return Graph(
            id=self._name,
            width=size[0],
            height=size[1],
            nodes=nodes,
            edges=[edge.model_copy(update={"score": _rounded(edge.score)}) for edge in edges],
            checks=[
                c.model_copy(update={"box": c.box and scaled(c.box), "confidence": _rounded(c.confidence)})
                for c in (*checks, *made)
            ],
        )


def rescaling(old: tuple[int, int], new: tuple[int, int]) -> Callable[[Box], Box]:
    x, y = new[0] / old[0], new[1] / old[1]
    return lambda box: (round(box[0] * x, 1), round(box[1] * y, 1), round(box[2] * x, 1), round(box[3] * y, 1))


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, _DIGITS)
