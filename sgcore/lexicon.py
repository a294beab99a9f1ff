"""How close two labels, attribute values or predicates are, from 0 to 5. One scale serves g and u alike."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgcore.hashing import digest_json
from sgcore.tables import packaged_table
from sgcore.vocabulary import CLASSES, PREDICATES, plain_name
from sgcore.words import Phrase, words

NEAR_GRADE = 4
NEGATIONS = frozenset(("not", "no", "non", "never", "neither", "nor", "without"))
# A phrase with one of these is not a kind of its last word: "cup of tea" is no tea, nor "red and white" a white.
_JOINERS = NEGATIONS | {"and", "or", "of", "with", "on", "in"}


class Mention(NamedTuple):
    concept: Phrase
    start: int
    end: int


class Concepts:
    """Synonyms and kinds of one sort of phrase. A concept is the words of the phrase that stands for its synonyms."""

    def __init__(self, table: Mapping[str, Any], others: Iterable[str] = ()) -> None:
        self._standard = {words(phrase): words(group[0]) for group in table["synonyms"] for phrase in group}
        self._parent = {
            self._list(child): self._list(parent)
            for parent, children in table.get("narrower", {}).items()
            for child in children
        }
        for phrase in others:
            self._list(phrase)

    def _list(self, phrase: str) -> Phrase:
        return self._standard.setdefault(words(phrase), words(phrase))

    def concept(self, text: str) -> Phrase:
        return self._standard.get(words(text), words(text))

    def mentions(self, phrase: Phrase, also: Iterable[Phrase] = ()) -> list[Mention]:
        """The listed concepts (and `also`) in a running text, the longest at each place: "hot dog" hides "dog"."""
        extra = set(also)
        longest = max(map(len, [*self._standard, *extra]))
        found, start = [], 0
        while start < len(phrase):
            ends = range(min(len(phrase), start + longest), start, -1)
            end = next((end for end in ends if phrase[start:end] in self._standard or phrase[start:end] in extra), None)
            if end is not None:
                found.append(Mention(self._standard.get(phrase[start:end], phrase[start:end]), start, end))
            start = end or start + 1
        return found

    def lineage(self, concept: Phrase) -> list[Phrase]:
        """The concept, then ever more general ones. An unlisted "dark green" is a kind of its ending, "green"."""
        if concept in self._parent:
            return [concept, *self.lineage(self._parent[concept])]
        if concept in self._standard or len(concept) < 2:
            return [concept]
        line = [concept]
        for start in range(1, len(concept)):
            if concept[start - 1] in _JOINERS:
                break
            if ending := self._standard.get(concept[start:]):
                return line + self.lineage(ending)
            if _JOINERS.isdisjoint(concept[start:]):
                line.append(concept[start:])
        return line

    def grade(self, gold: Phrase, given: Phrase) -> int:
        if gold in self.lineage(given):
            return TOP_GRADE
        return NEAR_GRADE if given in self.lineage(gold) else 0

    def overlap(self, first: Phrase, second: Phrase) -> bool:
        return bool(self.grade(first, second) or self.grade(second, first))


class Labels(Concepts):
    def concept(self, text: str) -> Phrase:
        return super().concept(plain_name(text.strip().lower()))


class Values(Concepts):
    def __init__(self, table: Mapping[str, Any], no_evidence: Iterable[str]) -> None:
        groups = [table["colors"], *table["rivals"]]
        super().__init__(table, [phrase for group in groups for phrase in group])
        self._rival_group = {self.concept(phrase): index for index, group in enumerate(groups) for phrase in group}
        pairs = [group[::step] for group in groups if len(group) == 2 for step in (1, -1)]
        self._opposite = {self.concept(one): self.concept(other) for one, other in pairs}
        self._no_evidence = {words(phrase) for phrase in no_evidence}

    def is_evidence(self, text: str) -> bool:
        return words(text) not in self._no_evidence

    def opposite(self, concept: Phrase) -> Phrase | None:
        return self._opposite.get(concept)

    def is_color(self, concept: Phrase) -> bool:
        return self._rival_group.get(self.lineage(concept)[-1]) == 0

    def are_rivals(self, first: Phrase, second: Phrase) -> bool:
        """Whether the two answer one question: both colours, both numbers, both postures and so on."""
        if all(len(concept) == 1 and concept[0][0].isdecimal() for concept in (first, second)):
            return True
        groups = [self._rival_group.get(self.lineage(concept)[-1]) for concept in (first, second)]
        return groups[0] is not None and groups[0] == groups[1]

    def grade(self, gold: Phrase, given: Phrase) -> int:
        grade = super().grade(gold, given)
        if gold == given or not self.is_color(gold):
            return grade
        if grade:
            return NEAR_GRADE
        return PASS_GRADE if self.lineage(gold)[-1] == self.lineage(given)[-1] else 0


class Predicates(Concepts):
    def __init__(self, table: Mapping[str, Any]) -> None:
        super().__init__(table, [*PREDICATES, *table["inverses"].values()])
        self._forward = {self.concept(back): self.concept(forward) for forward, back in table["inverses"].items()}
        self._symmetric = {self.concept(phrase) for phrase in table["symmetric"]}

    def concept(self, text: str) -> Phrase:
        phrase = words(text)
        return super().concept(" ".join(phrase[1:]) if phrase[1:] and phrase[0] in ("is", "are") else text)

    def is_symmetric(self, concept: Phrase) -> bool:
        return concept in self._symmetric

    def oriented(self, concept: Phrase, backwards: bool = False) -> tuple[Phrase, bool]:
        """One spelling for each relation: "A behind B" becomes "in front of", backwards."""
        if concept in self._forward:
            return self._forward[concept], not backwards
        return concept, backwards and not self.is_symmetric(concept)

    def grade(self, gold: Phrase, given: Phrase, backwards: bool = False) -> int:
        """`backwards` says that `given` runs from the gold relation's object to its subject."""
        gold_line = [self.oriented(concept) for concept in self.lineage(gold)]
        given_line = [self.oriented(concept, backwards) for concept in self.lineage(given)]
        if gold_line[0] in given_line:
            return TOP_GRADE
        return PASS_GRADE if given_line[0] in gold_line[:2] else 0


class Lexicon:
    def __init__(self, table: Mapping[str, Any]) -> None:
        self.labels = Labels(table["labels"], map(plain_name, CLASSES))
        self.keys = Concepts(table["keys"])
        self.commentary_keys = {words(key) for key in table["keys"]["commentary"]}
        self.values = Values(table["values"], table["words"]["no_evidence"])
        self.predicates = Predicates(table["predicates"])
        self.digest = digest_json([table, packaged_table("sgcore", "vocabulary")])


@cache
def default_lexicon() -> Lexicon:
    return Lexicon(packaged_table("sgcore", "lexicon"))
