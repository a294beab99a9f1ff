"""Left and right, which prompts ask for and PSG's predicates lack. They are read from the boxes."""

from itertools import permutations

from extractors.reach import LEFT_OF
from sgcore.graph import Edge, Graph, Node
from sgcore.lexicon import Lexicon

# Of the two widths together: how far apart the centres must be for one to be plainly to the side.
_MARGIN = 0.1


def is_left_of(left: Node, right: Node) -> bool:
    if left.box is None or right.box is None:
        return False
    offset = (right.box[0] + right.box[2] - left.box[0] - left.box[2]) / 2
    return offset > _MARGIN * (left.box[2] - left.box[0] + right.box[2] - right.box[0])


def with_sides(generated: Graph, reference: Graph, lexicon: Lexicon) -> Graph:
    """Adds "left of" edges, but only between the classes that the reference places to each other's side."""
    labels, predicates = lexicon.labels, lexicon.predicates
    concept = {node.id: labels.concept(node.label) for node in reference.nodes}
    left_of = predicates.concept(LEFT_OF)
    placed = {
        ends
        for edge in reference.edges
        if any(
            predicates.oriented(kind)[0] == left_of for kind in predicates.lineage(predicates.concept(edge.relation))
        )
        for ends in permutations((concept[edge.source], concept[edge.target]))
    }
    added = []
    for left, right in permutations(generated.nodes if placed else [], 2):
        if is_left_of(left, right) and any(
            labels.grade(first, labels.concept(left.label)) and labels.grade(second, labels.concept(right.label))
            for first, second in placed
        ):
            added.append(Edge(source=left.id, target=right.id, relation=LEFT_OF))
    return generated.model_copy(update={"edges": [*generated.edges, *added]})
