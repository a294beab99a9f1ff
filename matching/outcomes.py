"""What became of each fact under an alignment, and why."""

from collections.abc import Iterator, Mapping

from matching.grading import Links, grade_attribute, grade_link, is_reversed, links_by_pair
from matching.scene import Scene, SceneObject, SceneRelation
from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgcore.lexicon import Lexicon
from sgcore.match import MatchFact
from sgcore.vocabulary import plain_name


class Outcomes:
    """The facts of `own`, each looked up in `other` through `partner`, which maps positions in one to the other."""

    def __init__(self, own: Scene, other: Scene, partner: Mapping[int, int], lexicon: Lexicon) -> None:
        self._own, self._other, self._partner, self._lexicon = own, other, partner, lexicon
        self._links = links_by_pair(other)
        self._relations: dict[frozenset[int], list[SceneRelation]] = {}
        for relation in other.relations:
            self._relations.setdefault(frozenset(relation[:2]), []).append(relation)

    def __iter__(self) -> Iterator[MatchFact]:
        for position, item in enumerate(self._own.objects):
            partner = self._other.objects[self._partner[position]] if position in self._partner else None
            yield self._object(item, partner)
            yield from self._attributes(item, partner)
        yield from map(self._relation, self._own.relations)

    def _object(self, item: SceneObject, partner: SceneObject | None) -> MatchFact:
        return MatchFact(
            kind="object",
            statement=_name(item),
            nodes=[item.node.id],
            value=item.node.label,
            found=[plain_name(partner.node.label)] if partner else [],
            score=1 if partner else 0,
            cause=None if partner else "missing_object",
        )

    def _attributes(self, item: SceneObject, partner: SceneObject | None) -> Iterator[MatchFact]:
        offered = partner.attributes if partner else ()
        for attribute in item.attributes:
            grade = grade_attribute(attribute, offered, self._lexicon)
            found = [other.value for other in offered if other.key_concept == attribute.key_concept]
            cause = "wrong_attribute" if found else "missing_attribute" if partner else "missing_object"
            yield MatchFact(
                kind="attribute",
                statement=f"{_name(item)} {attribute.key}: {attribute.value}",
                nodes=[item.node.id],
                key=attribute.key,
                value=attribute.value,
                found=found,
                score=grade / TOP_GRADE,
                cause=None if grade >= PASS_GRADE else cause,
            )

    def _relation(self, relation: SceneRelation) -> MatchFact:
        source, target = self._own.objects[relation.source], self._own.objects[relation.target]
        ends = self._partner.get(relation.source, -1), self._partner.get(relation.target, -1)
        offered = self._links.get(ends, ())
        grade = grade_link((relation.concept, False), offered, self._lexicon)
        return MatchFact(
            kind="relation",
            statement=f"{_name(source)} {relation.predicate} {_name(target)}",
            nodes=[source.node.id, target.node.id],
            value=relation.predicate,
            found=[self._told_from(ends[0], other) for other in self._relations.get(frozenset(ends), ())],
            score=grade / TOP_GRADE,
            cause=None if grade >= PASS_GRADE else self._relation_cause(relation, ends, offered),
        )

    def _told_from(self, source: int, relation: SceneRelation) -> str:
        forwards = relation.source == source or self._lexicon.predicates.is_symmetric(relation.concept)
        return relation.predicate if forwards else f"{relation.predicate} (reversed)"

    def _relation_cause(self, relation: SceneRelation, ends: tuple[int, int], offered: Links) -> str:
        if -1 in ends:
            return "missing_object"
        if is_reversed((relation.concept, False), offered, self._lexicon):
            return "reversed_relation"
        return "wrong_relation" if offered else "missing_relation"


def _name(item: SceneObject) -> str:
    return f"{plain_name(item.node.label)} ({item.node.id})"
