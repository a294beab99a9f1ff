"""Left and right, which prompts ask for and PSG's predicates lack. They are read from the boxes."""

from itertools import permutations

from sgcore.graph import Edge, Graph, Node
from sgcore.lexicon import Lexicon
from sgeval.extractors.guided import layouts
from sgeval.extractors.reach import LEFT_OF


def is_left_of(left: Node, right: Node) -> bool:
    return bool(left.box and right.box and layouts.left(layouts.Placed(left.box), layouts.Placed(right.box)) > 0.5)


def is_about_sides(predicate: str, lexicon: Lexicon) -> bool:
    known = lexicon.predicates
    return any(known.oriented(kind)[0] == known.concept(LEFT_OF) for kind in known.lineage(known.concept(predicate)))


def with_sides(generated: Graph, reference: Graph, lexicon: Lexicon) -> Graph:
    """Adds "left of" edges, but only between the classes that the reference places to each other's side."""
    labels = lexicon.labels
    concept = {node.id: labels.concept(node.label) for node in reference.nodes}
    placed = {
        ends
        for edge in reference.edges
        if is_about_sides(edge.relation, lexicon)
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
