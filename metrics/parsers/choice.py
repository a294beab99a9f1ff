"""The option that a reply chooses."""

import re
from collections.abc import Mapping

from sgcore.words import words
from sgeval.metrics.parsers.text import final_text
from sgeval.metrics.rules.answers import read_answer

# A letter that stands alone, and is no part of "3D", "I'm", "A-frame" or "e.g.".
_LETTER = re.compile(r"(?<![^\W_])(?<!\w['.-])[A-Za-z](?![^\W_]|['.-][^\W_])")
_ANNOUNCED = re.compile(
    r"""(?:\b(?:answer(?:\ option|\ to\ th\w+\ question)?|choice|(?:best|correct|right|final)\ option)
        ["']?\ ?(?:is|would\ be|should\ be|must\ be|[:=>-])
        |\b(?:choose|pick|select|go\ with))
        [\s:"'(\[{]{0,6}(?:(?:option|choice)\ [(\[]?)?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIED_BEFORE = re.compile(
    r"(?:\bnot|n't|\bnor|\bneither|\bnever|rather than|instead of|other than|rule out|eliminate)"
    r"(?: (?:be|choose|pick|select))? (?:option )?[(\[]?\Z",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(r"[)\]]? (?:is (?:not|wrong|incorrect)|isn't|cannot|can't|does not|doesn't)\b")
_ALTERNATIVE = re.compile(r"[)\]]?(?:,? (?:or|and) |[,/] ?)(?:option )?[(\[]?(?:[B-HJ-Z]\b|[AI]\b(?! [a-z]))")
# "A" and "I" before a word are English, unless what follows could only be said of an option.
_AS_A_WORD = re.compile(r" (?!(?:is|because|since|as|or|and|seems|looks|fits|matches|shows|best fits)\b)[\w\"']")
_NAMED = re.compile(r"\b(?:option|choice|letter) \Z", re.IGNORECASE)
_ALONE = re.compile(r"[(\[]?([A-Z])[)\]]?\.?")
_WINDOW = 48


def read_choice(reply: str, options: Mapping[str, str]) -> str | None:
    """`options` maps capital letters to their texts, which may be empty. The last stated answer wins."""
    text = final_text(reply)
    if (bare := text.strip(" ()[]{}.:\"'").upper()) in options:
        return bare
    stated: list[str | None] = []
    named: dict[str, None] = {}
    headings = []
    for found in _LETTER.finditer(text):
        letter, (start, end) = found[0], found.span()
        if letter.upper() not in options:
            continue
        before = text[max(0, start - _WINDOW) : start]
        is_word = (letter in "AI" or letter.islower()) and _AS_A_WORD.match(text, end) and not _NAMED.search(before)
        if is_word or _DENIED_BEFORE.search(before) or _DENIED_AFTER.match(text, end):
            continue
        if _ANNOUNCED.search(before):
            stated.append(None if _ALTERNATIVE.match(text, end) else letter.upper())
        elif letter.isupper() or (before.endswith("(") and text.startswith(")", end)):
            named[letter.upper()] = None
            if before.removesuffix("(")[-1:] in ("", "\n") and text[end : end + 1] in (".", ")", ":", "\n"):
                headings.append((start, letter.upper()))
    if stated:
        return stated[-1]
    *_, before_last, last = "", *text.split("\n")[-2:]
    if (alone := _ALONE.fullmatch(last)) and alone[1] in options and not _ALONE.fullmatch(before_last):
        return alone[1]
    if len(headings) == 1 and not _ALTERNATIVE.match(text, headings[0][0] + 1):
        place, letter = headings[0]
        if place < 2 or place >= len(text) - len(last):
            return letter
    if named:
        return next(iter(named)) if len(named) == 1 else None
    return _by_text(text, options)


def _by_text(text: str, options: Mapping[str, str]) -> str | None:
    """The one option whose words are asserted. The longest wins, so "left front" hides "left"."""
    answer = read_answer(text)
    phrases = sorted(((words(option), letter) for letter, option in options.items()), key=lambda p: -len(p[0]))
    if exact := [letter for phrase, letter in phrases if phrase and phrase == words(text)]:
        return exact[0] if len(exact) == 1 else None
    chosen, start = set(), 0
    while start < len(answer.words):
        fitting = [(p, letter) for p, letter in phrases if p and answer.words[start : start + len(p)] == p]
        if fitting and not answer.denied[start]:
            chosen |= {letter for phrase, letter in fitting if phrase == fitting[0][0]}
        start += len(fitting[0][0]) if fitting else 1
    return chosen.pop() if len(chosen) == 1 and not answer.shrugs else None
