"""Answer and score files, joined to the questions by image and question. A row's id only tells twins apart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AliasChoices, AliasPath, Field

from sgcore.errors import InputError
from sgcore.facts import PASS_SCORE, Status
from sgcore.io.json_files import read_entries
from sgcore.io.paths import locate
from sgcore.lexicon import Lexicon
from sgcore.records import Row, Words, collection_paused, shared, unless_nan, whole_characters
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.xtc.alignment import Alignment
from sgeval.benchmarks.xtc.directory import image_key
from sgeval.benchmarks.xtc.questions import Questions, XtcQuestion

FAILED_CALL = "ERROR: "


class AnswerRow(Row):
    number: int | None = Field(None, validation_alias=AliasChoices("question_id", "qid"))
    image: Words = Field(validation_alias=AliasChoices("image_id", "image_file", "image_name"))
    question: Words
    gold: Words | None = Field(None, validation_alias="gt_answer")
    # Any type, since a reply that was cut in the middle of a character is no valid string.
    answer: object = Field(None, validation_alias=AliasChoices("model_answer", "answer"))
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    lookup: str | None = Field(None, validation_alias=AliasPath("debug", "lookup_path"))


class ScoreRow(NamedTuple):
    answer: str
    score: float | None
    lookup: str | None

    @property
    def is_blank(self) -> bool:
        return not self.answer.strip() or self.answer.startswith(FAILED_CALL)


@dataclass
class Joined:
    """`score_rows` runs parallel to the questions, with None where one has no row."""

    score_rows: list[ScoreRow | None]
    warnings: list[str]


def read_rows(path: Path) -> Iterator[tuple[str, AnswerRow]]:
    return ((place, AnswerRow.parse(entry, place)) for place, entry in read_entries(path))


def read_chunk_rows(paths: Iterable[Path]) -> Iterator[tuple[str, AnswerRow]]:
    """The runners add an instruction to each question, and number from 0 in each chunk; its index undoes both."""
    for path in paths:
        index = locate(path.parent, "gt_index.jsonl")
        asked = {row.number: row for _, row in read_rows(index)} if index.is_file() else {}
        for place, row in read_rows(path):
            known = asked.get(row.number)
            fits = known and image_key(known.image) == image_key(row.image) and row.question.startswith(known.question)
            yield (
                place,
                row.model_copy(update={"question": known.question, "gold": known.gold}) if known and fits else row,
            )


@collection_paused()
def join(rows: Iterable[tuple[str, AnswerRow]], questions: Questions, source: Path, numbered: bool = True) -> Joined:
    """Of several rows for one question, the last counts, as in XTC-Bench. `numbered` says that ids should agree."""
    facts, find = questions.facts, questions.finder()
    score_rows: list[ScoreRow | None] = [None] * len(facts)
    twins: dict[tuple[int, ...], dict[int, ScoreRow]] = defaultdict(dict)
    strays, renumbered, replaced = [], 0, 0
    for line, (place, row) in enumerate(rows):
        item, text = image_key(row.image), row.question.strip()
        found = [n for n in find(item, text) if row.gold is None or row.gold == facts[n].gold]
        answer = "" if unless_nan(row.answer) is None else whole_characters(str(row.answer))
        score_row = shared(ScoreRow(answer, row.score, row.lookup))
        if not found:
            strays += [] if (item, text) in questions.counting else [place.rpartition(", ")[2]]
        elif len(found) > 1:
            twins[tuple(found)][line if row.number is None else row.number] = score_row
        else:
            renumbered += row.number not in (None, facts[found[0]].number)
            replaced += score_rows[found[0]] not in (None, score_row)
            score_rows[found[0]] = score_row
    for places, given in twins.items():
        by_number = {facts[position].number: position for position in places}
        in_place = not renumbered and given.keys() <= by_number.keys()
        for position, number in zip(places, sorted(given), strict=False):
            score_rows[by_number[number] if in_place else position] = given[number]
    if strays and not any(score_rows):
        raise InputError(
            f"{source}: none of its rows has the image, question and reference answer of an entry in "
            f"{questions.path}. Check that this run was made with this bundle."
        )
    faults = [
        (
            renumbered * numbered,
            "had a shifted id, as XTC-Bench renumbers answers after a lost image. They were joined by image and "
            "question; its own scripts pair them with other facts",
        ),
        (replaced, "replaced an earlier, different row for the same question"),
        (len(strays), f"matched no question of the bundle, and were ignored: {some_of(strays)}"),
    ]
    return Joined(score_rows, [f"{source}: {count_of(count, 'row')} {fault}" for count, fault in faults if count])


# XTC-Bench's scores, as the sides of facts.

NO_ANSWER = "None."
_LOST_OBJECT = ("no_match", "pred_id_not_in")


class ScoredSide(NamedTuple):
    """A `Side` without its validation, which would cost more than reading the files. The table is checked instead."""

    status: Status
    score: float | None = None
    answer: str | None = None
    cause: str | None = None
    reason: str | None = None
    judge: str | None = None


NOT_MEASURED = ScoredSide("not_measured")
_NO_IMAGE, _NO_OBJECT, _NO_REPLY, _NO_ROW = (
    ScoredSide("no_output", 0, cause=cause) for cause in ("no_image", "missing_object", "no_answer", "no_output")
)
_NO_VERDICT = "XTC-Bench's judge gave no score"


def is_matched(question: XtcQuestion, score_row: ScoreRow | None, alignment: Alignment | None) -> bool:
    """Without the matcher's file, the generation row says why its lookup failed."""
    if alignment:
        return alignment.holds(question)
    return score_row is not None and not found_no_object(score_row)


def found_no_object(score_row: ScoreRow) -> bool:
    return (score_row.lookup or "").startswith(_LOST_OBJECT)


def generation_side(
    question: XtcQuestion, score_row: ScoreRow | None, matched: bool, alignment: Alignment | None, lexicon: Lexicon
) -> ScoredSide:
    if alignment and question.item in alignment.crashed:
        return ScoredSide("unscored", reason="XTC-Bench's matcher failed on the image")
    has_no_graph = alignment is not None and question.item not in alignment.partners
    if score_row is None:
        return _NO_IMAGE if has_no_graph else _NO_ROW
    is_silent = score_row.answer == NO_ANSWER
    if is_silent and (not matched or found_no_object(score_row)):
        return _NO_IMAGE if has_no_graph else _NO_OBJECT
    answer = None if is_silent else score_row.answer
    if score_row.score is None:
        return ScoredSide("unscored", answer=answer, reason=_NO_VERDICT)
    if score_row.score >= PASS_SCORE:
        return ScoredSide("scored", score_row.score, answer)
    if question.kind == "object":
        return ScoredSide("scored", score_row.score, answer, "wrong_object")
    has_value = bool(answer) and lexicon.values.is_evidence(score_row.answer)
    return ScoredSide("scored", score_row.score, answer, f"{'wrong' if has_value else 'missing'}_{question.kind}")


def understanding_side(score_row: ScoreRow | None) -> ScoredSide:
    if score_row is None or score_row.is_blank:
        return _NO_REPLY
    if score_row.score is None:
        return ScoredSide("unscored", answer=score_row.answer, reason=_NO_VERDICT)
    return ScoredSide(
        "scored", score_row.score, score_row.answer, "wrong_answer" if score_row.score < PASS_SCORE else None
    )
