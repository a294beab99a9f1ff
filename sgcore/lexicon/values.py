"""Attribute values."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sgcore.facts import PASS_GRADE
from sgcore.lexicon.concepts import NEAR_GRADE, REMEMBERED, Concepts
from sgcore.words import Phrase, words

LIGHT_SHADES = frozenset(("light", "pale"))
DARK_SHADES = frozenset(("dark", "deep"))
_AND = re.compile(r"\s*(?:,\s*and\b|\band\b|[,&/])\s*", re.IGNORECASE)


class Values(Concepts):
    # A value may be a text that is read out, and "Main Street" is no kind of "Street".
    _any_ending = False

    def __init__(self, table: Mapping[str, Any]) -> None:
        groups = [table["colors"], *table["rivals"]]
        super().__init__(table, [phrase for group in groups for phrase in group])
        self._colors = {self.concept(color) for color in table["colors"]}
        self._groups = [{self.concept(phrase) for phrase in group} for group in groups]
        self._no_evidence = {words(phrase) for phrase in table["no_evidence"]}
        self.stated = lru_cache(REMEMBERED)(self._stated)

    def is_evidence(self, text: str) -> bool:
        return words(text) not in self._no_evidence

    def _stated(self, text: str) -> list[str]:
        """The values in a text: none in "unknown", and two in "red and white"."""
        parts = _AND.split(text)
        if len(parts) > 1 and all(self.is_color(self.concept(part)) for part in parts):
            return parts
        return [text] if self.is_evidence(text) else []

    def is_color(self, concept: Phrase) -> bool:
        return self.lineage(concept)[-1] in self._colors

    def opposite(self, concept: Phrase) -> Phrase | None:
        return next((min(group - {concept}) for group in self._groups if len(group) == 2 and concept in group), None)

    def group_of(self, concept: Phrase) -> list[Phrase]:
        """The values that answer the same question, if any are listed."""
        return sorted(next((group for group in self._groups if self.lineage(concept)[-1] in group), ()))

    def are_rivals(self, first: Phrase, second: Phrase) -> bool:
        """Whether the two answer one question: both colours, both numbers, both postures and so on."""
        if all(len(concept) == 1 and concept[0][0].isdecimal() for concept in (first, second)):
            return True
        roots = {self.lineage(first)[-1], self.lineage(second)[-1]}
        return any(roots <= group for group in self._groups)

    def grade(self, gold: Phrase, given: Phrase) -> int:
        grade = super().grade(gold, given)
        if gold == given or not self.is_color(gold):
            return grade
        if grade:
            return NEAR_GRADE
        clash = all({gold[0], given[0]} & shades for shades in (LIGHT_SHADES, DARK_SHADES))
        return PASS_GRADE if self.lineage(gold)[-1] == self.lineage(given)[-1] and not clash else 0
