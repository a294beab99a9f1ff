"""The number, rating or box that a reply gives."""

import re
from typing import NamedTuple

from sgcore.lexicon.words import words
from sgcore.protocols import Box
from sgeval.metrics.parsers.reply import read_reply
from sgeval.metrics.parsers.text import final_text, shrugs_near

# The number that a reply gives.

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
_ASKS_A_YEAR = re.compile(r"\b(?:(?:which|what) year|^when)\b", re.IGNORECASE)
_QUANTITY = re.compile(r"\b(?:difference|sum|total|average|mean|median|ratio|product|gap)\b", re.IGNORECASE)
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
    text = stated_answer(reply, question).replace("\u2212", "-").replace("{,}", ",")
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
    if _ASKS_A_YEAR.search(question):
        found = {number: place for number, place in found.items() if _is_year(number)} or found
    *working, conclusion = _CONCLUDING.split(text)
    bold = " and ".join(_BOLD.findall(read_reply(reply).text))
    for part in (bold, _sought(text, question), conclusion if working else "", text):
        new = {number: found[number] for number in _asserted(part) if number in found and number.value not in asked}
        if len(new) > 1:
            new = {number: new[number] for number in _asserted(part, _IN_PASSING) if number in new}
        if len(new) == 1:
            return new
    return found


def _is_year(number: Number) -> bool:
    return not number.is_percent and number.value.is_integer() and 1000 <= number.value < 2200


def _sought(text: str, question: str) -> str:
    """The number in "the difference between 52 and 35 is 17", where the question asks for a difference."""
    quantity = _QUANTITY.search(question)
    stated = (
        rf"\b{quantity[0]}\b[^.;]{{0,120}}? (?:is|was|equals) (?:about |approximately )?({NUMBER} ?%?)"
        if quantity
        else None
    )
    results = re.findall(rf"{stated}(?! ?[-+*/x\u00d7\u00f7] ?\d)(?![\d.]*\d)", text, re.IGNORECASE) if stated else []
    return str(results[-1]) if results else ""


def read_labelled_number(reply: str, label: str) -> float | None:
    """The number after the last "label:" that has one. "0 or 1" is none."""
    pattern = rf"\b{re.escape(label)}[\"']? ?[:=]\s?[\"']?({NUMBER})( ?(?:or|to|[/-]) ?\d)?"
    found = re.findall(pattern, final_text(reply, in_parts=True), re.IGNORECASE)
    return _value(found[-1][0]) if found and not found[-1][1] else None


def _value(digits: str) -> float:
    return float(digits.replace(",", ""))


# Ratings on a small scale, such as 1 to 5.

_RATING = r"(-?\d{1,9}(?:\.\d{1,9})?)(?: ?(?:/|out of) ?(\d{1,9}))?"
_BARE = re.compile(rf"[\s\"'(\[]{{0,4}}{_RATING}[\s\"')\].]{{0,4}}")
# A rating ends its line or its clause: "Reasoning: 1 object changed" holds none.
_LABELLED = re.compile(
    rf"[:=] ?[\"'(\[]?{_RATING}(?=[\"')\]]?\.?(?: ?[,;}}|(]| - |\n|\Z|(?<=\.) | [A-Za-z ]{{1,40}}:))"
)
_FAILURE = re.compile(r"\W{0,4}(?:error|exception|traceback)\b", re.IGNORECASE)
_NAMES_A_MARK = re.compile(r"score|rating|mark|grade", re.IGNORECASE)
_RATING_WINDOW = 40


def read_ratings(reply: str, count: int, lowest: int = 1, highest: int = 5) -> list[float] | None:
    """Exactly `count` ratings, each after a colon, or one rating alone. One that is off the scale spoils the reply."""
    text = final_text(reply, in_parts=count > 1)
    if _FAILURE.match(text):
        return None
    bare = _BARE.fullmatch(text)
    found = [bare] if bare else list(_LABELLED.finditer(text))
    if len(found) > count:
        labels = (text[max(0, match.start() - _RATING_WINDOW) : match.start()].rpartition("\n")[2] for match in found)
        found = [
            rating for rating, label in zip(found, labels, strict=True) if _NAMES_A_MARK.search(label.split(",")[-1])
        ]
    fits = all(lowest <= float(match[1]) <= highest and match[2] in (None, str(highest)) for match in found)
    return [float(match[1]) for match in found] if fits and len(found) == count else None


def read_rating(reply: str, lowest: int = 1, highest: int = 5) -> float | None:
    ratings = read_ratings(reply, 1, lowest, highest)
    return ratings[0] if ratings else None


# The box that a reply gives.

# Digits inside a word, as in "x1" or "bbox_2d", are no coordinate.
_COORDINATE = r"(?<![\w.])-?(?:\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})(?!\.?\d)(?:px)?"
_NAMED = re.compile(
    rf"\b(x_?(?:[12]|min|max)|y_?(?:[12]|min|max)|left|top|right|bottom)[\"']? ?[:=] ?[\"']?({_COORDINATE})"
)
_CORNERS = (("x1", "xmin", "left"), ("y1", "ymin", "top"), ("x2", "xmax", "right"), ("y2", "ymax", "bottom"))
_TOKEN = re.compile(r"<(?:loc|bin)_?(\d{1,9})>")
_BETWEEN = r"(?:[\s,;\"']{1,8}|[)\]][\s,-]{0,3}(?:(?:to|and) )?[(\[])"
_RUN = re.compile(rf"{_COORDINATE}(?:{_BETWEEN}{_COORDINATE})*+")
_ONE = re.compile(_COORDINATE)
_ANNOUNCED = re.compile(r"\b(?:final|answer)\b\D{0,40}\Z")
_BOX_WINDOW = 48


def read_box(reply: str) -> Box | None:
    """Left, top, right and bottom, on the reply's own scale. Of several boxes, only one called the answer counts."""
    text = _TOKEN.sub(r" \1 ", final_text(reply).casefold())
    runs = [(run.start(), _ONE.findall(run[0])) for run in _RUN.finditer(text)]
    listed = [(start, numbers) for start, numbers in runs if len(numbers) == 4]
    stated = [numbers for start, numbers in listed if _ANNOUNCED.search(text[max(0, start - _BOX_WINDOW) : start])]
    candidates = stated[-1:] or [numbers for _, numbers in listed] or [_by_name(text)]
    boxes = {tuple(float(number.removesuffix("px")) for number in numbers) for numbers in candidates}
    if len(boxes) != 1 or len(box := boxes.pop()) != 4:
        return None
    left, top, right, bottom = box
    return (left, top, right, bottom) if left < right and top < bottom else None


def _by_name(text: str) -> list[str]:
    named = [(name.replace("_", ""), number) for name, number in _NAMED.findall(text)]
    corners = [{number for name, number in named if name in names} for names in _CORNERS]
    return [corner.pop() for corner in corners] if all(len(corner) == 1 for corner in corners) else []
