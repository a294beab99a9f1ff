"""The facts of one graph that a suite scores, before they are put into words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sgcore.graph import Graph
from sgcore.ids import fact_id
from sgcore.lexicon import Lexicon
from sgcore.lexicon.vocabulary import plain_name
from sgcore.lexicon.words import Phrase, words
from sgcore.protocols import Kind
from sgeval.matching.scene import Attribute, Scene, SceneObject

COLOR = words("primary_color")


@dataclass(frozen=True)
class Statement:
    """One fact. Several values of one key, or several predicates on one pair, answer one question and so are one.

    `subject` and `target` are positions in the scene's objects; `concepts` is parallel to `values`.
    """

    kind: Kind
    subject: int
    values: tuple[str, ...]
    concepts: tuple[Phrase, ...]
    key: str | None = None
    key_concept: Phrase = ()
    target: int | None = None

    @property
    def is_loose(self) -> bool:
        """An attribute of no known sort."""
        return self.kind == "attribute" and not self.key_concept

    @property
    def about(self) -> tuple[int, ...]:
        return (self.subject,) if self.target is None else (self.subject, self.target)


def noun(item: SceneObject) -> str:
    return " ".join(plain_name(item.node.label.lower()).replace("_", " ").split()) or item.node.label


def gold_of(statement: Statement, scene: Scene) -> list[str]:
    label = scene.objects[statement.subject].node.label
    return [plain_name(label.lower())] if statement.kind == "object" else list(statement.values)


def id_of(statement: Statement, scene: Scene, graph: Graph) -> str:
    nodes = [scene.objects[position].node for position in statement.about]
    names = (*(node.id for node in nodes), *(node.label for node in nodes))
    return fact_id(graph.id, statement.kind, *names, statement.key or "", *gold_of(statement, scene))


def list_statements(scene: Scene, lexicon: Lexicon) -> list[Statement]:
    statements = [
        Statement("object", position, (item.node.label,), (item.concept,))
        for position, item in enumerate(scene.objects)
    ]
    for position, item in enumerate(scene.objects):
        statements += _attribute_statements(position, item.attributes, lexicon)
    pairs: dict[tuple[int, int], list[tuple[str, Phrase]]] = {}
    for relation in scene.relations:
        pairs.setdefault((relation.source, relation.target), []).append((relation.predicate, relation.concept))
    for (source, target), found in pairs.items():
        values, concepts = zip(*sorted(found), strict=True)
        statements.append(Statement("relation", source, values, concepts, target=target))
    return statements


def _attribute_statements(position: int, attributes: Sequence[Attribute], lexicon: Lexicon) -> Iterator[Statement]:
    keyed = [attribute for attribute in attributes if attribute.key_concept]
    for key_concept in dict.fromkeys(attribute.key_concept for attribute in keyed):
        _, concepts, keys, values = zip(*(a for a in keyed if a.key_concept == key_concept), strict=True)
        yield Statement("attribute", position, values, concepts, keys[0], key_concept)
    # Values without a key ("small", "yellow") are separate facts. An object's sole colour is its colour.
    colors = [attribute for attribute in attributes if lexicon.values.is_color(attribute.concept)]
    for attribute in attributes:
        if not attribute.key_concept:
            key_concept = COLOR if colors == [attribute] else ()
            yield Statement("attribute", position, (attribute.value,), (attribute.concept,), attribute.key, key_concept)
