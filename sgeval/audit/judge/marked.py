"""Answers that people marked right or wrong: NQ301, and a user's own table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sgcore.csv_files import find_header, read_rows
from sgcore.errors import InputError
from sgcore.json_files import read_entries
from sgcore.paths import listed
from sgcore.protocols import JudgeRequest, Kind
from sgcore.records import Row, Text, Words
from sgcore.text_files import open_text
from sgeval.audit.judge.cases import Case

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


def read_marked(path: Path) -> list[Case]:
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
