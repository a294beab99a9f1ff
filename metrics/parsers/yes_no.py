"""Yes or no."""

import re

from sgeval.metrics.parsers.text import final_text, shrugs_near

_STATED = re.compile(r"\b(?:answer|verdict)[\"']? ?(?:is|would be|[:=])[\s:\"'(\[]{0,4}(yes|no)\b(?![-'/]| or\b)")
_WORD = re.compile(r"(?<![\w'-])(yes|no)(?![\w'-])")
_BOTH = re.compile(r"\b(?:yes ?(?:/|or|and|nor) ?no|no ?(?:/|or|and|nor) ?yes)\b")
_UNSURE = re.compile(r"\b(?:maybe|perhaps|possibly|not|neither|whether)[\s,]{1,3}\Z")
# "No" before a noun is an adjective: "no doubt", "no way to tell".
_ENDS_CLAUSE = re.compile(r"\s{0,2}(?:\Z|[^\w\s]|\n)| (?:it|there|the|this|that|they|he|she|i|a|an|because|since)\b")
# In "No, I cannot tell", the no is a refusal to answer.
_REFUSAL = re.compile(
    r"\W{1,4}(?:i|it|this|that)(?: (?:cannot|can't|can not|(?:am|is) (?:unable|impossible) to)"
    r" (?:tell|say|answer|determine|be determined)| (?:do not|don't) know|(?: am|'m) (?:not sure|unsure))\b"
)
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
        and not (word[0] == "no" and _REFUSAL.match(text, word.end()))
        and not _UNSURE.search(text[max(0, word.start() - _WINDOW) : word.start()])
    ]
    if found and not any(map(str.isalnum, text[: found[0].start()])):
        return found[0][0] == "yes"
    if len({word[0] for word in found}) != 1 or shrugs_near(text, found[-1].start()):
        return None
    return found[0][0] == "yes"
