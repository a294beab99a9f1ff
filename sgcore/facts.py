"""The fact: one statement, scored once for generation (g) and once for understanding (u)."""

from typing import Literal, Self

from pydantic import model_validator

from sgcore.records import Record, Score, Text

Status = Literal["scored", "no_output", "unscored", "not_measured"]
Pairing = Literal["native", "derived", "proxy", "none"]

TOP_GRADE = 5
PASS_GRADE = 3
PASS_SCORE = PASS_GRADE / TOP_GRADE
# The flag of a fact that the unedited source image would pass too.
COPY_PASSES = "copy_passes"


class Side(Record):
    """`cause` says why the model failed; `reason` says why there is no score; `judge` says who gave it."""

    status: Status
    score: Score | None = None
    answer: str | None = None
    cause: str | None = None
    reason: str | None = None
    judge: str | None = None

    @model_validator(mode="after")
    def _check_score_fits_status(self) -> Self:
        fits = {"scored": self.score is not None, "no_output": self.score == 0}.get(self.status, self.score is None)
        if not fits:
            raise ValueError(f"status {self.status} cannot have the score {self.score}")
        if self.status == "unscored" and not self.reason:
            raise ValueError("an unscored side needs a reason")
        return self

    @classmethod
    def graded(cls, grade: int, answer: str | None, cause_of_failure: str | None, judge: str) -> Self:
        cause = cause_of_failure if grade < PASS_GRADE else None
        return cls(status="scored", score=grade / TOP_GRADE, answer=answer, cause=cause, judge=judge)

    @classmethod
    def no_output(cls, cause: str) -> Self:
        return cls(status="no_output", score=0, cause=cause)

    @classmethod
    def scored(cls, score: float, answer: str | None, cause_of_failure: str, judge: str | None = None) -> Self:
        cause = cause_of_failure if score < PASS_SCORE else None
        return cls(status="scored", score=score, answer=answer, cause=cause, judge=judge)

    @classmethod
    def not_measured(cls, reason: str | None = None) -> Self:
        return cls(status="not_measured", reason=reason)


def pairing_of(g: Side, u: Side, if_measured: Pairing) -> Pairing:
    return "none" if "not_measured" in (g.status, u.status) else if_measured


def are_both_wrong(g: Side, u: Side) -> bool:
    return all(side.status == "scored" and (side.score or 0) < PASS_SCORE for side in (g, u))


class Fact(Record):
    """`label` is the class of the fact's subject; `key` and `predicate` are set for attributes and relations.

    `scene` is the unit of resampling, by default the item. `same_answer` says whether two wrong answers mean the same.
    `flag` names a doubt about the fact, such as `copy_passes`. `g_confidence` is guided extraction's, in its verdict.
    `u_chance` is the score of guessing among a question's options.
    """

    benchmark: Text
    model: Text
    task: Text
    item: Text
    scene: Text | None = None
    fact: Text
    kind: Text
    statement: str
    question: str | None = None
    gold: str
    label: str | None = None
    key: str | None = None
    predicate: str | None = None
    pairing: Pairing
    same_answer: bool | None = None
    flag: str | None = None
    g: Side
    u: Side
    g_confidence: Score | None = None
    u_chance: Score | None = None
