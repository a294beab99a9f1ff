"""A free-text answer, as words that are asserted or denied."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from sgcore.lexicon.concepts import Concepts, Mention
from sgcore.lexicon.words import NEGATIONS, Phrase, contains, words

# Stands between clauses, so that no phrase is found across two.
BREAK = ","


_LOOK_AHEAD = 16


_CLAUSE_BREAK = re.compile(r"[;:!?\n]|[.,](?!\d)|\b(?:but|however|though|although|while|whereas|because)\b", re.I)


_CONTRAST = re.compile(r"\b(?:rather than|instead of|other than|anything but)\b", re.I)


_NOT_A_DENIAL = re.compile(r"\b(?:not (?:only|just)|no doubt|without (?:a )?doubt)\b", re.I)


_COPULAS = frozenset(("is", "are", "was", "were"))


_SHRUGS = [
    words(text)
    for text in (
        *(f"not {verb}" for verb in ("know", "tell", "sure", "see", "determine", "say", "answer", "confirm")),
        *(f"{hard} to {verb}" for hard in ("hard", "impossible", "unable") for verb in ("tell", "say", "determine")),
        "not be determined",
        "not possible",
        "not visible",
        "no idea",
        "unknown",
        "unclear",
        "unanswerable",
    )
]


@dataclass(frozen=True)
class Answer:
    """`denied[i]` is set where a negation comes before word i in its clause."""

    words: Phrase
    denied: tuple[bool, ...]

    @property
    def shrugs(self) -> bool:
        return any(contains(self.words, shrug) for shrug in _SHRUGS)

    def between(self, first: Mention, second: Mention) -> Phrase:
        return self.words[first.end : second.start]

    @cached_property
    def _breaks(self) -> list[int]:
        """Ends with the answer's end, as a name made of commas can take in the last break."""
        return [*(place for place, word in enumerate(self.words) if word == BREAK), len(self.words)]

    def clause_end(self, mention: Mention) -> int:
        return self._breaks[bisect_left(self._breaks, mention.end)]

    def rest_of_clause(self, mention: Mention) -> Phrase:
        """Its first words: a runaway answer may be one endless clause."""
        return self.words[mention.end : min(self.clause_end(mention), mention.end + _LOOK_AHEAD)]

    def names(self, labels: Concepts, also: Iterable[str]) -> list[Mention]:
        return labels.mentions(self.words, [labels.concept(label) for label in also if label])


def read_answer(text: str, question: str = "") -> Answer:
    """A negation that repeats the question's ends with the subject: "the no parking sign is red" denies no colour."""
    asked = words(question)
    spoken: list[str] = []
    denied: list[bool] = []
    for clause in _CLAUSE_BREAK.split(_CONTRAST.sub(", not", _NOT_A_DENIAL.sub("", text))):
        negated = repeated = False
        for word, following in pairwise((*words(clause), BREAK, BREAK)):
            negated = negated and word != "and" and not (repeated and word in _COPULAS)
            spoken.append(word)
            denied.append(negated)
            if word in NEGATIONS:
                negated, repeated = True, (repeated or not negated) and contains(asked, (word, following))
    return Answer(tuple(spoken), tuple(denied))
