"""Marks on a small scale, such as 1 to 5."""

import re

from sgeval.metrics.parsers.text import final_text

_NUMBER = r"(-?\d{1,9}(?:\.\d{1,9})?)(?: ?(?:/|out of) ?(\d{1,9}))?"
_BARE = re.compile(rf"[\s\"'(\[]{{0,4}}{_NUMBER}[\s\"')\].]{{0,4}}")
# A mark ends its line or its clause: "Reasoning: 1 object changed" holds none.
_LABELLED = re.compile(
    rf"[:=] ?[\"'(\[]?{_NUMBER}(?=[\"')\]]?\.?(?: ?[,;}}|(]| - |\n|\Z|(?<=\.) | [A-Za-z ]{{1,40}}:))"
)
_FAILURE = re.compile(r"\W{0,4}(?:error|exception|traceback)\b", re.IGNORECASE)
_NAMES_A_MARK = re.compile(r"score|rating|mark|grade", re.IGNORECASE)
_WINDOW = 40


def read_ratings(reply: str, count: int, lowest: int = 1, highest: int = 5) -> list[float] | None:
    """Exactly `count` marks, each after a colon, or one mark alone. One that is off the scale spoils the reply."""
    text = final_text(reply, in_parts=count > 1)
    if _FAILURE.match(text):
        return None
    bare = _BARE.fullmatch(text)
    found = [bare] if bare else list(_LABELLED.finditer(text))
    if len(found) > count:
        labels = (text[max(0, mark.start() - _WINDOW) : mark.start()].rpartition("\n")[2] for mark in found)
        found = [mark for mark, label in zip(found, labels, strict=True) if _NAMES_A_MARK.search(label.split(",")[-1])]
    fits = all(lowest <= float(mark[1]) <= highest and mark[2] in (None, str(highest)) for mark in found)
    return [float(mark[1]) for mark in found] if fits and len(found) == count else None


def read_rating(reply: str, lowest: int = 1, highest: int = 5) -> float | None:
    marks = read_ratings(reply, 1, lowest, highest)
    return marks[0] if marks else None
