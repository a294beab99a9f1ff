"""Human graphs made false on purpose. An evaluator that accepts them is led by its reference."""

from collections import defaultdict

from sgcore.graph import Edge, Graph
from sgcore.hashing import digest_json
from sgcore.lexicon import Lexicon
from sgcore.words import Phrase
from sgeval.benchmarks.scenegraph.sides import is_about_sides
from sgeval.extractors.attribute_keys import COLORS
from sgeval.extractors.guided.relations import read_rule


def without_sides(graph: Graph, lexicon: Lexicon) -> Graph:
    """Data sets derive left and right from their boxes, and list so many that they would outweigh the rest."""
    return graph.model_copy(update={"edges": [e for e in graph.edges if not is_about_sides(e.relation, lexicon)]})


def colors_in(texts: list[str], lexicon: Lexicon) -> list[str]:
    values = lexicon.values
    return [value for text in texts for value in values.stated(text) if values.is_color(values.concept(value))]


def swapped(graph: Graph, lexicon: Lexicon) -> Graph:
    """Its only attributes are wrong colours, and its only relations run the wrong way."""
    names = {node.id: lexicon.labels.lineage(lexicon.labels.concept(node.label))[-1] for node in graph.nodes}

    def hue(color: str) -> Phrase:
        return lexicon.values.lineage(lexicon.values.concept(color))[-1]

    hues = defaultdict[Phrase, set[Phrase]](set)
    for node in graph.nodes:
        hues[names[node.id]] |= {hue(c) for texts in node.attributes.values() for c in colors_in(texts, lexicon)}
    in_photo, nodes = set().union(*hues.values()), []
    for node in graph.nodes:
        # Another object's colour is the harder test. A namesake's would be true.
        wrong = [color for color in COLORS if hue(color) not in hues[names[node.id]]]
        wrong.sort(key=lambda color: (hue(color) not in in_photo, digest_json([graph.id, node.id, color])))
        counts = {key: len(colors_in(texts, lexicon)) for key, texts in node.attributes.items()}
        attributes = {key: wrong[:count] for key, count in counts.items() if count}
        nodes.append(node.model_copy(update={"attributes": attributes, "attribute_scores": {}}))
    predicates, edges = lexicon.predicates, without_sides(graph, lexicon).edges
    true = {(names[e.source], predicates.concept(e.relation), names[e.target]) for e in edges}
    backwards = [
        Edge(source=edge.target, target=edge.source, relation=edge.relation)
        for edge in edges
        if _has_direction(edge.relation, lexicon)
        and (names[edge.target], predicates.concept(edge.relation), names[edge.source]) not in true
    ]
    return graph.model_copy(update={"nodes": nodes, "edges": backwards})


def _has_direction(predicate: str, lexicon: Lexicon) -> bool:
    """ "Near" and "against" are as true either way round."""
    rule, predicates = read_rule(predicate, lexicon), lexicon.predicates
    is_mutual = any(map(predicates.is_symmetric, predicates.lineage(predicates.concept(predicate))))
    return not is_mutual and bool(rule.options or rule.layout.predicate)
