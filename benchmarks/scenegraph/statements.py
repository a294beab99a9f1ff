"""The facts of one graph that a suite scores."""

from dataclasses import dataclass

from matching.scene import Scene
from sgcore.protocols import Kind
from sgcore.words import Phrase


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
    def about(self) -> tuple[int, ...]:
        return (self.subject,) if self.target is None else (self.subject, self.target)


def list_statements(scene: Scene) -> list[Statement]:
    statements = [
        Statement("object", position, (item.node.label,), (item.concept,))
        for position, item in enumerate(scene.objects)
    ]
    for position, item in enumerate(scene.objects):
        for key_concept in dict.fromkeys(attribute.key_concept for attribute in item.attributes):
            _, concepts, keys, values = zip(*(a for a in item.attributes if a.key_concept == key_concept), strict=True)
            statements.append(Statement("attribute", position, values, concepts, keys[0], key_concept))
    pairs: dict[tuple[int, int], list[tuple[str, Phrase]]] = {}
    for relation in scene.relations:
        pairs.setdefault((relation.source, relation.target), []).append((relation.predicate, relation.concept))
    for (source, target), found in pairs.items():
        values, concepts = zip(*sorted(found), strict=True)
        statements.append(Statement("relation", source, values, concepts, target=target))
    return statements
