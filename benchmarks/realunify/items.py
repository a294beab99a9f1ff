"""An entry of a data or result file. The benchmark's fields are checked; the model's may hold anything."""

import re
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, NamedTuple

from sgcore.facts import Side
from sgcore.hashing import fact_id
from sgcore.records import Row, Text, Words, unless_nan, whole_characters
from sgeval.benchmarks.realunify import UEG
from sgeval.metrics.parsers.yes_no import read_yes_no

Key = tuple[str, str]

_OPTION_LINE = re.compile(r"^[ \t]*\(?([A-H])[.):] ?(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Check:
    """`key` is the answer as the file spells it, and `gold` what it means."""

    question: str
    key: str
    gold: bool | None

    @property
    def is_matchable(self) -> bool:
        return self.key in ("yes", "no")


@dataclass(frozen=True)
class Item:
    """`content` is a hash of what is asked, and is equal across protocols and models."""

    task: str
    index: str
    content: str
    response: str | None
    picture: str | None

    @property
    def key(self) -> Key:
        return self.task, self.index

    @property
    def name(self) -> str:
        return "/".join(self.key)


@dataclass(frozen=True)
class Request(Item):
    """A UEG item. `stored` is the score that the benchmark's scorer gave it."""

    prompt: str | None
    new_prompt: str | None
    checks: tuple[Check, ...]
    stored: int | None


@dataclass(frozen=True)
class Puzzle(Item):
    """A GEU item. Its `picture` is the model's edit of `input_image`."""

    question: str
    options: dict[str, str]
    answer: str
    input_image: str | None

    @property
    def gold(self) -> str | None:
        letter = self.answer.strip().upper()
        return letter if letter in self.options else None


class Statement(NamedTuple):
    """One check of a request, as a fact whose g is known."""

    fact: str
    request: Request
    check: Check
    g: Side


class _CheckRow(Row):
    question: Text
    answer: Words


class _ItemRow(Row):
    task_type: Text
    index: Text | None = None


class _RequestRow(_ItemRow):
    question_list: list[_CheckRow]
    score: bool | None = None


class _PuzzleRow(_ItemRow):
    answer: Words


def read_item(axis: str, entry: Any, place: str) -> Item:
    return _read_request(entry, place) if axis == UEG else _read_puzzle(entry, place)


def _read_request(entry: Any, place: str) -> Request:
    row = _RequestRow.parse(entry, place)
    checks = tuple(Check(check.question, check.answer, read_yes_no(check.answer)) for check in row.question_list)
    content = fact_id(*(part for check in checks for part in (check.question, check.key)))
    return Request(
        row.task_type,
        row.index or content,
        content,
        _response(entry),
        _text(entry.get("generated_image")),
        _text(entry.get("prompt")),
        _text(entry.get("new_prompt")),
        checks,
        None if row.score is None else int(row.score),
    )


def _read_puzzle(entry: Any, place: str) -> Puzzle:
    row = _PuzzleRow.parse(entry, place)
    # Only `evaluation_prompt` is sure to be there. It holds the question, and then an option a line.
    prompt = _text(entry.get("evaluation_prompt")) or ""
    question = (_text(entry.get("question")) or _OPTION_LINE.split(prompt, maxsplit=1)[0]).strip()
    if isinstance(listed := entry.get("option"), list) and listed:
        texts = ("" if isinstance(text, float) and unless_nan(text) is None else str(text) for text in listed)
        options = dict(zip(ascii_uppercase, map(whole_characters, texts), strict=False))
    else:
        lines = {letter: text.strip() for letter, text in _OPTION_LINE.findall(prompt)}
        options = lines if len(lines) > 1 else dict.fromkeys("ABCD", "")
    source = _text(entry.get("input_image"))
    content = fact_id(question, row.answer, *options.values())
    return Puzzle(
        row.task_type,
        row.index or fact_id(content, source or ""),
        content,
        _response(entry),
        _text(entry.get("edit_image")),
        question,
        options,
        row.answer,
        source,
    )


def _response(entry: dict[str, Any]) -> str | None:
    value = entry.get("response")
    return _text(value[0] if isinstance(value, list) and value else value)


def _text(value: object) -> str | None:
    return whole_characters(value) if isinstance(value, str) and value.strip() else None
