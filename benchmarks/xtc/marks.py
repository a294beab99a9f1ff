"""XTC-Bench's marks, as the sides of facts."""

from typing import NamedTuple

from sgcore.facts import PASS_MARK, Status
from sgcore.lexicon import Lexicon
from sgeval.benchmarks.xtc.alignment import Alignment
from sgeval.benchmarks.xtc.questions import Question
from sgeval.benchmarks.xtc.rows import Mark

NO_ANSWER = "None."
_LOST_OBJECT = ("no_match", "pred_id_not_in")


class MarkedSide(NamedTuple):
    """A `Side` without its validation, which would cost more than reading the files. The table is checked instead."""

    status: Status
    score: float | None = None
    answer: str | None = None
    cause: str | None = None
    reason: str | None = None
    judge: str | None = None


NOT_MEASURED = MarkedSide("not_measured")
_NO_IMAGE, _NO_OBJECT, _NO_REPLY, _NO_ROW = (
    MarkedSide("no_output", 0, cause=cause) for cause in ("no_image", "missing_object", "no_answer", "no_output")
)
_NO_VERDICT = "XTC-Bench's judge gave no mark"


def is_matched(question: Question, mark: Mark | None, alignment: Alignment | None) -> bool:
    """Without the matcher's file, the generation row says why its lookup failed."""
    if alignment:
        return alignment.holds(question)
    return mark is not None and not found_no_object(mark)


def found_no_object(mark: Mark) -> bool:
    return (mark.lookup or "").startswith(_LOST_OBJECT)


def generation_side(
    question: Question, mark: Mark | None, matched: bool, alignment: Alignment | None, lexicon: Lexicon
) -> MarkedSide:
    if alignment and question.item in alignment.crashed:
        return MarkedSide("unscored", reason="XTC-Bench's matcher failed on the image")
    has_no_graph = alignment is not None and question.item not in alignment.partners
    if mark is None:
        return _NO_IMAGE if has_no_graph else _NO_ROW
    is_silent = mark.answer == NO_ANSWER
    if is_silent and (not matched or found_no_object(mark)):
        return _NO_IMAGE if has_no_graph else _NO_OBJECT
    answer = None if is_silent else mark.answer
    if mark.score is None:
        return MarkedSide("unscored", answer=answer, reason=_NO_VERDICT)
    if mark.score >= PASS_MARK:
        return MarkedSide("scored", mark.score, answer)
    if question.kind == "object":
        return MarkedSide("scored", mark.score, answer, "wrong_object")
    has_value = bool(answer) and lexicon.values.is_evidence(mark.answer)
    return MarkedSide("scored", mark.score, answer, f"{'wrong' if has_value else 'missing'}_{question.kind}")


def understanding_side(mark: Mark | None) -> MarkedSide:
    if mark is None or mark.is_blank:
        return _NO_REPLY
    if mark.score is None:
        return MarkedSide("unscored", answer=mark.answer, reason=_NO_VERDICT)
    return MarkedSide("scored", mark.score, mark.answer, "wrong_answer" if mark.score < PASS_MARK else None)
