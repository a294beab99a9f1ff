"""Verifying candidate relations with a VLM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import log
from statistics import fmean

from scipy import ndimage
from scipy.special import expit, logit

from sgcore.lexicon import default_lexicon
from sgcore.lexicon.vocabulary import STUFF, plain_name
from sgcore.protocols import Choice, Relation
from sgeval.extractors.questions import Crop, QuestionBatch, Verifier
from sgeval.extractors.settings import Settings
from sgeval.extractors.views import OBJECT_COLOR, SUBJECT_COLOR

# Verifying candidate relations with a VLM.
#
# A small VLM says yes to most statements about objects that it can see, so one yes proves little. A candidate is
# measured against what the VLM says, of the same view, about rival predicates, the reversed pair and a false control.

EXCLUSIVE = frozenset(("carrying", "holding", "wearing", "eating", "drinking", "riding", "driving"))

# Candidates come from neighbouring masks, so a yes to this is the VLM's habit of agreeing.
_CONTROL = "far away from"
_SURE = 0.99


class PairCheck:
    """The candidates of one pair of segments, in either direction. At most one survives."""

    def __init__(self, questions: QuestionBatch, candidates: Sequence[Relation], settings: Settings) -> None:
        self._questions, self._settings = questions, settings
        self._verifier = verifier = Verifier(settings.yes_weight, settings.caption_weight)
        self._candidates = candidates
        self._predicates = default_lexicon().predicates
        self.ends = ends = sorted((candidates[0].source, candidates[0].target))
        self._names = self._name(*ends)
        # A thing's relations to stuff are asked on the view that its attributes already need.
        things = tuple(end for end in ends if questions.segments[end].label not in STUFF)
        self._crop = Crop("context", things) if things else Crop("whole")
        self._choices = [
            choice
            for candidate in candidates
            for choice in (
                *verifier.choices(self._statement(candidate)),
                *map(self._question, self._contrasts(candidate)),
            )
        ]
        questions.ask(self._crop, self._choices)

    @property
    def is_undecided(self) -> bool:
        return self._questions.is_undecided(self._crop, self._choices)

    def winner(self, threshold: float) -> Relation | None:
        ranked = [candidate for candidate in self._candidates if self._stands(candidate)]
        for candidate in sorted(ranked, key=lambda rival: -(log(rival.score) + self._belief(rival))):
            contrast = self._yes(candidate) - fmean(map(self._yes, self._contrasts(candidate)))
            # The distance from the bar caps the confidence, so that a relation fades before it goes.
            margin = self._yes(candidate) - self._settings.least_yes
            confidence = float(expit(min(logit(min(candidate.score, _SURE)) + contrast, margin)))
            if confidence >= threshold:
                return replace(candidate, score=confidence)
        return None

    def _stands(self, candidate: Relation) -> bool:
        yes = self._yes(candidate)
        is_reversed = self._yes(_reverse(candidate)) > yes + self._settings.reversal_tolerance
        return candidate.score > 0 and yes > self._settings.least_yes and not is_reversed

    def _contrasts(self, candidate: Relation) -> Iterator[Relation]:
        """Statements that should be false if the candidate is true: "on" is no rival of "standing on"."""
        concept = self._predicates.concept(candidate.predicate)
        yield replace(candidate, predicate=_CONTROL)
        if not self._predicates.is_symmetric(concept):
            yield _reverse(candidate)
        for rival in self._candidates:
            if not self._predicates.overlap(concept, self._predicates.concept(rival.predicate)):
                yield rival

    def _yes(self, relation: Relation) -> float:
        return self._questions.log_odds(self._crop, self._question(relation))

    def _belief(self, relation: Relation) -> float:
        return self._verifier.belief(self._statement(relation), partial(self._questions.log_odds, self._crop))

    def _question(self, relation: Relation) -> Choice:
        return self._verifier.question(self._statement(relation))

    def _statement(self, relation: Relation) -> str:
        source, target = relation.source, relation.target
        if relation.predicate == _CONTROL or self._predicates.is_symmetric(
            self._predicates.concept(relation.predicate)
        ):
            source, target = sorted((source, target))
        return f"{self._names[source]} {relation.predicate} {self._names[target]}"

    def _name(self, first: int, second: int) -> dict[int, str]:
        one, other = self._questions.segments[first], self._questions.segments[second]
        if one.label != other.label:
            return {first: plain_name(one.label), second: plain_name(other.label)}
        (y1, x1), (y2, x2) = ndimage.center_of_mass(one.mask), ndimage.center_of_mass(other.mask)
        places, lead = (("left", "right"), x1 - x2) if abs(x1 - x2) >= abs(y1 - y2) else (("upper", "lower"), y1 - y2)
        order = (first, second) if lead <= 0 else (second, first)
        return {end: f"{place} {plain_name(one.label)}" for end, place in zip(order, places, strict=True)}


def _reverse(relation: Relation) -> Relation:
    return replace(relation, source=relation.target, target=relation.source)


def plan_checks(questions: QuestionBatch, candidates: Sequence[Relation], settings: Settings) -> list[PairCheck]:
    pairs: dict[frozenset[int], list[Relation]] = {}
    for candidate in candidates:
        pairs.setdefault(frozenset((candidate.source, candidate.target)), []).append(candidate)
    return [PairCheck(questions, rivals, settings) for rivals in pairs.values()]


def apply_exclusivity(relations: Sequence[Relation]) -> list[Relation]:
    """Of all the exclusive predicates that point at one segment, only the most confident survives."""
    claims = sorted((relation for relation in relations if relation.predicate in EXCLUSIVE), key=lambda r: r.score)
    best = {claim.target: claim for claim in claims}
    return [
        relation for relation in relations if relation.predicate not in EXCLUSIVE or best[relation.target] is relation
    ]


# XTC-Bench's verification, for a large VLM: one plain question about a pair that is marked with boxes.


class MarkedCheck:
    """One candidate. If the VLM says yes, it keeps the score that the relation model gave it."""

    def __init__(self, questions: QuestionBatch, candidate: Relation) -> None:
        self._questions = questions
        self._candidate = candidate
        self.ends = ends = candidate.source, candidate.target
        subject, target = (plain_name(questions.segments[end].label) for end in ends)
        self._crop = Crop("marked", ends)
        self._question = Choice(
            f"A {SUBJECT_COLOR} box marks the {subject}, and a {OBJECT_COLOR} box marks the {target}. "
            f"Is the {subject} in the {SUBJECT_COLOR} box {candidate.predicate} the {target} in the {OBJECT_COLOR} box?"
        )
        questions.ask(self._crop, [self._question])

    @property
    def is_undecided(self) -> bool:
        return self._questions.is_undecided(self._crop, [self._question])

    def winner(self, threshold: float) -> Relation | None:
        return self._candidate if expit(self._questions.log_odds(self._crop, self._question)) > threshold else None


def plan_marked_checks(questions: QuestionBatch, candidates: Sequence[Relation]) -> list[MarkedCheck]:
    return [MarkedCheck(questions, candidate) for candidate in candidates]
