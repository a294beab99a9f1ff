"""A graph as its distinct atomic facts, each in its own words and as a concept of the lexicon."""

from dataclasses import dataclass
from typing import NamedTuple

from sgcore.graph import Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.words import Phrase


class Attribute(NamedTuple):
    key_concept: Phrase
    concept: Phrase
    key: str
    value: str


@dataclass(frozen=True)
class SceneObject:
    node: Node
    concept: Phrase
    attributes: tuple[Attribute, ...]


class SceneRelation(NamedTuple):
    """`source` and `target` are positions in `Scene.objects`."""

    source: int
    target: int
    concept: Phrase
    predicate: str


@dataclass(frozen=True)
class Scene:
    objects: tuple[SceneObject, ...]
    relations: tuple[SceneRelation, ...]


def read_scene(graph: Graph, lexicon: Lexicon) -> Scene:
    """A fact said twice, in the same or other words or from its other end, is one fact."""
    objects = tuple(
        SceneObject(node, lexicon.labels.concept(node.label), _attributes(node, lexicon)) for node in graph.nodes
    )
    position = {node.id: index for index, node in enumerate(graph.nodes)}
    relations: dict[tuple[int, int, Phrase], SceneRelation] = {}
    for edge in graph.edges:
        source, target = position[edge.source], position[edge.target]
        concept = lexicon.predicates.concept(edge.relation)
        forward, flipped = lexicon.predicates.oriented(concept)
        if flipped or (lexicon.predicates.is_symmetric(forward) and source > target):
            identity = (target, source, forward)
        else:
            identity = (source, target, forward)
        relations.setdefault(identity, SceneRelation(source, target, concept, edge.relation))
    return Scene(objects, tuple(relations.values()))


def _attributes(node: Node, lexicon: Lexicon) -> tuple[Attribute, ...]:
    found: dict[tuple[Phrase, Phrase], Attribute] = {}
    for key, values in node.attributes.items():
        key_concept = lexicon.keys.concept(key)
        if key_concept not in lexicon.commentary_keys:
            for value in filter(lexicon.values.is_evidence, values):
                concept = lexicon.values.concept(value)
                found.setdefault((key_concept, concept), Attribute(key_concept, concept, key, value))
    return tuple(found[identity] for identity in sorted(found))
