"""Synonyms and kinds. A concept is the words of the phrase that stands for its synonyms."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES, plain_name
from sgcore.lexicon.words import NEGATIONS, Phrase, words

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


# Predicates, which have a direction.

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


# Attribute values.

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
