"""Nouns and clauses for prompts and questions."""

from collections.abc import Sequence
from typing import Any

import inflection

from sgcore.tables import packaged_table
from sgcore.vocabulary import plain_name
from sgcore.wording import plural
from sgcore.words import words
from sgeval.benchmarks.scenegraph.statements import Statement
from sgeval.matching.scene import SceneObject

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
