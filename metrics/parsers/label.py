"""The class that a reply names."""

import re
from collections.abc import Iterable

from metrics.parsers.number import stated_answer
from metrics.rules.answers import read_answer
from sgcore.words import words

_ENTRY_END = re.compile(r"[,;\n]")
_SHORTEST_LIST = 3
_LONGEST_NAME = 2


def read_label(reply: str, labels: Iterable[str]) -> str | None:
    """The one label that is asserted in whole words. A reply that lists names has chosen none, known or not."""
    text = stated_answer(reply)
    lengths = [len(entry.split()) for entry in _ENTRY_END.split(text) if entry.strip()]
    if len(lengths) >= _SHORTEST_LIST and max(lengths) <= _LONGEST_NAME:
        return None
    answer, phrases = read_answer(text), {words(label): label for label in labels}
    named = {
        phrases[phrase]
        for length in set(map(len, phrases))
        for start, denied in enumerate(answer.denied)
        if not denied and (phrase := answer.words[start : start + length]) in phrases
    }
    return named.pop() if len(named) == 1 and not answer.shrugs else None
