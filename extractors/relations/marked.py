"""XTC-Bench's verification, for a large VLM: one plain question about a pair that is marked with boxes."""

from collections.abc import Sequence

from scipy.special import expit

from sgcore.protocols import Choice, Relation
from sgcore.vocabulary import plain_name
from sgeval.extractors.survey import Shot, Survey
from sgeval.extractors.views import OBJECT_COLOR, SUBJECT_COLOR


class MarkedCheck:
    """One candidate. If the VLM says yes, it keeps the score that the relation model gave it."""

    def __init__(self, survey: Survey, candidate: Relation) -> None:
        self._survey = survey
        self._candidate = candidate
        ends = candidate.source, candidate.target
        subject, target = (plain_name(survey.segments[end].label) for end in ends)
        self._shot = Shot("marked", ends)
        self._question = Choice(
            f"A {SUBJECT_COLOR} box marks the {subject}, and a {OBJECT_COLOR} box marks the {target}. "
            f"Is the {subject} in the {SUBJECT_COLOR} box {candidate.predicate} the {target} in the {OBJECT_COLOR} box?"
        )
        survey.ask(self._shot, [self._question])

    def winner(self, threshold: float) -> Relation | None:
        return self._candidate if expit(self._survey.log_odds(self._shot, self._question)) > threshold else None


def plan_marked_checks(survey: Survey, candidates: Sequence[Relation]) -> list[MarkedCheck]:
    return [MarkedCheck(survey, candidate) for candidate in candidates]
