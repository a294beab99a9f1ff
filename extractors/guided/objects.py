"""Finding the objects of a plan: by the detector where it is sure, and else by the locator and the VLM together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, logit, softmax

from sgcore.facts import TOP_GRADE
from sgcore.graph import UNREADABLE, Check
from sgcore.lexicon.concepts import NEAR_GRADE
from sgcore.lexicon.vocabulary import plain_name
from sgcore.masks import box_overlap
from sgcore.protocols import Box, Choice, Floats
from sgeval.extractors.guided.asking import Asker, CropQuestion
from sgeval.extractors.guided.layouts import area, share_inside
from sgeval.extractors.guided.plan import PEOPLE, Names, Plan
from sgeval.extractors.questions import Crop
from sgeval.extractors.segmentation.things import Detection, Locator


class _Weights(NamedTuple):
    """For the log-odds that a box holds a name. `yes` is of the whole image, and a multiple of `yes_weight`."""

    locator: float
    yes: float
    bias: float


# The locator was trained on things, and doubts the grass that fills an image.
_OF_THINGS, _OF_REGIONS = _Weights(1, 1.2, 2.3), _Weights(0.5, 2.7, 1.2)
WEAKEST_DETECTION = 0.3
# A further instance must be within this of the locator's best, since the VLM's yes speaks for one alone.
_FURTHER_GAP = 1.0
_NESTED, _SAME_BOX = 0.7, 0.7
# Beyond the number wanted: how many the locator may add, and how many in all have their attributes and relations read.
_SPARE_LOCATED, _SPARE_EXAMINED = 2, 12
_ALL = Crop("whole")


@dataclass(frozen=True)
class Candidate:
    name: str
    box: Box
    log_odds: float
    by: str
    question: CropQuestion | None = None
    answer: str | None = None


@dataclass
class Found:
    """`names` are those of the plan for which its attributes and relations are read."""

    id: str
    label: str
    source: Candidate
    names: list[str] = field(default_factory=list)

    @property
    def box(self) -> Box:
        return self.source.box

    @property
    def score(self) -> float:
        return float(expit(self.source.log_odds))


class ObjectSearch:
    """The batch is asked after making one, and again after `ask_about_look_alikes`."""

    def __init__(self, asker: Asker, plan: Plan, detections: Sequence[Detection]) -> None:
        self._asker, self._plan, self._names = asker, plan, Names(plan.lexicon)
        self._detections = sorted(detections, key=lambda found: -found.score)
        least = 0 if asker.settings.segmenter else asker.settings.thing_threshold  # a segmenter has its own
        self._sure = [found for found in self._detections if found.score >= least]
        self._candidates = [candidate for name in plan.objects for candidate in self._detected(name)]
        self._presence = {
            name: [
                asker.ask(_ALL, Choice(f"Is there any {word} in the picture?")) for word in self._names.wordings(name)
            ]
            for name in plan.objects
            if len(self._of(name)) < (1 if name in plan.counted else self._wanted(name))
        }
        self._doubts: dict[int, CropQuestion] = {}
        self._best_rejected: dict[str, Candidate] = {}

    def locate(self, locator: Locator) -> None:
        if self._presence:
            words = [word for name in self._presence for word in self._names.wordings(name)]
            boxes, log_odds = locator.locate(self._asker.questions.image, [f"a {word}" for word in words])
            for name in self._presence:
                own = [words.index(word) for word in self._names.wordings(name)]
                self._add_located(name, boxes, log_odds[:, own].max(axis=1))

    def ask_about_look_alikes(self) -> None:
        for index, candidate in enumerate(self._candidates):
            if options := self._look_alikes(candidate):
                choice = Choice("What is this?", options, "This is a")
                self._doubts[index] = self._asker.ask(self._asker.around(candidate.box), choice)

    def finish(self) -> tuple[list[Found], list[Check]]:
        settled = [self._settled(one, self._doubts.get(index)) for index, one in enumerate(self._candidates)]
        in_doubt = {index for index, doubt in self._doubts.items() if self._asker.is_undecided(doubt)}
        undecided = {self._candidates[index].name for index in in_doubt}
        undecided |= {name for name, asked in self._presence.items() if self._asker.is_undecided(*asked)}
        places = self._places([one for index, one in enumerate(settled) if index not in in_doubt])
        found = [Found("", self._label(chosen, place), chosen) for chosen, place in self._assigned(places)]
        found.sort(key=lambda one: (one.label, one.box))
        for number, one in enumerate(found, 1):
            one.id = f"n{number}"
        checks = []
        for name in self._plan.objects:
            own = sorted((one for one in found if self._names.grade(name, one.label)), key=_prominence)
            for one in own[: self._wanted(name) + _SPARE_EXAMINED]:
                one.names.append(name)
            checks += [self._check(name, one.source, [one.id]) for one in own]
            if name in undecided and (len(own) < self._wanted(name) or name in self._plan.counted):
                checks.append(Check(kind="object", sought=name, by=UNREADABLE))
            elif len(own) < self._wanted(name):
                checks.append(self._check_of_missing(name, settled, own))
        return found, checks

    def _of(self, name: str) -> list[Candidate]:
        return [candidate for candidate in self._candidates if candidate.name == name]

    def _wanted(self, name: str) -> int:
        """A person and a surfer are two people."""
        return sum(count for other, count in self._plan.objects.items() if self._names.grade(name, other) == TOP_GRADE)

    def _detected(self, name: str) -> list[Candidate]:
        is_person = self._names.is_sort_of_person(name)
        classes, kept = {"person"} if is_person else self._names.classes(name), list[Candidate]()
        for label, box, score in self._sure:
            if label in classes and area(box) and all(box_overlap(box, other.box) < _SAME_BOX for other in kept):
                kept.append(Candidate(name, box, float(logit(min(score, 0.999))), "detector"))
        if is_person:  # each costs a view
            return sorted(kept, key=lambda one: -area(one.box))[: self._wanted("person") + _SPARE_EXAMINED]
        return kept

    def _add_located(self, name: str, boxes: Floats, located: Floats) -> None:
        settings, question = self._asker.settings, max(self._presence[name], key=lambda q: self._asker.evidence(q)[0])
        yes, no = self._asker.evidence(question)
        weights = _OF_REGIONS if self._names.is_region(name) else _OF_THINGS
        vouched = weights.yes * settings.yes_weight * (yes - no) + weights.bias
        classes = self._names.classes(name)
        akin = [found for found in self._detections if found.label in classes or self._names.grade(name, found.label)]
        for index in np.argsort(-located, kind="stable")[:100]:
            box: Box = tuple(boxes[index].tolist())
            support = next((found for found in akin if box_overlap(box, found.box) > 0.5), None)
            box, own = support.box if support else box, self._of(name)
            if not area(box) or any(_are_nested(box, other.box) for other in own):
                continue
            log_odds = weights.locator * located[index] + vouched + (support.score if support else 0)
            least = logit(settings.object_threshold)
            if own:
                log_odds = min(log_odds, least + located[index] - located.max() + _FURTHER_GAP)
            answer = question.options[int(no > yes)]
            candidate = Candidate(name, box, float(log_odds), "locator and vlm", question, answer)
            if log_odds < least:
                self._best_rejected.setdefault(name, candidate)
            elif len(own) < self._wanted(name) + _SPARE_LOCATED:
                self._candidates.append(candidate)

    def _look_alikes(self, candidate: Candidate) -> tuple[str, ...]:
        if self._names.is_sort_of_person(candidate.name):
            return PEOPLE
        if candidate.by == "detector":  # which gives a glass and a cup one class
            same = {one.name for one in self._candidates if one.box == candidate.box and one.by == "detector"}
            rivals = {name for name in same if not self._names.are_related(name, candidate.name)}
            return tuple(sorted({candidate.name, *rivals})) if rivals else ()
        others = {
            plain_name(label)
            for label, box, _ in self._sure
            if box_overlap(box, candidate.box) > _SAME_BOX and self._names.looks_like(candidate.name, label)
        }
        return tuple(sorted({candidate.name, *others})) if others else ()

    def _settled(self, candidate: Candidate, doubt: CropQuestion | None) -> Candidate:
        """It takes the name that the VLM chose, even one that was not sought."""
        if doubt is None:
            return candidate
        chances = softmax(self._asker.evidence(doubt))
        answer = doubt.options[chances.argmax()]
        name = candidate.name if self._names.grade(candidate.name, answer) == TOP_GRADE else answer
        agreeing = sum(p for option, p in zip(doubt.options, chances, strict=True) if self._names.grade(name, option))
        log_odds = min(candidate.log_odds, float(logit(min(agreeing, 0.999))))
        by = "detector and vlm" if candidate.by == "detector" else candidate.by
        return replace(candidate, name=name, log_odds=log_odds, by=by, question=doubt, answer=answer)

    def _places(self, candidates: Sequence[Candidate]) -> list[list[Candidate]]:
        """The candidates for each object. Of two names that cannot both be its own, the likelier stays."""
        places: list[list[Candidate]] = []
        for one in sorted(candidates, key=lambda one: -one.log_odds):
            rivalled = False
            for place in places:
                if box_overlap(one.box, place[0].box) > _SAME_BOX:
                    if self._names.may_be_one(one.name, place[0].name):
                        place.append(one)
                        break
                    rivalled |= self._are_rivals(one, place[0])
            else:
                places += [] if rivalled else [[one]]
        return places

    def _are_rivals(self, first: Candidate, second: Candidate) -> bool:
        """The detector may box a rider and a bicycle alike, but a car and a truck in one box are one object."""
        if any(self._names.may_share_box(one.name) for one in (first, second)):
            return False
        are_detected = all(one.by.startswith("detector") for one in (first, second))
        return not are_detected or self._names.share_group(first.name, second.name)

    def _assigned(self, places: list[list[Candidate]]) -> list[tuple[Candidate, list[Candidate]]]:
        """One name for each object, so that as many of the plan's as possible are met, the narrowest first."""
        slots = [name for name, count in self._plan.objects.items() for _ in range(min(count, len(places)))]
        worth = [{one.name: 10 + self._names.depth(one.name) + expit(one.log_odds) for one in p} for p in places]
        table = np.array([[own.get(name, 0) for name in slots] for own in worth]).reshape(len(places), len(slots))
        taken = {row: slots[column] for row, column in zip(*linear_sum_assignment(table, maximize=True), strict=True)}
        return [
            (max(place, key=lambda one: (one.name == taken.get(row), self._names.depth(one.name))), place)
            for row, place in enumerate(places)
        ]

    def _label(self, chosen: Candidate, place: list[Candidate]) -> str:
        """The matcher lets a dog stand for a poodle, which one that was found to be no poodle must not."""
        refuted = self._plan.objects.keys() - {one.name for one in place}
        too_general = any(self._names.grade(name, chosen.name) == NEAR_GRADE for name in refuted)
        return f"other {chosen.name}" if too_general else chosen.name

    def _check_of_missing(self, name: str, settled: Sequence[Candidate], own: Sequence[Found]) -> Check:
        """Of the candidate that came nearest to being one more."""
        for before, after in zip(self._candidates, settled, strict=True):
            if before.name == name and not any(_are_nested(before.box, one.box) for one in own):
                # It was renamed by the VLM, or else another name took its object.
                return self._check(name, after if after.name != name else replace(after, log_odds=0), [])
        if nearest := self._best_rejected.get(name):
            return self._check(name, replace(nearest, log_odds=-nearest.log_odds), [])
        return Check(kind="object", sought=name, holds=False, confidence=0.5, by="detector")

    @staticmethod
    def _check(name: str, source: Candidate, nodes: list[str]) -> Check:
        return Check(
            kind="object",
            nodes=nodes,
            sought=name,
            holds=bool(nodes),
            confidence=float(expit(source.log_odds)),
            by=source.by,
            answer=source.answer,
            **(source.question.shown if source.question else {}),
        )


def _are_nested(first: Box, second: Box) -> bool:
    return max(share_inside(first, second), share_inside(second, first)) > _NESTED


def _prominence(found: Found) -> float:
    return float(-found.score * area(found.box) ** 0.25)
