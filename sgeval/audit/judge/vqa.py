"""VQAv2 has ten people's answers to each question and no verdicts, so cases are made where the verdict is plain."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Annotated, TypeVar

from pydantic import Field

from sgcore.errors import InputError
from sgcore.json_files import read_entries
from sgcore.lexicon import default_lexicon
from sgcore.paths import listed
from sgcore.protocols import JudgeRequest, Kind
from sgcore.records import Row, Text, Words
from sgcore.words import words
from sgeval.audit.judge.cases import Case
from sgeval.audit.sampling import Sample

R = TypeVar("R", bound=Row)

_ENOUGH_PEOPLE = 3


class _Question(Row):
    question_id: Text
    question: Text


class _Answer(Row):
    answer: Words


class _Annotation(Row):
    question_id: Text
    question_type: Text
    answer_type: Text
    multiple_choice_answer: Words
    answers: Annotated[list[_Answer], Field(min_length=1)]


def read_vqa(folder: Path, sample: Sample) -> list[Case]:
    """Wrong answers come from all the questions, so that a question's cases do not depend on the sample."""
    questions = {row.question_id: row.question for _, row in _read(folder, "questions", _Question)}
    annotations: dict[str, _Annotation] = {}
    commonest: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for place, row in _read(folder, "annotations", _Annotation):
        if row.question_id not in questions:
            raise InputError(f"{place}: question {row.question_id} is not in the questions. Use files of one split.")
        annotations[row.question_id] = row
        commonest[row.question_type, row.answer_type][row.multiple_choice_answer] += 1
    chosen = (annotations[unit] for unit in sample.choose(annotations))
    return [
        case
        for row in chosen
        for case in _cases(row, questions[row.question_id], commonest[row.question_type, row.answer_type])
    ]


def _read(folder: Path, name: str, kind: type[R]) -> Iterator[tuple[str, R]]:
    files = listed(folder, f"*{name}.json")
    if len(files) != 1:
        raise InputError(f"{folder}: has {len(files)} files named *{name}.json. Keep that of one VQAv2 split there.")
    for _, document in read_entries(files[0]):
        if not isinstance(document, dict) or not isinstance(document.get(name), list):
            raise InputError(f"{files[0]}: has no list of {name}. Check that this is VQAv2's file.")
        for number, entry in enumerate(document[name], 1):
            place = f"{files[0]}, entry {number}"
            yield place, kind.parse(entry, place)


def _cases(row: _Annotation, question: str, of_its_type: Counter[str]) -> Iterator[Case]:
    given = Counter(answer.answer for answer in row.answers if answer.answer.strip())
    if not given:
        return
    golds = tuple(sorted(given))
    asked = JudgeRequest(_kind(row.multiple_choice_answer), question, golds, "")

    def case(answer: str, gold: tuple[str, ...], right: bool) -> Case:
        place = f"question {row.question_id}, {answer!r} against {len(gold)} answers"
        request = replace(asked, gold=gold, answer=answer)
        group, usual = row.answer_type.replace("/", "_"), row.multiple_choice_answer.strip()
        return Case(row.question_id, place, request, right, group, gold != golds, row.question_type, usual)

    for answer in golds:
        if given[answer] >= _ENOUGH_PEOPLE:
            yield case(answer, golds, True)
            # Against the ten, an answer meets itself. Only without its copies does it need judging.
            if others := tuple(gold for gold in golds if gold != answer):
                yield case(answer, others, True)
    said = set(map(words, golds))
    if strangers := sorted(answer for answer in of_its_type if words(answer) not in said):
        [wrong] = Random(row.question_id).choices(strangers, [of_its_type[answer] for answer in strangers])
        yield case(wrong, golds, False)


def _kind(answer: str) -> Kind:
    """VQAv2 does not say what a question asks for, so its commonest answer does."""
    lexicon, phrase = default_lexicon(), words(answer)
    if lexicon.values.is_listed(phrase):
        return "attribute"
    return "object" if lexicon.labels.is_listed(phrase) else "attribute"
