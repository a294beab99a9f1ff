"""One fact in words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sgcore.english import (
    Predicate,
    indefinite,
    is_plural,
    listed,
    ordinal,
    read_predicate,
    unit_of,
    with_a,
)
from sgcore.facts import TOP_GRADE
from sgcore.io.text_files import packaged_table
from sgcore.lexicon.words import Phrase, words
from sgeval.benchmarks.scenegraph.statements import Statement, noun
from sgeval.benchmarks.scenegraph.things import Things
from sgeval.matching.scene import Scene

_TABLE = packaged_table("sgeval.benchmarks", "phrasing")
_TEMPLATES = {words(key): entry for key, entry in _TABLE["keys"].items()}
# Beside a verb on the same pair, these add nothing.
VAGUE = frozenset(("on", "in", "with", "at", "near", "by", "have", "next to", "beside"))


def template_of(statement: Statement) -> dict[str, Any]:
    template = dict(_TEMPLATES.get(statement.key_concept, _TABLE["other_key"]))
    return {**template, **template.get("when", {}).get(listed(statement.values), {})}


def spoken_key(statement: Statement) -> str:
    return (statement.key or "").replace("_", " ")


def is_absent(statement: Statement) -> bool:
    return not statement.is_loose and [value.lower() for value in statement.values] in (["none"], ["no"], ["nothing"])


def filled(template: str, statement: Statement, is_many: bool) -> str:
    value = listed(statement.values)
    a_value = listed([indefinite(each) for each in statement.values])
    fields = {"value": value, "a_value": a_value, "a_value_top": with_a(f"{value} top"), "key": spoken_key(statement)}
    return template.format(**fields, it="them" if is_many else "it")


def lacked(statement: Statement) -> str:
    key = spoken_key(statement).removesuffix(" type").removesuffix(" visible").removesuffix(" count")
    return f"no {key.replace('headwear eyewear', 'headwear or eyewear')}"


def is_quantity(statement: Statement) -> bool:
    """As in "a pair of"."""
    return statement.is_loose and statement.values[0].lower().endswith(" of")


def attribute_clause(statement: Statement, is_many: bool) -> str:
    if is_absent(statement):
        clause = f"has {lacked(statement)}"
    else:
        clause = filled("is {value}" if statement.is_loose else template_of(statement)["says"], statement, is_many)
    verb, _, rest = clause.partition(" ")
    return f"{'are' if verb == 'is' else 'have'} {rest.replace('its ', 'their ')}" if is_many else clause


def predicates_of(statement: Statement, things: Things) -> list[tuple[Predicate, Phrase]]:
    """Without those that another implies. The one that says most comes first."""
    known = things.lexicon.predicates
    read = [
        (read_predicate(value), concept) for value, concept in zip(statement.values, statement.concepts, strict=True)
    ]
    read.sort(
        key=lambda pair: (things.is_side(pair[1]), pair[0].text in VAGUE, not pair[0].has_verb, pair[0].text != "on")
    )
    kept: list[tuple[Predicate, Phrase]] = []
    for predicate, concept in read:
        is_vague = predicate.text in VAGUE and any(
            other.has_verb or other.text in VAGUE or concept == ("beside",) for other, _ in kept
        )
        if not is_vague and not any(known.grade(concept, other) == TOP_GRADE for _, other in kept):
            kept = [pair for pair in kept if known.grade(pair[1], concept) < TOP_GRADE] + [(predicate, concept)]
    return kept


def numbered(name: str, number: int, before: str = "") -> str:
    """Without its article: "second pair of black skis"."""
    unit = unit_of(name)
    return " ".join(filter(None, (ordinal(number), unit and f"{unit} of", before, name)))


class Sentences:
    """Each fact alone, as tables of facts show it."""

    def __init__(self, scene: Scene, statements: Sequence[Statement], things: Things) -> None:
        self._scene, self._things = scene, things
        self._nouns = {s.subject: noun(scene.objects[s.subject]) for s in statements if s.kind == "object"}
        counts, seen = Counter(self._nouns.values()), Counter[str]()
        self._names = {}
        for position, name in self._nouns.items():
            seen[name] += 1
            self._names[position] = numbered(name, seen[name]) if counts[name] > 1 else name

    def nodes(self, statement: Statement) -> list[str]:
        return [self._scene.objects[position].node.id for position in statement.about]

    def of(self, statement: Statement) -> str:
        own, name = self._nouns[statement.subject], self._names[statement.subject]
        is_many = name == own and is_plural(own)
        if statement.kind == "object":
            return f"There {'are' if is_many else 'is'} {indefinite(own) if name == own else with_a(name)}."
        if is_quantity(statement):
            return f"There is {with_a(statement.values[0])} {own}."
        if statement.target is None:
            return f"The {name} {attribute_clause(statement, is_many)}."
        target = f"the {self._names[statement.target]}"
        if statement.target == statement.subject:
            target = "each other" if is_plural(own) else "itself"
        verbs = [predicate.said_of(is_many) for predicate, _ in predicates_of(statement, self._things)]
        return f"The {name} {listed(verbs)} {target}."
