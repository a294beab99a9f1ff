"""A graph as its distinct atomic facts, each in its own words and as a concept of the lexicon."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sgcore.graph import NO_KEY, Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import Link
from sgcore.lexicon.words import Phrase

Links = tuple[Link, ...]


class Attribute(NamedTuple):
    """`key_concept` is empty for an attribute that has no key."""

    key_concept: Phrase
    concept: Phrase
    key: str
    value: str


@dataclass(frozen=True)
class SceneObject:
    node: Node
    concept: Phrase
    attributes: tuple[Attribute, ...]

    @property
    def traits(self) -> tuple[tuple[Phrase, Phrase], ...]:
        """The attributes, whatever their wording."""
        return tuple([attribute[:2] for attribute in self.attributes])


class SceneRelation(NamedTuple):
    """`source` and `target` are positions in `Scene.objects`. `link` is the concept as seen from the source."""

    source: int
    target: int
    concept: Phrase
    predicate: str
    link: Link


@dataclass(frozen=True)
class Scene:
    objects: tuple[SceneObject, ...]
    relations: tuple[SceneRelation, ...]
    links: dict[tuple[int, int], Links]
    size: tuple[int, int] | None

    @cached_property
    def relations_by_pair(self) -> dict[frozenset[int], list[SceneRelation]]:
        found: dict[frozenset[int], list[SceneRelation]] = {}
        for relation in self.relations:
            found.setdefault(frozenset(relation[:2]), []).append(relation)
        return found

    def reordered(self, order: Sequence[int]) -> "Scene":
        """For posing the problem, which needs the links but not the relations' wording."""
        place = {old: new for new, old in enumerate(order)}
        return Scene(
            tuple(self.objects[old] for old in order),
            (),
            {(place[first], place[second]): links for (first, second), links in self.links.items()},
            self.size,
        )


def read_scene(graph: Graph, lexicon: Lexicon) -> Scene:
    """A fact said twice, in the same or other words or from its other end, is one fact.

    The scene's `links` hold every related pair in both orders.
    """
    predicates = lexicon.predicates
    objects = tuple(SceneObject(n, lexicon.labels.concept(n.label), _attributes(n, lexicon)) for n in graph.nodes)
    position = {node.id: index for index, node in enumerate(graph.nodes)}
    relations = []
    links: dict[tuple[int, int], list[Link]] = {}
    for edge in graph.edges:
        source, target = position[edge.source], position[edge.target]
        concept = predicates.concept(edge.relation)
        link = predicates.oriented(concept) if source != target else (predicates.oriented(concept)[0], False)
        if link not in links.setdefault((source, target), []):
            relations.append(SceneRelation(source, target, concept, edge.relation, link))
            links[source, target].append(link)
            if source != target:
                links.setdefault((target, source), []).append(predicates.oriented(concept, backwards=True))
    # One pair is told from one end where it can be, so that one question covers it.
    directed = {relation[:2] for relation in relations if not predicates.is_symmetric(relation.concept)}
    relations = [
        r._replace(source=r.target, target=r.source) if r[:2] not in directed and r[1::-1] in directed else r
        for r in relations
    ]
    size = (graph.width, graph.height) if graph.width and graph.height else None
    return Scene(objects, tuple(relations), {pair: tuple(sorted(found)) for pair, found in links.items()}, size)


def _attributes(node: Node, lexicon: Lexicon) -> tuple[Attribute, ...]:
    found: dict[tuple[Phrase, Phrase], Attribute] = {}
    for key, values in node.attributes.items():
        key_concept = () if key == NO_KEY else lexicon.keys.concept(key)
        if key_concept not in lexicon.commentary_keys:
            for value in (part for text in values for part in lexicon.values.stated(text)):
                concept = lexicon.values.concept(value)
                found.setdefault((key_concept, concept), Attribute(key_concept, concept, key, value))
    keyed = {concept for key_concept, concept in found if key_concept}
    return tuple(found[identity] for identity in sorted(found) if identity[0] or identity[1] not in keyed)


# One generated object, listed twice in the very same place, must not stand in for two.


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
