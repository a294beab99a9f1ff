"""What a generated graph says without stating it: on which side of each other things are, and how many there are."""

from itertools import permutations

from sgcore.facts import TOP_GRADE
from sgcore.graph import Edge, Graph, Node, lead_of
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import Phrase

LEFT_OF, ABOVE = "left of", "above"
_AXES = {LEFT_OF: 0, ABOVE: 1}
_PLAIN_LEAD = 0.1


def is_before(first: Node, second: Node, side: str = LEFT_OF) -> bool:
    return bool(first.box and second.box and lead_of(first.box, second.box, _AXES[side]) > _PLAIN_LEAD)


def is_about(side: str, predicate: str, lexicon: Lexicon) -> bool:
    """Whichever end it is told from."""
    known = lexicon.predicates
    return any(known.oriented(kind)[0] == known.concept(side) for kind in known.lineage(known.concept(predicate)))


def with_sides(generated: Graph, reference: Graph, lexicon: Lexicon) -> Graph:
    """Adds "left of" and "above" from the boxes, but only between the classes that the reference places so.

    A guided graph has checked its own, and a pair whose side is stated keeps it.
    """
    if generated.checks is not None or not any(node.box for node in generated.nodes):
        return generated
    labels, added = lexicon.labels, []
    concept = {node.id: labels.concept(node.label) for node in reference.nodes}
    for side in _AXES:
        edges = (edge for edge in reference.edges if is_about(side, edge.relation, lexicon))
        placed = {ends for edge in edges for ends in permutations((concept[edge.source], concept[edge.target]))}
        if not placed:
            continue
        sorts = {sort for ends in placed for sort in ends}
        fits = {node.id: [s for s in sorts if labels.grade(s, labels.concept(node.label))] for node in generated.nodes}
        stated = {frozenset((e.source, e.target)) for e in generated.edges if is_about(side, e.relation, lexicon)}
        for first, second in permutations([node for node in generated.nodes if fits[node.id]], 2):
            is_open = frozenset((first.id, second.id)) not in stated and is_before(first, second, side)
            if is_open and any((one, other) in placed for one in fits[first.id] for other in fits[second.id]):
                added.append(Edge(source=first.id, target=second.id, relation=side))
    return generated.model_copy(update={"edges": [*generated.edges, *added]}) if added else generated


def counted(graph: Graph, sort: Phrase, lexicon: Lexicon) -> list[str]:
    """The nodes that are of this sort."""
    labels = lexicon.labels
    return [node.id for node in graph.nodes if labels.grade(sort, labels.concept(node.label)) == TOP_GRADE]


def number_of(graph: Graph, label: str, lexicon: Lexicon) -> int:
    """What the graph states, or else how many nodes it has."""
    sort = lexicon.labels.concept(label)
    stated = (number for name, number in (graph.counts or {}).items() if lexicon.labels.concept(name) == sort)
    return next(stated, len(counted(graph, sort, lexicon)))
