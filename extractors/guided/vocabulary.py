"""Further object names for blind extraction, which are looked for as a reference's would be."""

from collections.abc import Mapping, Sequence

from PIL.Image import Image

from sgcore.facts import TOP_GRADE
from sgcore.graph import Graph, Node
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.vocabulary import CLASSES
from sgcore.masks import box_overlap
from sgcore.protocols import Vlm
from sgeval.extractors.attributes import COLOR_KEY
from sgeval.extractors.guided.pipeline import GuidedExtractor, rescaling
from sgeval.extractors.guided.plan import Names, color_plan
from sgeval.extractors.segmentation.things import Detection, Locator
from sgeval.extractors.settings import Settings

# No reference says how many there are.
_INSTANCES = 6


class _Segmented:
    """The objects of graphs, as the detections of their images, which are asked for in the same order."""

    def __init__(self, graphs: Sequence[Graph]) -> None:
        self._graphs = iter(graphs)

    def detect(self, image: Image, threshold: float) -> list[Detection]:
        graph = next(self._graphs)
        scaled = rescaling((graph.width or 1, graph.height or 1), image.size)
        return [Detection(node.label, scaled(node.box), node.score or 1) for node in graph.nodes if node.box]


def with_vocabulary(
    graphs: Sequence[Graph], images: Mapping[str, Image], locator: Locator, vlm: Vlm, settings: Settings
) -> list[Graph]:
    """A narrower name, such as woman, relabels the object that it fits. Any other adds one, with a box and a colour."""
    names = Names(default_lexicon())
    further = [name for name in settings.vocabulary if all(names.grade(name, label) < TOP_GRADE for label in CLASSES)]
    plan = color_plan(further, _INSTANCES)
    found = GuidedExtractor(_Segmented(graphs), locator, vlm, settings).extract(images, dict.fromkeys(images, plan))
    return [_joined(graph, _confirmed(more), names, settings) for graph, more in zip(graphs, found, strict=True)]


def _confirmed(graph: Graph) -> list[Node]:
    """The detector alone would call every bench a seat."""
    ids = {node for c in graph.checks or () if c.kind == "object" and c.by != "detector" for node in c.nodes}
    return [node for node in graph.nodes if node.id in ids]


def _joined(graph: Graph, further: Sequence[Node], names: Names, settings: Settings) -> Graph:
    nodes = list(graph.nodes)
    for node in further:
        label = node.label.removeprefix("other ")
        same = [
            index
            for index, old in enumerate(graph.nodes)
            if old.box and node.box and box_overlap(old.box, node.box) > 0.5 and names.are_kin(label, old.label)
        ]
        if same:
            old = nodes[same[0]]
            if names.grade(old.label, label) == TOP_GRADE:
                nodes[same[0]] = old.model_copy(update={"label": label, "score": min(old.score or 1, node.score or 1)})
        else:
            sure = max(node.attribute_scores.get(COLOR_KEY, {}).values(), default=0) >= settings.attribute_threshold
            unsure: dict[str, object] = {} if sure else {"attributes": {}, "attribute_scores": {}}
            nodes.append(node.model_copy(update={"id": f"n{len(nodes) + 1}", "label": label, **unsure}))
    return graph.model_copy(update={"nodes": nodes})
