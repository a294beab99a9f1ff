"""A free-text answer, as words that are asserted or denied."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import DARK_SHADES, LIGHT_SHADES, Concepts, Mention
from sgcore.lexicon.words import NEGATIONS, Phrase, contains, words
from sgcore.protocols import JudgeRequest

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


# Which answers the rules may settle: short ones and sentences of one clause, in words that they know.

COPULAS = frozenset(("is", "are", "was", "were"))
PRONOUNS = frozenset(("it", "he", "she", "they", "him", "her", "them", "this", "that", "there", "each", "other"))
PICTURE_WORDS = frozenset(("image", "picture", "photo", "photograph", "scene", "foreground", "background", "frame"))
JOINING = frozenset((BREAK, "and", "or", "maybe", "perhaps", "possibly", "probably"))
# These add nothing to a value or a predicate.
_IDLE = frozenset(words("color colored made of very mostly up down located his its their says reads"))
_LONGEST = 48


def word_classes(request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> str | None:
    """One letter for each word or known phrase; None for an answer that is too long to be plain.

    N is a name, O one that is asked about, V a value, P a predicate, c a copula, r a pronoun, & a joining word or a
    break, ! a negation, q another word of the question, g an unknown verb, and ? any other word.
    """
    if len(answer.words) > _LONGEST:
        return None
    labels, said, asked = lexicon.labels, answer.words, set(words(request.question))
    golds = [words(gold) for gold in request.gold]
    ours = [labels.concept(label) for label in (request.subject, request.object) if label]
    found = {
        "P": lexicon.predicates.mentions(said, golds if request.kind == "relation" else ()),
        "N": answer.names(labels, (request.subject, request.object, *(request.gold * (request.kind == "object")))),
        "V": lexicon.values.mentions(said, golds if request.kind == "attribute" else ()),
    }
    classes = [_of_word(word, asked) for word in said]
    # Of two readings the later wins. A value before a name is never a name, as in "an orange cat".
    for letter in {"object": "VPN", "attribute": "NPV", "relation": "VNP"}[request.kind]:
        for mention in found[letter]:
            if letter != "V" or not _is_other_word(mention, answer):
                is_ours = letter == "N" and any(labels.overlap(label, mention.concept) for label in ours)
                classes[mention.start : mention.end] = [
                    "O" if is_ours else letter,
                    *[""] * (mention.end - mention.start - 1),
                ]
    for place, (word, following) in enumerate(pairwise(said)):
        is_shade = word in LIGHT_SHADES | DARK_SHADES and classes[place + 1] == "V"
        if is_shade or (
            lexicon.values.is_listed((word,)) and classes[place] == "N" and classes[place + 1] in ("N", "O")
        ):
            classes[place] = "V"
        elif word == "in" and (following in PICTURE_WORDS or following == "color"):
            classes[place : place + 2] = "", ""
        elif (word, following) == ("relative", "to"):
            classes[place : place + 2] = "P", ""
    return "".join(classes).strip("&")


def fits(classes: str | None, pattern: str) -> bool:
    return classes is not None and re.fullmatch(pattern, classes, re.VERBOSE) is not None


def _of_word(word: str, asked: set[str]) -> str:
    for letter, listed in (("c", COPULAS), ("r", PRONOUNS), ("&", JOINING), ("!", NEGATIONS), ("", _IDLE)):
        if word in listed:
            return letter
    if word[0].isdecimal():
        return "V"
    return "q" if word in asked else "g" if word.endswith(("ing", "ed")) else "?"


def _is_other_word(value: Mention, answer: Answer) -> bool:
    """ "On" before a name is a preposition, and "no" before anything a negation."""
    return answer.words[value.start : value.end] in (("on",), ("no",)) and bool(answer.rest_of_clause(value))
