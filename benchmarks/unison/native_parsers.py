"""How Unison's scorer reads replies, faults included."""

import re
from collections.abc import Mapping

UNKNOWN = "unknown"

# What pandas reads as a missing value.
_MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "NULL", "null", "<NA>", "#NA", "#N/A", "#N/A N/A", "-NaN", "-nan"),
) | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
_YES_OR_NO = re.compile(r"(?<![a-z])(?:yes|no)(?![a-z])")
_OPTION_STEPS = (
    re.compile(r"\A([A-Z])(?![A-Za-z])"),
    re.compile(r"(?:\(|answer(?:[:\s]++|\s++is\s++))([a-z])(?![a-z])", re.IGNORECASE),
    re.compile(r"(?<!\w)([A-Z])(?!\w)"),
)
_NUMBER = re.compile(r"[-+]?(?:\d++(?:\.\d++)?|\.\d++)")
_KEYED_BOX = re.compile(r'"bbox_2d"\s*+:\s*+\[([^\]]++)\]')
_STRETCH = re.compile(r"[^\s\"']+")
_SUFFIX = re.compile(r"\.(?:png|jpe?g|webp|bmp|gif)", re.IGNORECASE)
_MARK = re.compile(r":\s*+([1-5])(?!\w)")
_LONE_DIGIT = re.compile(r"(?<!\w)[0-5](?!\w)")


def unless_missing(cell: str) -> str:
    return "" if cell in _MISSING or cell.lower() in ("nan", "none") else cell


def yes_no(reply: str) -> str:
    return found[0] if (found := _YES_OR_NO.search(reply.lower())) else UNKNOWN


def option(reply: str, options: Mapping[str, str]) -> str:
    """`options` has capital letters as its keys."""
    text = reply.strip()
    for step in _OPTION_STEPS:
        if (found := step.search(text)) and found[1].upper() in options:
            return found[1].upper()
    lowered = text.lower()
    return next((letter for letter, words in options.items() if reply and words.lower() in lowered), UNKNOWN)


def numbers(text: str) -> list[float]:
    return list(map(float, _NUMBER.findall(text)))


def box_numbers(reply: str) -> list[float]:
    # Without the tail that has no closing bracket, no attempt runs to the end only to fail.
    keyed = _KEYED_BOX.search(reply, 0, reply.rfind("]") + 1)
    return numbers(keyed[1] if keyed else reply)[:4]


def picture_name(reply: str) -> str | None:
    text = reply.strip()
    if _SUFFIX.fullmatch(text, max(0, text.rfind("."))):
        return text
    for stretch in _STRETCH.finditer(text):
        if ends := [suffix.end() for suffix in _SUFFIX.finditer(stretch[0], 1)]:
            return stretch[0][: ends[-1]]
    return None


def on_unit_scale(mark: float) -> float:
    return max(0.0, (mark - 1) / 4)


def capped_rating(marks: list[float]) -> float:
    """An edit that was not carried out earns nothing for its looks."""
    return on_unit_scale(sum(min(mark, marks[0]) for mark in marks) / len(marks))


def edit_rating(reply: str) -> float:
    lines = (line for line in reply.split("\n") if not line.lstrip().lower().startswith("brief reasoning"))
    marks = [float(found[1]) for line in lines if (found := _MARK.search(line))]
    return capped_rating(marks[:3]) if marks else mismatch_rating(reply)


def mismatch_rating(reply: str) -> float:
    found = None if reply.startswith("ERROR:") else _LONE_DIGIT.search(reply)
    return on_unit_scale(int(found[0])) if found else 0.0
