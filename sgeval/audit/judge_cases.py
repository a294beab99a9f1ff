"""Answers whose right verdict is known."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field

from sgcore.errors import InputError
from sgcore.io.csv_files import find_header, read_rows
from sgcore.io.json_files import read_entries
from sgcore.io.paths import first_file, listed
from sgcore.io.text_files import open_text
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.words import words
from sgcore.protocols import JudgeRequest, Kind
from sgcore.records import Row, Text, Words
from sgeval.audit.findings import Sample


@dataclass(frozen=True)
class Case:
    """`unit` names the question, and `place` the case. Each `group` gets figures of its own.

    A `probe` has no verdict from people: it is reported apart, and enters no agreement.
    """

    unit: str
    place: str
    request: JudgeRequest
    right: bool
    group: str = ""
    probe: bool = False
    question_type: str = ""
    commonest: str = ""

    @property
    def family(self) -> str:
        """Questions of one family have like answers."""
        return self.question_type or self.request.kind

    @property
    def usual(self) -> str:
        return self.commonest or self.request.gold[0]


# Answers that people marked right or wrong: NQ301, and a user's own table.

NQ301_VERDICTS = "NQ301_human.tsv"

_NQ301_COLUMNS = ("question", "model_answer", "acceptable?")
_OWN_COLUMNS = ("question", "gold", "answer", "verdict")


def _as_list(gold: object) -> object:
    return gold if isinstance(gold, list) else [gold]


_Golds = Annotated[list[Text], Field(min_length=1), BeforeValidator(_as_list)]


class _Marked(Row):
    question: Text
    gold: _Golds
    answer: Words
    verdict: bool
    kind: Kind | None = None
    subject: Words | None = None
    object: Words | None = None


class _Reference(Row):
    question: Text
    answer: _Golds


def read_labelled(path: Path) -> list[Case]:
    rows = read_entries(path) if path.suffix.lower() in (".json", ".jsonl") else _table_rows(path)
    return [_case(_Marked.parse(row, place), place) for place, row in rows]


def _case(row: _Marked, place: str) -> Case:
    names = row.subject or "", row.object or ""
    request = JudgeRequest(row.kind or "attribute", row.question, tuple(row.gold), row.answer, *names)
    return Case(row.question, place, request, row.verdict, row.kind or "")


def _table_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    with open_text(path, newline="") as lines:
        header = find_header(lines, path, ["question"])[2]
    if set(_NQ301_COLUMNS) <= set(header):
        yield from _nq301_rows(path)
        return
    for place, row in read_rows(path, _OWN_COLUMNS):
        if row["gold"].startswith("[") and row["gold"].endswith("]"):
            raise InputError(f"{place}: gold is written as a list, {row['gold']:.60}. Put | between its answers.")
        yield place, row | {"gold": row["gold"].split("|"), "kind": row.get("kind", "").lower() or None}


def _nq301_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The verdicts come without reference answers. Those are in the models' output files beside them."""
    golds: dict[str, list[str]] = {}
    for file in listed(path.parent, "NQ301*.jsonl"):
        for place, entry in read_entries(file):
            reference = _Reference.parse(entry, place)
            golds.setdefault(reference.question, reference.answer)
    for place, row in read_rows(path, _NQ301_COLUMNS):
        question, answer, verdict = (row[column] for column in _NQ301_COLUMNS)
        if question not in golds:
            raise InputError(
                f"{place}: no NQ301*.jsonl file in that folder has the reference answers to {question!r}. "
                "Put NQ301_text-davinci-003_zeroshot.jsonl there."
            )
        yield place, {"question": question, "gold": golds[question], "answer": answer, "verdict": verdict}


# VQAv2 has ten people's answers to each question and no verdicts, so cases are made where the verdict is plain.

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


# From a path to the cases in it, whichever of the formats it has.

_VQA_FILES = ("annotations.json", "questions.json")


def read_cases(data: Path, sample: Sample) -> list[Case]:
    if verdicts := first_file(data / NQ301_VERDICTS):
        cases = _sampled(read_labelled(verdicts), sample)
    elif not data.is_dir():
        is_vqa = data.name.lower().endswith(_VQA_FILES) and all(listed(data.parent, f"*{name}") for name in _VQA_FILES)
        cases = read_vqa(data.parent, sample) if is_vqa else _sampled(read_labelled(data), sample)
    elif any(listed(data, f"*{name}") for name in _VQA_FILES):
        cases = read_vqa(data, sample)
    else:
        raise InputError(
            f"{data}: has neither {NQ301_VERDICTS} nor VQAv2's questions.json and annotations.json. "
            "For your own verdicts, name the CSV or JSONL file itself."
        )
    if not cases:
        raise InputError(f"{data}: holds no answers to judge. Check that this is the right file.")
    return cases


def _sampled(cases: list[Case], sample: Sample) -> list[Case]:
    chosen = set(sample.choose(case.unit for case in cases))
    return [case for case in cases if case.unit in chosen]
