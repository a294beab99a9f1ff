"""The number that a reply gives."""

import re
from typing import NamedTuple

from sgcore.words import words
from sgeval.metrics.parsers.reply import read_reply
from sgeval.metrics.parsers.text import final_text, shrugs_near

NUMBER = r"-?(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,18}|(?=\.\d))(?:\.\d{1,18})?(?!\d)"

_IN_TEXT = re.compile(rf"(?<![\w.])({NUMBER})( ?(?:\\?%|percent\b))?")
_ANNOUNCEMENT = re.compile(r"\banswer(?: to th\w+ question)?[\"']? ?(?:is\b:?|[:=])\s?", re.IGNORECASE)
_END_OF_STATEMENT = re.compile(r"\n|\. |, |\}(?![{}])| because | since ")
_DENIED = re.compile(r"(?:\bnot|n't)(?: be)? \Z", re.IGNORECASE)
_IN_PASSING = re.compile(
    r"(?:\bnot|n't|\b(?:in|from|under|below|over|above|than|since|during|between|for|with|out of))(?: be)? \Z", re.I
)
_ALTERNATIVES = re.compile(r"\d%?,? (?:or|maybe|perhaps)(?: [a-z]+)? -?\d")
_CONCLUDING = re.compile(r"[=\u2248]|\b(?:so|therefore|thus|hence)\b", re.IGNORECASE)
_BOLD = re.compile(r"\*\*(?!Step)([^*\n]{1,80})\*\*")
_WINDOW = 12
_LONGEST_SPELLED = 100


class Number(NamedTuple):
    """`value` is as written: 40 for "40%"."""

    value: float
    is_percent: bool = False


def stated_answer(reply: str, question: str = "") -> str:
    """The clause after the last "answer is"; failing that, the whole final answer."""
    *before, last = _ANNOUNCEMENT.split(final_text(reply, question))
    return _END_OF_STATEMENT.split(last, maxsplit=1)[0] if before else last


def read_number(reply: str, question: str = "") -> Number | None:
    """The number of the stated answer. A number in words counts only where it stands alone."""
    text = stated_answer(reply, question).replace("\u2212", "-")
    if found := _asserted(text):
        if len(found) > 1 and not _ALTERNATIVES.search(text):
            found = _singled_out(found, text, reply, question)
        said, position = found.popitem()
        return None if found or shrugs_near(text, position) else said
    spelled = words(text) if len(text) <= _LONGEST_SPELLED else ()
    return Number(float(spelled[0])) if len(spelled) == 1 and spelled[0].isdecimal() else None


def _asserted(text: str, unless_after: re.Pattern[str] = _DENIED) -> dict[Number, int]:
    # Each way of writing a number is looked at only until it has been asserted once.
    asserted: dict[str, re.Match[str]] = {}
    for number in _IN_TEXT.finditer(text):
        start = number.start()
        if number[0] not in asserted and not unless_after.search(text, max(0, start - _WINDOW), start):
            asserted[number[0]] = number
    return {Number(_value(number[1]), bool(number[2])): number.start() for number in asserted.values()}


def _singled_out(found: dict[Number, int], text: str, reply: str, question: str) -> dict[Number, int]:
    """The one that is in bold, ends the working, or is all that is said beyond the question and the circumstances."""
    # A question that offers a choice holds the answer too.
    asked = set() if " or " in question else {number.value for number in _asserted(question)}
    *working, conclusion = _CONCLUDING.split(text)
    for part in (" and ".join(_BOLD.findall(read_reply(reply).text)), conclusion if working else "", text):
        new = {number: found[number] for number in _asserted(part) if number in found and number.value not in asked}
        if len(new) > 1:
            new = {number: new[number] for number in _asserted(part, _IN_PASSING) if number in new}
        if len(new) == 1:
            return new
    return found


def read_labelled_number(reply: str, label: str) -> float | None:
    """The number after the last "label:" that has one. "0 or 1" is none."""
    pattern = rf"\b{re.escape(label)}[\"']? ?[:=]\s?[\"']?({NUMBER})( ?(?:or|to|[/-]) ?\d)?"
    found = re.findall(pattern, final_text(reply, in_parts=True), re.IGNORECASE)
    return _value(found[-1][0]) if found and not found[-1][1] else None


def _value(digits: str) -> float:
    return float(digits.replace(",", ""))
