"""Answers to a question that names its options in words, as "Is the cup left or right of the plate?" does."""

from collections.abc import Mapping
from dataclasses import replace

from sgcore.facts import TOP_GRADE
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import NEAR_GRADE
from sgcore.lexicon.words import words
from sgcore.limits import ANSWER
from sgcore.protocols import JudgeRequest, Verdict
from sgeval.metrics.judging.rules.claims import by_rule
from sgeval.metrics.judging.rules.settle import asserted, settle
from sgeval.metrics.parsers.choice import options_named
from sgeval.metrics.parsers.reply import read_reply


def judge_options(request: JudgeRequest, options: Mapping[str, str], lexicon: Lexicon) -> Verdict | None:
    """None for an answer in other words than the options', which is then judged as an open one."""
    if len(request.answer) > ANSWER.value:
        return None
    request = asserted(replace(request, answer=read_reply(request.answer, request.question).text))
    if words(request.answer) in (("yes",), ("no",), ("both",), ("neither",), ("either",)):
        return by_rule(0, "chooses no option")
    named = [options[letter] for letter in options_named(request.answer, options)]
    # A sentence about a relation may tell it from the other end, or use "on" in passing.
    is_sentence = request.kind == "relation" and words(request.answer) not in map(words, options.values())
    if (is_sentence or not named) and (verdict := settle(request, lexicon)):
        # Among named options, a vaguer answer or a hedge has chosen none.
        return verdict if (verdict.grade or 0) >= NEAR_GRADE else replace(verdict, grade=0)
    if len(named) == 1 and not (is_sentence and _starts_with_object(request)):
        return by_rule(TOP_GRADE * (named[0] in request.gold), f"chooses {named[0]}")
    if named[1:] and len(words(request.answer)) <= 2 + sum(len(words(option)) + 2 for option in named):
        return by_rule(0, "names several options")
    return None


def _starts_with_object(request: JudgeRequest) -> bool:
    said, subject, target = words(request.answer), words(request.subject)[-1:], words(request.object)[-1:]
    first = next((word for word in said if (word,) in (subject, target)), None)
    verb = next((place for place, word in enumerate(said) if word in ("is", "are")), 0)
    return (first,) == target and first in said[:verb]
