"""What is known of an object from its name alone."""

from collections.abc import Iterable

from sgcore.facts import TOP_GRADE
from sgcore.lexicon import Lexicon
from sgcore.tables import packaged_table
from sgcore.vocabulary import CLASSES, STUFF, SUPERCATEGORIES, THINGS
from sgcore.words import words

_TABLE = packaged_table("sgeval.extractors", "guided")["objects"]
_SENSES = {words(name): classes for name, classes in _TABLE["senses"].items()}
PEOPLE: tuple[str, ...] = tuple(_TABLE["people"])


def has_other_senses(name: str) -> bool:
    return words(name) in _SENSES


class Names:
    def __init__(self, lexicon: Lexicon) -> None:
        self._labels = lexicon.labels

    def grade(self, wanted: str, given: str) -> int:
        return self._labels.grade(self._labels.concept(wanted), self._labels.concept(given))

    def depth(self, name: str) -> int:
        """The narrower the name, the greater."""
        return len(self._labels.lineage(self._labels.concept(name)))

    def classes(self, name: str) -> set[str]:
        """The detector's classes whose every object goes by this name."""
        return {label for label in CLASSES if self.grade(name, label) == TOP_GRADE} | {*_SENSES.get(words(name), ())}

    def is_sort_of_person(self, name: str) -> bool:
        """Man, girl or child, but not person."""
        return self.grade(name, "person") < TOP_GRADE and any(self.grade(name, one) == TOP_GRADE for one in PEOPLE)

    def are_related(self, first: str, second: str) -> bool:
        """Whether one name is the other, or a kind of it."""
        return bool(self.grade(first, second) or self.grade(second, first))

    def are_kin(self, first: str, second: str) -> bool:
        """Whether one object may go by both names, as a man who is a surfer does."""
        roots = {self._labels.lineage(self._labels.concept(name))[-1] for name in (first, second)}
        return len(roots) == 1 or self.are_related(first, second) or bool(self.classes(first) & self.classes(second))

    def may_be_one(self, first: str, second: str) -> bool:
        """Kin, or a general name and one that is listed nowhere, such as animal and tiger."""
        return self.are_kin(first, second) or any(
            (len(self.classes(general)) > 1 or self.classes(general) == {"person"}) and not self.is_known(other)
            for general, other in ((first, second), (second, first))
        )

    def share_group(self, first: str, second: str) -> bool:
        return any(self.classes(first) & {*g} and self.classes(second) & {*g} for g in SUPERCATEGORIES.values())

    def looks_like(self, name: str, label: str) -> bool:
        """Whether the detector may have given `label` to what is truly a `name`. It has one for every animal."""
        if self.are_kin(name, label) or self.may_share_box(name):
            return False
        groups = [group for group in SUPERCATEGORIES.values() if label in group]
        return label in SUPERCATEGORIES["animal"] or any(self._is_any(name, group) for group in groups)

    def is_region(self, name: str) -> bool:
        return self._is_any(name, (*STUFF, *_TABLE["regions"], *_TABLE["grounds"])) and not self._is_any(name, THINGS)

    def is_ground(self, name: str) -> bool:
        return self._is_any(name, _TABLE["grounds"])

    def wordings(self, name: str) -> list[str]:
        """The name, and the lexicon's word for it: the models may take "street" for a town, but not "road"."""
        concept = self._labels.concept(name)
        return [name] if concept == words(name) else [name, " ".join(concept)]

    def is_worn(self, name: str) -> bool:
        return self._is_any(name, _TABLE["worn"])

    def is_part(self, name: str) -> bool:
        return self._is_any(name, _TABLE["parts"])

    def may_share_box(self, name: str) -> bool:
        return self.is_region(name) or self.is_worn(name) or self._is_any(name, _TABLE["holders"])

    def is_agent(self, name: str) -> bool | None:
        """Whether it can act. None for a name that is listed nowhere."""
        if self._is_any(name, ("person", *_TABLE["agents"])):
            return True
        return False if self.is_known(name) else None

    def is_known(self, name: str) -> bool:
        is_listed = self._labels.is_listed(self._labels.lineage(self._labels.concept(name))[-1])
        return is_listed or bool(self.classes(name)) or self.may_share_box(name) or self.is_part(name)

    def _is_any(self, name: str, kinds: Iterable[str]) -> bool:
        return any(self.grade(kind, name) == TOP_GRADE for kind in kinds)
