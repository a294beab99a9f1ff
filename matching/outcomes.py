"""What became of each fact under an alignment, and why."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.lexicon.vocabulary import plain_name
from sgcore.match import REVERSED, Match, MatchFact, Tally
from sgcore.protocols import KINDS
from sgeval.matching.boxes import counted, number_of
from sgeval.matching.grading import Grader
from sgeval.matching.scene import Attribute, Scene, SceneObject, SceneRelation


def reference_facts(
    reference: Scene, generated: Scene, partner: Mapping[int, int], grader: Grader
) -> Iterator[MatchFact]:
    """Each looked up through `partner`, which maps reference positions to generated ones. A lost one has a cause."""
    for position, item in enumerate(reference.objects):
        other = generated.objects[partner[position]] if position in partner else None
        yield (
            _object(item, [plain_name(other.node.label)], TOP_GRADE) if other else _object(item, cause="missing_object")
        )
        offered = other.attributes if other else ()
        for attribute in item.attributes:
            grade = grader.attribute(attribute, offered)
            found = [rival.value for rival in offered if grader.answers_same_question(attribute, rival)]
            cause = "wrong_attribute" if found else "missing_attribute" if other else "missing_object"
            yield _attribute(item, attribute, found, grade, None if grade >= PASS_GRADE else cause)
    for relation in reference.relations:
        ends = partner.get(relation.source, -1), partner.get(relation.target, -1)
        links = generated.links.get(ends, ())
        [grade] = grader.links((relation.link,), links)
        found = [
            rival.predicate
            if rival.source == ends[0] or grader.lexicon.predicates.is_symmetric(rival.concept)
            else rival.predicate + REVERSED
            for rival in (generated.relations_by_pair[frozenset(ends)] if links else ())
        ]
        if -1 in ends:
            cause = "missing_object"
        elif not links:
            cause = "missing_relation"
        else:
            cause = "reversed_relation" if not grade and grader.is_reversed(relation.link, links) else "wrong_relation"
        yield _relation(reference, relation, found, grade, None if grade >= PASS_GRADE else cause)


def invented_facts(
    reference: Scene, generated: Scene, partner: Mapping[int, int], grader: Grader
) -> Iterator[MatchFact]:
    """The generated facts that bear out no reference fact, or only ones that others already bear out."""
    owner = {column: row for row, column in partner.items()}
    for position, item in enumerate(generated.objects):
        wanted = reference.objects[owner[position]].attributes if position in owner else ()
        if position not in owner:
            yield _object(item)
        grades = [[grader.attribute(gold, (attribute,)) for gold in wanted] for attribute in item.attributes]
        yield from (_attribute(item, item.attributes[index]) for index in _unneeded(grades))
    for relations in generated.relations_by_pair.values():
        source, target = relations[0][:2]
        links = reference.links.get((owner.get(source, -1), owner.get(target, -1)), ())
        oriented = grader.lexicon.predicates.oriented
        table = [grader.links(links, (r.link if r.source == source else oriented(r.concept, True),)) for r in relations]
        yield from (_relation(generated, relations[index]) for index in _unneeded(table))


def _unneeded(grades: Sequence[Sequence[int]]) -> list[int]:
    """Of generated facts (rows) graded against reference facts. Saying one thing five ways must not raise precision."""
    if len(grades) < 2:
        return [index for index, row in enumerate(grades) if max(row, default=0) < PASS_GRADE]
    borne_out = sum(max(column) >= PASS_GRADE for column in zip(*grades, strict=True))
    best = [max(row, default=0) for row in grades]
    ranked = sorted(range(len(grades)), key=lambda index: -best[index])
    return sorted(ranked[min(borne_out, sum(grade >= PASS_GRADE for grade in best)) :])


def _name(item: SceneObject) -> str:
    return f"{plain_name(item.node.label)} ({item.node.id})"


def _object(item: SceneObject, found: list[str] | None = None, grade: int = 0, cause: str | None = None) -> MatchFact:
    return MatchFact(
        "object", _name(item), [item.node.id], item.node.label, grade / TOP_GRADE, found or [], None, cause
    )


def _attribute(
    item: SceneObject, attribute: Attribute, found: list[str] | None = None, grade: int = 0, cause: str | None = None
) -> MatchFact:
    statement = f"{_name(item)} {f'{attribute.key}:' if attribute.key_concept else 'is'} {attribute.value}"
    return MatchFact(
        "attribute", statement, [item.node.id], attribute.value, grade / TOP_GRADE, found or [], attribute.key, cause
    )


def _relation(
    scene: Scene, relation: SceneRelation, found: list[str] | None = None, grade: int = 0, cause: str | None = None
) -> MatchFact:
    source, target = scene.objects[relation.source], scene.objects[relation.target]
    statement, nodes = f"{_name(source)} {relation.predicate} {_name(target)}", [source.node.id, target.node.id]
    return MatchFact("relation", statement, nodes, relation.predicate, grade / TOP_GRADE, found or [], None, cause)


# An alignment, written up as a match.


def report_match(
    graph_id: str, reference: Scene, generated: Scene, partner: Mapping[int, int], grader: Grader, **fields: Any
) -> Match:
    facts = list(reference_facts(reference, generated, partner, grader))
    extra = list(invented_facts(reference, generated, partner, grader))
    matched, missing = [fact for fact in facts if not fact.cause], [fact for fact in facts if fact.cause]
    wanted, kept, invented = (Counter(fact.kind for fact in side) for side in (facts, matched, extra))
    sizes = len(generated.objects), sum(len(item.attributes) for item in generated.objects), len(generated.relations)
    scores: dict[str, Tally] = {
        kind: Tally.of(wanted[kind], size, kept[kind], size - invented[kind])
        for kind, size in zip(KINDS, sizes, strict=True)
    }
    return Match(
        id=graph_id,
        nodes={reference.objects[row].node.id: generated.objects[partner[row]].node.id for row in sorted(partner)},
        matched=matched,
        missing=missing,
        extra=extra,
        scores=scores | {"overall": Tally.pooled(scores.values())},
        **fields,
    )


def with_counts(match: Match, reference: Graph, generated: Graph, lexicon: Lexicon) -> Match:
    """A stated number fails for too many as for too few."""
    facts = []
    for label, number in (reference.counts or {}).items():
        found, nodes = number_of(generated, label, lexicon), counted(reference, lexicon.labels.concept(label), lexicon)
        cause = None if found == number else "wrong_count"
        facts.append(
            MatchFact(
                "count", f"exactly {number} {label}", nodes, str(number), float(not cause), [str(found)], label, cause
            )
        )
    if not facts:
        return match
    right = [fact for fact in facts if not fact.cause]
    scores = {kind: match.scores[kind] for kind in KINDS} | {
        "count": Tally.of(len(facts), len(facts), len(right), len(right))
    }
    return match.model_copy(
        update={
            "format": Match.newest_format,
            "matched": match.matched + right,
            "missing": match.missing + [fact for fact in facts if fact.cause],
            "scores": scores | {"overall": Tally.pooled(scores.values())},
        }
    )
