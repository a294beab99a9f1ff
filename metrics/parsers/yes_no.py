"""Yes or no."""

import re

from metrics.parsers.text import final_text
from metrics.rules.answers import read_answer

_STATED = re.compile(r"\b(?:answer|verdict)[\"']? ?(?:is|would be|[:=])[\s:\"'(\[]{0,4}(yes|no)\b(?![-'/]| or\b)")
_WORD = re.compile(r"(?<![\w'-])(yes|no)(?![\w'-])")
_BOTH = re.compile(r"\b(?:yes ?(?:/|or|and|nor) ?no|no ?(?:/|or|and|nor) ?yes)\b")
_UNSURE = re.compile(r"\b(?:maybe|perhaps|possibly|not|neither|whether)[\s,]{1,3}\Z")
# "No" before a noun is an adjective: "no doubt", "no way to tell".
_ENDS_CLAUSE = re.compile(r"\s{0,2}(?:\Z|[^\w\s]|\n)| (?:it|there|the|this|that|they|he|she|i|a|an|because|since)\b")
_WINDOW = 16


def read_yes_no(reply: str) -> bool | None:
    """The last stated answer wins; failing that, the opening word; failing that, the only yes or no in the text."""
    text = _BOTH.sub("either", re.sub(r"\bnope\b", "no", final_text(reply).casefold()))
    if stated := _STATED.findall(text):
        return bool(stated[-1] == "yes")
    found = [
        word
        for word in _WORD.finditer(text)
        if (word[0] == "yes" or _ENDS_CLAUSE.match(text, word.end()))
        and not _UNSURE.search(text[max(0, word.start() - _WINDOW) : word.start()])
    ]
    if found and not any(map(str.isalnum, text[: found[0].start()])):
        return found[0][0] == "yes"
    if len({word[0] for word in found}) != 1 or read_answer(text).shrugs:
        return None
    return found[0][0] == "yes"
