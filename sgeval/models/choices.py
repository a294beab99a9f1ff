"""A closed question, put in words to a model whose options cannot be scored as continuations."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase

import numpy as np
from scipy.special import log_softmax

from sgcore.protocols import Choice, Floats
from sgeval.metrics.parsers.choice import read_choice, read_yes_no

CHOICE_TOKENS = 16
# The log-probability of an option that was not chosen, when only the reply's text is known.
_NOT_CHOSEN = -5.0
_YES_NO = ("Yes", "No")


def pose(choice: Choice) -> tuple[str, Sequence[str]]:
    """The prompt, and each option's one-token label. More options than letters have none."""
    if choice.options == _YES_NO:
        return f"{choice.question}\nReply with one word: yes or no.", _YES_NO
    question = f"{choice.question}\n{choice.lead} ..." if choice.lead else choice.question
    if len(choice.options) > len(ascii_uppercase):
        return f"{question}\nReply with exactly one of: {', '.join(choice.options)}.", ()
    labels = ascii_uppercase[: len(choice.options)]
    listed = "\n".join(f"{label}. {option}" for label, option in zip(labels, choice.options, strict=True))
    return f"{question}\n{listed}\nReply with one letter.", labels


def attempts(prompt: str, allowed: Sequence[str]) -> tuple[str, str]:
    return prompt, f"{prompt}\nIf unsure, take the likeliest. Your whole reply must be one of: {', '.join(allowed)}."


def as_certain(chosen: int, choice: Choice) -> Floats:
    return np.asarray(log_softmax(np.where(np.arange(len(choice.options)) == chosen, 0, _NOT_CHOSEN)))


def choice_in_words(choice: Choice, ask: Callable[[str], str]) -> Floats:
    """For a model that gives no probabilities. NaN if no reply names an option."""
    prompt, labels = pose(choice)
    for text in attempts(prompt, labels or choice.options):
        if (chosen := chosen_option(ask(text), choice.options, labels)) is not None:
            return as_certain(chosen, choice)
    return np.full(len(choice.options), np.nan)


def chosen_option(text: str, options: Sequence[str], labels: Sequence[str]) -> int | None:
    if labels == _YES_NO:
        return None if (said := read_yes_no(text)) is None else int(not said)
    names = list(labels) or [f"#{number}" for number in range(len(options))]
    found = read_choice(text, dict(zip(names, options, strict=True)))
    return None if found is None else names.index(found)
