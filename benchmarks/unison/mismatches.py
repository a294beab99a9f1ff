"""The mismatches that a model claims in an ME dialogue."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import pairwise

from sgeval.metrics.parsers.text import final_text

MOST_RATED = 30

# Merging is quadratic. Claims beyond these limits, far more than a dialogue holds, merge only if they are equal.
_MOST_COMPARED = 200
_MOST_CHARACTERS_COMPARED = 40_000
_SHORTEST = 3

_LEADING_NO = re.compile(r"\Ano(?!\w)[\s.,:;]*+", re.IGNORECASE)
_MARKER = re.compile(r"(?<!\w)(\d{1,2})\s*+[.)](?!\d)")
_BEFORE_AN_ENTRY = re.compile(r"(?:\A|[:,.;\]\n])[ (]{0,3}\Z")
_OPENS_WITH_YES = re.compile(r"\W{0,4}yes\b", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:but|however|except|although|though|apart from)\b|(?<!\w)1 ?[.)](?!\d)", re.IGNORECASE)
_NOTHING_FOUND = re.compile(
    r"(?:no[.,:;]? )?(?:(?:there (?:are|is)|i (?:see|find|found)) )?no (?:\w+ )?(?:mismatch|difference|discrepanc)\w*"
    r"(?: (?:(?:were|was|are|is) )?(?:found|detected|remain\w*|left))?[.!]?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[a-z]{3,}")
_IGNORED = frozenset(
    _WORD.findall(
        """all also and any appear appeared appears are been being between both but caption depict depicted depicts
        describe described describes did difference differences discrepancies discrepancy does done each few for from
        had has have her here him his however image images instead its less many mention mentioned mentions mismatch
        mismatches more much not now one only our photo picture present say says scene seen she show showing shown
        shows some state stated states still such text than that the their them then there these they this those very
        visible was wear wearing wears were whereas which while with without worn you your"""
    )
)


def native_claims(reply: str) -> list[str]:
    text = _LEADING_NO.sub("", reply.strip())
    return [] if text.lower() == "yes" else _pieces(text, list(_MARKER.finditer(text)))


def is_all_clear(reply: str) -> bool:
    text = final_text(reply)
    return bool(_NOTHING_FOUND.fullmatch(text) or (_OPENS_WITH_YES.match(text) and not _RESERVATION.search(text)))


def careful_claims(reply: str) -> list[str]:
    """A number is a marker only where an entry can start, or if it is the next of its list."""
    if is_all_clear(reply):
        return []
    text, markers = _LEADING_NO.sub("", final_text(reply)), list[re.Match[str]]()
    for marker in _MARKER.finditer(text):
        before = text[max(0, marker.start() - 5) : marker.start()]
        is_next = int(marker[1]) == (int(markers[-1][1]) + 1 if markers else 1)
        if _BEFORE_AN_ENTRY.search(before) or (is_next and (markers or not before.endswith("("))):
            markers.append(marker)
    return _pieces(text, markers)


def _pieces(text: str, markers: list[re.Match[str]]) -> list[str]:
    if markers:
        cuts = pairwise([*(marker.start() for marker in markers), len(text)])
        pieces = (_MARKER.sub("", text[start:end].strip().strip(",;").strip(), 1).strip() for start, end in cuts)
        return [piece for piece in pieces if len(piece) >= _SHORTEST]
    clauses = [clause for clause in map(str.strip, text.split(";")) if len(clause) >= _SHORTEST]
    return clauses if len(clauses) > 1 else [text] if len(text) >= _SHORTEST else []


def merge(claims: Iterable[str]) -> list[str]:
    """Without those that say again what an earlier one said."""
    distinct: dict[str, str] = {}
    for claim in claims:
        distinct.setdefault(claim.lower(), claim)
    kept, earlier, characters = [], list[tuple[SequenceMatcher[str], frozenset[str]]](), 0
    for number, (lowered, claim) in enumerate(distinct.items()):
        characters += len(claim)
        if number < _MOST_COMPARED and characters <= _MOST_CHARACTERS_COMPARED:
            words = frozenset(_WORD.findall(lowered)) - _IGNORED
            if any(_repeats(lowered, words, *other) for other in earlier):
                continue
            earlier.append((SequenceMatcher(None, "", lowered), words))
        kept.append(claim)
    return kept


def _repeats(claim: str, words: frozenset[str], matcher: SequenceMatcher[str], others: frozenset[str]) -> bool:
    if words and len(words & others) / len(words | others) >= 0.6:
        return True
    matcher.set_seq1(claim)
    return all(ratio() > 0.85 for ratio in (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio))
