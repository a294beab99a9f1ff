"""Synonyms and kinds. A concept is the words of the phrase that stands for its synonyms."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sgcore.facts import TOP_GRADE
from sgcore.vocabulary import CLASSES, plain_name
from sgcore.words import NEGATIONS, Phrase, words

NEAR_GRADE = 4
# A phrase with one of these is not a kind of its last word: "cup of tea" is no tea, nor "red and white" a white.
_JOINERS = NEGATIONS | {"and", "or", "of", "with", "on", "in"}
REMEMBERED = 1 << 16


class Mention(NamedTuple):
    concept: Phrase
    start: int
    end: int


class Concepts:
    # Whether an ending that is not listed still makes a kind: a "tennis shoe" is a "shoe".
    _any_ending = True

    def __init__(self, table: Mapping[str, Any], others: Iterable[str] = ()) -> None:
        self._standard: dict[Phrase, Phrase] = {}
        for group in table["synonyms"]:
            self._join([self._spelled(phrase) for phrase in group])
        for phrase in (*others, *table.get("distinct", ())):
            self._list(phrase)
        self._stops = _JOINERS | {word for text in table.get("imitations", ()) for word in words(text)}
        self._only_alone = {words(text) for text in table.get("only_alone", ())}
        self._parent: dict[Phrase, Phrase] = {}
        kinds = [
            (self._list(p), self._list(child)) for p, found in table.get("narrower", {}).items() for child in found
        ]
        for parent, child in kinds:
            self._adopt(parent, child)
        for parent, child in kinds:
            if parent not in self._lineage(child):
                one, other = " ".join(parent), " ".join(self._parent[child])
                raise ValueError(f"{' '.join(child)!r} is already a kind of {one!r}. Make {other!r} a kind of that too")
        self._longest = max(map(len, self._standard))
        self.concept = lru_cache(REMEMBERED)(self._concept)
        self.lineage = lru_cache(REMEMBERED)(self._lineage)

    def _join(self, phrases: list[Phrase]) -> None:
        """A group that shares a phrase with earlier ones is merged with them."""
        earlier = [self._standard[phrase] for phrase in phrases if phrase in self._standard]
        members = [phrase for phrase, standard in self._standard.items() if standard in earlier] if earlier else []
        self._standard.update(dict.fromkeys([*members, *phrases], (earlier or phrases)[0]))

    def _list(self, text: str) -> Phrase:
        return self._standard.setdefault(self._spelled(text), self._spelled(text))

    def _adopt(self, parent: Phrase, child: Phrase) -> None:
        if child == parent:  # a user has made the two synonyms
            return
        if child in self._lineage(parent):
            raise ValueError(
                f"{' '.join(child)!r} and {' '.join(parent)!r} are each a kind of the other. Drop one entry"
            )
        self._parent[child] = parent

    def _spelled(self, text: str) -> Phrase:
        return words(text)

    def _concept(self, text: str) -> Phrase:
        phrase = self._spelled(text)
        return self._standard.get(phrase, phrase)

    def is_listed(self, phrase: Phrase) -> bool:
        return phrase in self._standard

    def mentions(self, phrase: Phrase, also: Iterable[Phrase] = ()) -> list[Mention]:
        """The listed concepts (and `also`) in a running text.

        The longest wins, so "hot dog" hides "dog"; and of two that overlap, the later, so "standing in" gives way
        to "in front of".
        """
        extra = set(also)
        longest = max([self._longest, *map(len, extra)])
        found: list[Mention] = []
        for start in range(len(phrase)):
            for end in range(min(len(phrase), start + longest), max(start, found[-1].end if found else 0), -1):
                if (part := phrase[start:end]) in self._standard or part in extra:
                    if found and found[-1].end > start:
                        found.pop()
                    found.append(Mention(self._standard.get(part, part), start, end))
                    break
        return found

    def _lineage(self, concept: Phrase) -> tuple[Phrase, ...]:
        """The concept, then ever more general ones. An unlisted "dark green" is a kind of its ending, "green"."""
        if concept in self._parent:
            return (concept, *self._lineage(self._parent[concept]))
        line = [concept]
        for start in range(1, 0 if concept in self._standard else len(concept)):
            if concept[start - 1] in self._stops or concept[start:] in self._only_alone:
                break
            if ending := self._standard.get(concept[start:]):
                return (*line, *self._lineage(ending))
            if self._any_ending and _JOINERS.isdisjoint(concept[start:]):
                line.append(concept[start:])
        return tuple(line)

    def grade(self, gold: Phrase, given: Phrase) -> int:
        if gold in self.lineage(given):
            return TOP_GRADE
        return NEAR_GRADE if given in self.lineage(gold) else 0

    def overlap(self, first: Phrase, second: Phrase) -> bool:
        return bool(self.grade(first, second) or self.grade(second, first))


class Labels(Concepts):
    def __init__(self, table: Mapping[str, Any]) -> None:
        self._plain = {words(label): words(plain_name(label)) for label in CLASSES}
        super().__init__(table, CLASSES)
        self._members = {
            self.concept(category): set(map(self.concept, members)) for category, members in table["categories"].items()
        }

    def grade(self, gold: Phrase, given: Phrase) -> int:
        """A dog is an animal, but "an animal" is too little for a dog."""
        is_member = gold in self._members and not self._members[gold].isdisjoint(self.lineage(given))
        return TOP_GRADE if is_member else super().grade(gold, given)

    def _spelled(self, text: str) -> Phrase:
        return self._plain.get(words(text), words(text))
