"""The class or the name that a reply gives."""

import re
from collections.abc import Iterable

from sgcore.words import NEGATIONS, Phrase, words
from sgeval.metrics.parsers.number import stated_answer
from sgeval.metrics.rules.answers import read_answer

_ENTRY_END = re.compile(r"[,;\n]")
_ASIDE = re.compile(r",? (?:with|at|because|since) | \(")
_COPULA = re.compile(r" (?:is|was|are|were):? ")
_DESCRIBES = re.compile(r"(?:the|it|that|this|in|according|based)\b", re.IGNORECASE)
_LONGEST_SENTENCE = 300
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


def read_name(reply: str, question: str) -> Phrase:
    """What one sentence offers as the name: "The city that leads is Oslo", "Oslo is first" or "Oslo leads"."""
    text = stated_answer(reply, question)
    if len(text) > _LONGEST_SENTENCE or "\n" in text or ". " in text or NEGATIONS.intersection(words(text)):
        return ()
    *subject, complement = _COPULA.split(text)
    if subject:
        return words(_ASIDE.split(complement)[0] if _DESCRIBES.match(text) else subject[0])
    asked, said = set(words(question)), words(text)
    end = next((place for place, word in enumerate(said) if place and word in asked), len(said))
    return () if "or" in said else said[:end]
