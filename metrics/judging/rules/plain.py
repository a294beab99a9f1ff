"""Which answers the rules may settle: short ones and sentences of one clause, in words that they know."""

import re
from itertools import pairwise

from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import DARK_SHADES, LIGHT_SHADES, Mention
from sgcore.lexicon.words import NEGATIONS, words
from sgcore.protocols import JudgeRequest
from sgeval.metrics.parsers.free_text import BREAK, Answer

COPULAS = frozenset(("is", "are", "was", "were"))
PRONOUNS = frozenset(("it", "he", "she", "they", "him", "her", "them", "this", "that", "there", "each", "other"))
IMAGE_WORDS = frozenset(("image", "picture", "photo", "photograph", "scene", "foreground", "background", "frame"))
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
        elif word == "in" and (following in IMAGE_WORDS or following == "color"):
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
