"""How well the generated side bears out a reference label, attribute or relation."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from sgcore.facts import PASS_GRADE
from sgcore.lexicon import Lexicon
from sgcore.lexicon.predicates import Link
from sgcore.words import Phrase
from sgeval.matching.scene import Attribute, Links

_REMEMBERED = 1 << 16


class Grader:
    """The lexicon's grades, remembered. `near_labels` are pairs of labels that an embedding found to mean the same."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.near_labels: Collection[tuple[Phrase, Phrase]] = ()
        self._listed_label = lru_cache(_REMEMBERED)(lexicon.labels.grade)
        self._value = lru_cache(_REMEMBERED)(lexicon.values.grade)
        self.link = lru_cache(_REMEMBERED)(lexicon.predicates.grade_links)
        self.links = lru_cache(_REMEMBERED)(self._links)

    def label(self, gold: Phrase, given: Phrase) -> int:
        return self._listed_label(gold, given) or (PASS_GRADE if (gold, given) in self.near_labels else 0)

    def attribute(self, wanted: Attribute, offered: Iterable[Attribute]) -> int:
        """An attribute without a key is compared with every key."""
        key = wanted.key_concept
        grades = [
            self._value(wanted.concept, o.concept)
            for o in offered
            if o.key_concept == key or not (key and o.key_concept)
        ]
        return max(grades, default=0)

    def answers_same_question(self, wanted: Attribute, other: Attribute) -> bool:
        if wanted.key_concept and other.key_concept:
            return wanted.key_concept == other.key_concept
        return bool(self._value(wanted.concept, other.concept)) or self.lexicon.values.are_rivals(
            wanted.concept, other.concept
        )

    def is_reversed(self, wanted: Link, offered: Links) -> bool:
        oriented = self.lexicon.predicates.oriented
        return any(self.link(wanted, oriented(concept, not backwards)) for concept, backwards in offered)

    def _links(self, wanted: Links, offered: Links) -> tuple[int, ...]:
        return tuple(max((self.link(link, other) for other in offered), default=0) for link in wanted)
