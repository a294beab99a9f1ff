"""The facts of one graph that a suite scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sgcore.lexicon import Lexicon
from sgcore.protocols import Kind
from sgcore.words import Phrase, words
from sgeval.matching.scene import Attribute, Scene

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
        """An attribute of no known sort, which no question could ask for."""
        return self.kind == "attribute" and not self.key_concept

    @property
    def about(self) -> tuple[int, ...]:
        return (self.subject,) if self.target is None else (self.subject, self.target)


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
    # Values without a key ("small", "yellow") are separate facts. Only an object's sole colour has a question.
    colors = [attribute for attribute in attributes if lexicon.values.is_color(attribute.concept)]
    for attribute in attributes:
        if not attribute.key_concept:
            key_concept = COLOR if colors == [attribute] else ()
            yield Statement("attribute", position, (attribute.value,), (attribute.concept,), attribute.key, key_concept)
