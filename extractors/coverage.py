"""Which facts the extractor could ever confirm. The rest must not be blamed on the model under test."""

from collections.abc import Sequence

from sgcore.facts import TOP_GRADE
from sgcore.graph import NO_KEY
from sgcore.lexicon import Lexicon
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES
from sgeval.extractors.attributes import COLOR_KEY, question_about, questions_for

# Not one of the predicates, but read from the boxes.
LEFT_OF = "left of"


class ExtractorCoverage:
    """Each method gives the reason why a fact is not covered, or None."""

    def __init__(self, lexicon: Lexicon, vocabulary: Sequence[str] = ()) -> None:
        self._lexicon, self._vocabulary = lexicon, vocabulary
        self._classes: dict[str, list[str]] = {}

    def label(self, label: str) -> str | None:
        return None if self._classes_for(label) else f"the extractor has no class for {label!r}"

    def is_finer(self, label: str) -> bool:
        """Whether the extractor can confirm only a more general class: a person, for a woman."""
        labels = self._lexicon.labels
        grades = [labels.grade(labels.concept(label), labels.concept(name)) for name in self._classes_for(label)]
        return bool(grades) and max(grades) < TOP_GRADE

    def attribute(self, label: str, key: str, values: Sequence[str]) -> str | None:
        keys, known = self._lexicon.keys, self._lexicon.values
        asked = [
            question
            for name in self._classes_for(label)
            for question in (questions_for(name) if name in CLASSES else [question_about(COLOR_KEY, name)])
            if (question.values if key == NO_KEY else keys.concept(question.key) == keys.concept(key))
        ]
        if not asked:
            return f"the extractor does not read {key!r} of {label!r}"
        if any(not question.values for question in asked) or any(
            known.grade(known.concept(value), known.concept(option))
            for value in values
            for question in asked
            for option in question.values
        ):
            return None
        return f"the extractor has no value of {key!r} for {values[0]!r}"

    def relating(self, label: str) -> str | None:
        """Further names have boxes, but not the masks from which relations are read."""
        is_class = any(name in CLASSES for name in self._classes_for(label))
        return None if is_class else f"the extractor reads no relations of {label!r}"

    def relation(self, predicates: Sequence[str]) -> str | None:
        known = self._lexicon.predicates
        if any(
            known.grade(known.concept(predicate), known.concept(ours), backwards)
            for predicate in predicates
            for ours in (*PREDICATES, LEFT_OF)
            for backwards in (False, True)
        ):
            return None
        return f"the extractor has no predicate for {predicates[0]!r}"

    def _classes_for(self, label: str) -> list[str]:
        if label not in self._classes:
            labels = self._lexicon.labels
            self._classes[label] = [
                name
                for name in (*CLASSES, *self._vocabulary)
                if labels.grade(labels.concept(label), labels.concept(name))
            ]
        return self._classes[label]
