"""Scoring an answer again with the careful parsers, part by part."""

import re
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from sgcore.lexicon.words import words
from sgeval.benchmarks.unig2u.results import LETTERS, LoggedSample, UniG2UItem
from sgeval.benchmarks.unig2u.tasks import Form
from sgeval.metrics.parsers.choice import read_choice, read_label, read_name, read_yes_no
from sgeval.metrics.parsers.number import NUMBER, Number, read_labelled_number, read_number, stated_answer
from sgeval.metrics.parsers.reply import read_reply
from sgeval.metrics.parsers.route import read_moves, read_route
from sgeval.metrics.parsers.text import final_text

TRAVELLERS = ("car", "person")
_PART_NAMES = {"route": ("north-south offset", "east-west offset"), "times": ("car's time", "person's time")}
_CHART_TOLERANCE = 0.05
_SECONDS_ALLOWED = 1.0
_ROUNDING = 1e-9
_YEAR = re.compile(r"(?:19|20)\d\d")
_PLAIN_NUMBER = re.compile(rf"{NUMBER}%?")
_PATCH = re.compile(r"\b(?:candidate|patch) ([01])\b(?: (?:or|and) ([01])\b)?", re.IGNORECASE)
_NEGATIVE = re.compile(r"\b(?:not|no|neither|cannot|wrong|incorrect)\b|n't", re.IGNORECASE)


class PartScore(NamedTuple):
    """`said` is the answer in a form that can be compared, if it has one. `is_logged` marks a score that was kept."""

    score: float
    said: str | None = None
    is_logged: bool = False


class AnswerScores(NamedTuple):
    score: float
    parts: list[PartScore]


def part_names(item: UniG2UItem) -> tuple[str, ...]:
    if item.task.form == "moves":
        return tuple(f"move {number}" for number in range(1, len(item.gold) + 1))
    return _PART_NAMES.get(item.task.form, (item.task.form if item.task.is_illusion else "answer",))


def score_answer(item: UniG2UItem, sample: LoggedSample) -> AnswerScores:
    if item.task.form == "moves":
        return _moves(item, sample)
    has_answer = read_reply(sample.answer).text
    parts = _MARKERS[item.task.form](item, sample) if has_answer else [PartScore(0.0)] * len(item.gold)
    scores = [part.score for part in parts]
    return AnswerScores(min(scores) if item.task.form == "route" else fmean(scores), parts)


def exactly(said: str | None, gold: str) -> PartScore:
    return PartScore(float(said == gold), said)


def score_time(seconds: float | None, gold: str) -> PartScore:
    if seconds is None:
        return PartScore(0.0)
    return PartScore(float(abs(seconds - float(gold)) <= _SECONDS_ALLOWED + _ROUNDING), f"{seconds:g}")


def score_value(reply: str, gold: str, question: str = "") -> PartScore:
    """A chart's value may be 5% off, but a year may not."""
    if gold.lower() in ("yes", "no"):
        verdict = read_yes_no(reply)
        return exactly(None if verdict is None else "yes" if verdict else "no", gold.lower())
    if (wanted := _as_number(gold)) is None:
        whole = exactly(_as_words(stated_answer(reply, question)) or None, _as_words(gold))
        # A name may itself read like a sentence, such as "Economy is good".
        return whole if whole.score else exactly(" ".join(read_name(reply, question)) or whole.said, _as_words(gold))
    if (said := read_number(reply, question)) is None:
        return PartScore(0.0)
    allowed = 0 if _YEAR.fullmatch(gold) else _CHART_TOLERANCE * abs(wanted.value)
    scales = (1, 100.0 ** (wanted.is_percent - said.is_percent))
    is_near = any(abs(said.value * scale - wanted.value) <= allowed * (1 + _ROUNDING) for scale in scales)
    return PartScore(float(is_near), f"{said.value:g}")


def _as_number(gold: str) -> Number | None:
    return read_number(gold) if _PLAIN_NUMBER.fullmatch(gold) else None


def _as_words(text: str) -> str:
    return " ".join(words(text))


def _kept(item: UniG2UItem, sample: LoggedSample) -> list[PartScore]:
    return [PartScore(sample.score, is_logged=True)]


def _letter(item: UniG2UItem, sample: LoggedSample) -> list[PartScore]:
    gold = item.gold[0].upper()
    return [exactly(read_choice(sample.answer, dict.fromkeys([*LETTERS, gold], "") | item.options), gold)]


def _short(item: UniG2UItem, sample: LoggedSample) -> list[PartScore]:
    """The judge's verdict stands where no parser can tell what the answer means."""
    [gold] = item.gold
    if gold in set(LETTERS):
        [reading] = _letter(item, sample)
        # Where the gold letter is named but not chosen, as in "not B", the judge was shown that letter alone.
        is_settled = reading.said or re.search(rf"\b{gold}\b", final_text(sample.answer))
        return [reading] if is_settled else _kept(item, sample)
    if (wanted := _as_number(gold)) and (said := read_number(sample.answer, item.question)):
        is_settled_by_number = said == wanted or (said.value.is_integer() and gold.isdecimal())
        return (
            [PartScore(float(said.value == wanted.value), f"{said.value:g}")]
            if is_settled_by_number
            else _kept(item, sample)
        )
    return [PartScore(1.0, gold)] if stated_answer(sample.answer).lower() == gold.lower() else _kept(item, sample)


def _label(item: UniG2UItem, sample: LoggedSample) -> list[PartScore]:
    return [exactly(read_label(sample.answer, item.labels), item.gold[0])] if item.gold[0] else _kept(item, sample)


def _route(item: UniG2UItem, sample: LoggedSample) -> list[PartScore]:
    offsets = read_route(sample.answer)
    return [exactly(str(offsets[axis]) if offsets else None, gold) for axis, gold in enumerate(item.gold)]


def _times(item: UniG2UItem, sample: LoggedSample) -> list[PartScore]:
    times = (read_labelled_number(sample.answer, traveller) for traveller in TRAVELLERS)
    return list(map(score_time, times, item.gold))


def _patch(item: UniG2UItem, sample: LoggedSample) -> list[PartScore]:
    text = final_text(sample.answer)
    choice = read_labelled_number(text, "choice")
    named = {digit for digits in _PATCH.findall(text) for digit in digits if digit} or {text.rstrip(".")} & {"0", "1"}
    in_prose = named.pop() if len(named) == 1 and not _NEGATIVE.search(text) else None
    return [exactly(in_prose if choice is None else f"{choice:g}", item.gold[0])]


def _moves(item: UniG2UItem, sample: LoggedSample) -> AnswerScores:
    """A path that goes on past the goal does not end there, so surplus moves count against the item."""
    moves = read_moves(sample.answer) or []
    parts = [exactly(moves[at] if at < len(moves) else None, gold) for at, gold in enumerate(item.gold)]
    return AnswerScores(sum(part.score for part in parts) / max(len(parts), len(moves), 1), parts)


_MARKERS: dict[Form, Callable[[UniG2UItem, LoggedSample], list[PartScore]]] = {
    "letter": _letter,
    "short": _short,
    "worked": _kept,
    "value": lambda item, sample: [score_value(sample.answer, item.gold[0], item.question)],
    "shape": _label,
    "scene": _label,
    "route": _route,
    "times": _times,
    "patch": _patch,
}
