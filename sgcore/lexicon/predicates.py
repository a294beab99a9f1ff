"""Predicates, which have a direction."""

import re
from collections.abc import Mapping
from typing import Any

from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgcore.lexicon.concepts import NEAR_GRADE, Concepts
from sgcore.vocabulary import PREDICATES
from sgcore.words import Phrase, words

# A predicate on a pair of objects, and whether it runs from the pair's second object to its first.
Link = tuple[Phrase, bool]

_ENDING = re.compile(r"(?<=[aeiouy])(\w*?)(?:ing|(?<!e)ed)$")


def _stemmed(phrase: Phrase) -> Phrase:
    """One spelling for "ride", "rides" and "riding", which data sets use alike. It need not be a word."""
    stem = re.sub(r"(?<=\w\w)(\w)\1$", r"\1", _ENDING.sub(r"\1", phrase[0]).removesuffix("e") or phrase[0])
    return (re.sub("i$", "y", stem), *phrase[1:])


class Predicates(Concepts):
    _any_ending = False

    def __init__(self, table: Mapping[str, Any]) -> None:
        inverses, implies, loose = table["inverses"], table["implies"], table["loosely"]
        self._placing = {_stemmed(words(verb)) for verb in table["placing"]}
        self._verbs: dict[str, str] = table["participles"]
        named = [*inverses, *inverses.values(), *table["symmetric"], *implies, *loose, *loose.values()]
        super().__init__(table, [*PREDICATES, *named, *(phrase for found in implies.values() for phrase in found)])
        self._by_stem = {_stemmed(phrase): concept for phrase, concept in reversed(self._standard.items())}
        self._forward = {self.concept(back): self.concept(forward) for forward, back in inverses.items()}
        self._symmetric = {self.concept(phrase) for phrase in table["symmetric"]}
        self._implied = {self.concept(phrase): list(map(self.concept, found)) for phrase, found in implies.items()}
        self._loosely = {self.concept(phrase): self.concept(meant) for phrase, meant in loose.items()}

    def _concept(self, text: str) -> Phrase:
        phrase = words(text)
        if phrase[1:] and phrase[0] in ("is", "are"):
            phrase = phrase[1:]
        if not phrase or phrase in self._standard or self._is_passive(phrase):
            return self._standard.get(phrase, phrase)
        # Synonyms hold after a verb too: "sit on top of" is "sit on".
        plain = _stemmed((phrase[0], *self._standard.get(phrase[1:], phrase[1:])))
        return self._by_stem.get(_stemmed(phrase)) or self._by_stem.get(plain, plain)

    def _is_passive(self, phrase: Phrase) -> bool:
        """ "Hit by" is; "sitting by" is not."""
        if len(phrase) < 2 or phrase[-1] != "by" or phrase in self._standard:
            return False
        return not phrase[-2].endswith("ing") and _stemmed(phrase[-2:-1]) not in self._placing

    def _lineage(self, concept: Phrase) -> tuple[Phrase, ...]:
        return (concept,) if self._is_passive(concept) else super()._lineage(concept)

    def is_symmetric(self, concept: Phrase) -> bool:
        return concept in self._symmetric

    def inverse(self, concept: Phrase) -> Phrase | None:
        """The same relation, told from its other end, if there is a word for that."""
        if self.is_symmetric(concept):
            return concept
        return self._forward.get(concept) or next((back for back, f in self._forward.items() if f == concept), None)

    def oriented(self, concept: Phrase, backwards: bool = False) -> Link:
        """One spelling for each relation: "A behind B" becomes "in front of", backwards."""
        if self._is_passive(concept):
            concept, backwards = (
                self.concept(" ".join(self._verbs.get(word, word) for word in concept[:-1])),
                not backwards,
            )
        if concept in self._forward:
            concept, backwards = self._forward[concept], not backwards
        return concept, backwards and not self.is_symmetric(concept)

    def grade(self, gold: Phrase, given: Phrase, backwards: bool = False) -> int:
        """`backwards` says that `given` runs from the gold relation's object to its subject."""
        return self.grade_links(self.oriented(gold), self.oriented(given, backwards))

    def grade_links(self, gold: Link, given: Link) -> int:
        kinds = [self.oriented(kind, given[1]) for kind in self.lineage(given[0])]
        implied = [self.oriented(other, way) for kind, way in kinds for other in self._implied.get(kind, ())]
        if gold in kinds or gold in implied:
            return TOP_GRADE
        if gold[1] == given[1] and self._loosely.get(gold[0], gold[0]) == self._loosely.get(given[0], given[0]):
            return NEAR_GRADE
        general = [self.oriented(kind, gold[1]) for kind in self.lineage(gold[0])[1:]]
        if gold[0] == given[0] and set(general) & set(kinds):  # "standing next to", told from the other end
            return PASS_GRADE
        # Of an unlisted "hovering over" we know only that it is "over", so whatever implies that is as near as any.
        return PASS_GRADE if given in general or (not self.is_listed(gold[0]) and set(general) & set(implied)) else 0
