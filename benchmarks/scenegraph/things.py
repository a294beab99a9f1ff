"""What sort of thing a name or a value is, by `things.toml` and the lexicon."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sgcore.io.text_files import packaged_table
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import Phrase

_TABLE = packaged_table("sgeval.benchmarks", "things")
_WORN = ("headwear", "eyewear", "tops", "legwear", "footwear", "accessories")
_SIDES = ("left of", "right of")


@dataclass(frozen=True)
class Group:
    name: str
    names: list[str] = field(default_factory=list)
    usual: list[str] = field(default_factory=list)
    kind: str | None = None
    worn: str | None = None


@dataclass(frozen=True)
class ValueSet:
    """`own` is the member of `among` that the value is, or is a sort of."""

    own: str
    among: list[str]
    also: list[str]
    asks: str | None


class Things:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self._labels = lexicon, lexicon.labels
        groups = [Group(name, **entry) for name, entry in _TABLE["groups"].items()]
        self._groups = {self._labels.concept(name): group for group in groups for name in (*group.usual, *group.names)}
        self._words = {sort: set(map(self._labels.concept, names)) for sort, names in _TABLE["words"].items()}
        self._actions = {lexicon.predicates.concept(verb): entry for verb, entry in _TABLE["actions"].items()}
        self._sides = set(map(lexicon.predicates.concept, _SIDES))
        self.is_being, self.alike = cache(self._is_being), cache(self._alike)

    def group(self, concept: Phrase) -> Group | None:
        return next((self._groups[kind] for kind in self._labels.lineage(concept) if kind in self._groups), None)

    def setting(self, concepts: Iterable[Phrase]) -> Group:
        """Things that would not be out of place among these."""
        groups = [group.name for concept in concepts if (group := self.group(concept))]
        name = max(_TABLE["settings"], key=lambda name: sum(group in _TABLE["settings"][name] for group in groups))
        return Group(name, **_TABLE["groups"][name])

    def is_a(self, concept: Phrase, *sorts: str) -> bool:
        """`sorts` name lists under [words]."""
        return any(not self._words[sort].isdisjoint(self._labels.lineage(concept)) for sort in sorts)

    def _is_being(self, concept: Phrase) -> bool:
        group = self.group(concept)
        return self.is_a(concept, "beings") or bool(group and group.kind == "animal")

    def is_person(self, concept: Phrase) -> bool:
        return ("person",) in self._labels.lineage(concept)

    def is_worn(self, concept: Phrase) -> bool:
        group = self.group(concept)
        return bool(group and group.name in _WORN)

    def is_part(self, concept: Phrase) -> bool:
        return self.is_a(concept, "parts", "paired") and not self.is_worn(concept) and not self.group(concept)

    def is_scenery(self, concept: Phrase) -> bool:
        return self.is_a(concept, "surroundings", "places")

    def _alike(self, first: Phrase, second: Phrase) -> bool:
        """Whether one's name could mean the other: a surfer may be a man, but a woman is none."""
        if self.is_person(first) and self.is_person(second):
            return not any(
                self.is_a(a, "male") and self.is_a(b, "female") for a, b in ((first, second), (second, first))
            )
        return self._labels.overlap(first, second)

    def their(self, concept: Phrase, is_many: bool) -> str:
        if is_many or not self.is_being(concept):
            return "their" if is_many else "its"
        if not self.is_person(concept):
            return "its"
        return "his" if self.is_a(concept, "male") else "her" if self.is_a(concept, "female") else "their"

    def them(self, concept: Phrase, is_many: bool) -> str:
        return {"his": "him", "her": "her", "its": "it", "their": "them"}[self.their(concept, is_many)]

    def value_set(self, concept: Phrase, sets: Iterable[Mapping[str, Any]] = _TABLE["values"]) -> ValueSet | None:
        values = self.lexicon.values
        for entry in sets:
            for own in entry["among"]:
                also = entry.get("also", {}).get(own, [])
                if not set(map(values.concept, (own, *also))).isdisjoint(values.lineage(concept)):
                    return ValueSet(own, entry["among"], also, entry.get("asks"))
        return None

    def is_side(self, predicate: Phrase) -> bool:
        return not self._sides.isdisjoint(self.lexicon.predicates.lineage(predicate))

    def action(self, predicate: Phrase) -> dict[str, list[str]]:
        return dict(self._actions.get(predicate, _TABLE["actions"]["other"]))


@cache
def things_of(lexicon: Lexicon) -> Things:
    return Things(lexicon)
