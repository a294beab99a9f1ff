"""The number that a reply gives."""

import re
from typing import NamedTuple

from metrics.parsers.text import final_text, shrugs_near
from sgcore.words import words

NUMBER = r"-?(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,18}|(?=\.\d))(?:\.\d{1,18})?(?!\d)"

_IN_TEXT = re.compile(rf"(?<![\w.])({NUMBER})( ?(?:\\?%|percent\b))?")
_ANNOUNCEMENT = re.compile(r"\banswer[\"']? ?(?:is\b:?|[:=])\s?|\\boxed\{", re.IGNORECASE)
_END_OF_STATEMENT = re.compile(r"\n|\. |, |\}(?![{}])| because | since ")
_DENIED = re.compile(r"(?:\bnot|n't)(?: be)? \Z", re.IGNORECASE)
_WINDOW = 12
_LONGEST_SPELLED = 100


class Number(NamedTuple):
    """`value` is as written: 40 for "40%"."""

    value: float
    is_percent: bool = False


def stated_answer(reply: str) -> str:
    """The clause after the last "answer is" or in the last box; failing those, the whole reply."""
    *before, last = _ANNOUNCEMENT.split(final_text(reply))
    return _END_OF_STATEMENT.split(last, maxsplit=1)[0] if before else last


def read_number(reply: str) -> Number | None:
    """The only number of the stated answer. A number in words counts only where it stands alone."""
    text = stated_answer(reply).replace("\u2212", "-")
    # Each way of writing a number is looked at only until it has been asserted once.
    asserted: dict[str, re.Match[str]] = {}
    for number in _IN_TEXT.finditer(text):
        if number[0] not in asserted and not _DENIED.search(text, max(0, number.start() - _WINDOW), number.start()):
            asserted[number[0]] = number
    if found := {Number(_value(number[1]), bool(number[2])): number.start() for number in asserted.values()}:
        said, position = found.popitem()
        return None if found or shrugs_near(text, position) else said
    spelled = words(text) if len(text) <= _LONGEST_SPELLED else ()
    return Number(float(spelled[0])) if len(spelled) == 1 and spelled[0].isdecimal() else None


def read_labelled_number(reply: str, label: str) -> float | None:
    """The number after the last "label:" that has one. "0 or 1" is none."""
    pattern = rf"\b{re.escape(label)}[\"']? ?[:=]\s?[\"']?({NUMBER})( ?(?:or|to|[/-]) ?\d)?"
    found = re.findall(pattern, final_text(reply), re.IGNORECASE)
    return _value(found[-1][0]) if found and not found[-1][1] else None


def _value(digits: str) -> float:
    return float(digits.replace(",", ""))
