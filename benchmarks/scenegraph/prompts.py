"""The generation prompt: every fact of a scene, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import inflection

from sgcore.io.text_files import packaged_table
from sgcore.lexicon import Lexicon
from sgcore.lexicon.vocabulary import plain_name
from sgcore.lexicon.words import Phrase, words
from sgcore.protocols import Kind
from sgcore.wording import plural
from sgeval.matching.scene import Attribute, Scene, SceneObject

# The facts of one graph that a suite scores.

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


# Nouns and clauses for prompts and questions.

_TABLE = packaged_table("sgeval.benchmarks", "phrasing")
_TEMPLATES = {words(key): entry for key, entry in _TABLE["keys"].items()}
_NUMBERS: list[str] = packaged_table("sgcore", "lexicon")["words"]["units"]
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def noun(item: SceneObject) -> str:
    return plain_name(item.node.label.lower())


def listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def is_plural(name: str) -> bool:
    last = name.split()[-1]
    return last in _TABLE["always_plural"] or (last.endswith("s") and words(last)[-1] in (last[:-1], last[:-2]))


def indefinite(name: str) -> str:
    if is_plural(name) or name.split()[-1] in _TABLE["uncountable"]:
        return name
    return f"an {name}" if name[0] in "aeiou" else f"a {name}"


def counted(name: str, count: int) -> str:
    if count == 1:
        return indefinite(name)
    number = _NUMBERS[count] if count < len(_NUMBERS) else str(count)
    if name in _TABLE["uncountable"]:
        return f"{number} separate pieces of {name}"
    if is_plural(name):
        return f"{number} sets of {name}"
    return f"{number} {plural(name)}"


def ordinal(number: int) -> str:
    return _ORDINALS[number - 1] if number <= len(_ORDINALS) else inflection.ordinalize(number)


def agreeing(clause: str, name: str) -> str:
    """A clause written for a singular subject, made to agree with `name`."""
    verb, space, rest = clause.partition(" ")
    return {"is": "are", "has": "have"}.get(verb, verb) + space + rest if is_plural(name) else clause


def attribute_clause(statement: Statement) -> str:
    if statement.is_loose:
        return f"is {listed(statement.values)}"
    if [value.lower() for value in statement.values] in (["none"], ["no"], ["nothing"]):
        return f"has no {_spoken_key(statement).removesuffix(' type').removesuffix(' visible').removesuffix(' count')}"
    template = _template(statement)
    if special := template.get("when", {}).get(listed(statement.values)):
        return str(special)
    a_value = listed([indefinite(value) for value in statement.values])
    return str(template["says"].format(value=listed(statement.values), a_value=a_value, key=_spoken_key(statement)))


def attribute_question(statement: Statement, subject: str) -> str:
    return str(_template(statement)["asks"].format(subject=subject, key=_spoken_key(statement)))


def relation_verb(statement: Statement) -> str:
    """ "is on", "wears", or "is holding and looking at"."""
    parts: list[str] = []
    after_is = False
    for predicate, concept in zip(statement.values, statement.concepts, strict=True):
        spoken = predicate.lower().replace("_", " ").removeprefix("is ").removeprefix("are ").strip() or predicate
        if concept[0].endswith(("ing", "ed")) and not spoken.split()[0].endswith(("ing", "ed", "s")):
            spoken = " ".join(concept)  # a bare verb, as in "sit on"
        first = spoken.split()[0]
        takes_is = not (first.endswith("s") or first == "have") or first in _TABLE["prepositions_in_s"]
        parts.append(f"is {spoken}" if takes_is and not after_is else spoken)
        after_is = takes_is
    return listed(parts)


def _template(statement: Statement) -> dict[str, Any]:
    return dict(_TEMPLATES.get(statement.key_concept, _TABLE["other_key"]))


def _spoken_key(statement: Statement) -> str:
    return (statement.key or "").replace("_", " ")


class PromptBuilder:
    def __init__(self, scene: Scene) -> None:
        self._nouns = [noun(item) for item in scene.objects]
        self._counts = Counter(self._nouns)
        seen: Counter[str] = Counter()
        self._names = []
        for name in self._nouns:
            seen[name] += 1
            self._names.append(f"{ordinal(seen[name])} {name}" if self._counts[name] > 1 else name)

    def sentence(self, statement: Statement) -> str:
        """One fact alone."""
        noun, name = self._nouns[statement.subject], self._names[statement.subject]
        if statement.kind == "object":
            return f"There {agreeing('is', noun)} {indefinite(noun) if name == noun else f'a {name}'}."
        return f"The {name} {self._clause(statement)}."

    def prompt(self, statements: Sequence[Statement]) -> str:
        clauses: dict[int, list[str]] = defaultdict(list)
        for statement in statements:
            if statement.kind != "object":
                clauses[statement.subject].append(self._clause(statement))
        objects = listed([counted(noun, count) for noun, count in self._counts.items()])
        details = [f"The {self._names[subject]} {listed(clauses[subject])}." for subject in sorted(clauses)]
        return " ".join([f"An image of {objects}.", *details])

    def _clause(self, statement: Statement) -> str:
        if statement.target is None:
            clause = attribute_clause(statement)
        else:
            target = "itself" if statement.target == statement.subject else f"the {self._names[statement.target]}"
            clause = f"{relation_verb(statement)} {target}"
        return agreeing(clause, self._nouns[statement.subject])
