"""One generated object, listed twice in the very same place, must not stand in for two."""

from collections.abc import Hashable

from sgcore.graph import Graph, Node
from sgcore.lexicon import Lexicon


def _coincident(graph: Graph, lexicon: Lexicon) -> list[list[Node]]:
    places: dict[Hashable, list[Node]] = {}
    for node in graph.nodes:
        if node.box or node.mask:
            place = lexicon.labels.concept(node.label), node.box, node.mask and str(node.mask.counts)
            places.setdefault(place, []).append(node)
    return [nodes for nodes in places.values() if len(nodes) > 1]


def without_repeats(generated: Graph, reference: Graph, lexicon: Lexicon) -> Graph:
    """Copies are merged, pooling their facts, except in a class that the reference lists in the same way."""
    groups = _coincident(generated, lexicon)
    if not groups:
        return generated
    excused = {lexicon.labels.concept(nodes[0].label) for nodes in _coincident(reference, lexicon)}
    nodes, kept_id = {node.id: node for node in generated.nodes}, {node.id: node.id for node in generated.nodes}
    for first, *copies in (group for group in groups if lexicon.labels.concept(group[0].label) not in excused):
        attributes = dict(first.attributes)
        for copy in copies:
            attributes |= {key: attributes.get(key, []) + values for key, values in copy.attributes.items()}
            kept_id[nodes.pop(copy.id).id] = first.id
        nodes[first.id] = first.model_copy(update={"attributes": attributes})
    edges = [e.model_copy(update={"source": kept_id[e.source], "target": kept_id[e.target]}) for e in generated.edges]
    return generated.model_copy(update={"nodes": list(nodes.values()), "edges": edges, "groups": []})
