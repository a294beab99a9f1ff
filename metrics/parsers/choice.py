"""The option, label, or yes or no that a reply chooses."""

import re
from collections.abc import Iterable, Mapping

from sgcore.lexicon.words import NEGATIONS, Phrase, words
from sgeval.metrics.parsers.free_text import read_answer
from sgeval.metrics.parsers.number import stated_answer
from sgeval.metrics.parsers.text import final_text, shrugs_near

# The option that a reply chooses.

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
    named = options_named(text, options)
    return named[0] if len(named) == 1 else None


def options_named(text: str, options: Mapping[str, str]) -> list[str]:
    """The letters of the options whose words are asserted. The longest wins, so "left front" hides "left"."""
    answer = read_answer(text)
    phrases = sorted(((words(option), letter) for letter, option in options.items()), key=lambda p: -len(p[0]))
    if exact := [letter for phrase, letter in phrases if phrase and phrase == words(text)]:
        return exact
    chosen, start = set(), 0
    while start < len(answer.words):
        fitting = [(p, letter) for p, letter in phrases if p and answer.words[start : start + len(p)] == p]
        if fitting and not answer.denied[start]:
            chosen |= {letter for phrase, letter in fitting if phrase == fitting[0][0]}
        start += len(fitting[0][0]) if fitting else 1
    return [] if answer.shrugs else sorted(chosen)


# Yes or no.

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
_YES_NO_WINDOW = 16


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
        and not _UNSURE.search(text[max(0, word.start() - _YES_NO_WINDOW) : word.start()])
    ]
    if found and not any(map(str.isalnum, text[: found[0].start()])):
        return found[0][0] == "yes"
    if len({word[0] for word in found}) != 1 or shrugs_near(text, found[-1].start()):
        return None
    return found[0][0] == "yes"


# The class or the name that a reply gives.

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
