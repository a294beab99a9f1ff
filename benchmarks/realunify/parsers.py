"""How RealUnify's and lmms-eval's own code read replies, faults included. Facts never use these."""

import re

_LEAD_INS = (
    "The best answer is",
    "The correct answer is",
    "The answer is",
    "The answer",
    "The best option is",
    "The correct option is",
    "Best answer:",
    "Best option:",
)
_CAPITAL = re.compile("[A-D]")
_LONG_REPLY = 10


def native_verdict(reply: str) -> str:
    """Substrings count, so "eyes" is yes and "cannot" is no."""
    lowered = reply.lower()
    return next((word for word in ("yes", "no") if word in lowered), lowered)


def native_letter(response: str) -> str:
    for phrase in (*_LEAD_INS, "Answer"):
        response = response.replace(phrase, "")
    return _first_capital(response)


def lmms_eval_letter(response: str) -> str:
    rest = response.strip()
    for phrase in (*_LEAD_INS, "Answer:", "Answer is", "Answer"):
        if rest[: len(phrase)].lower() == phrase.lower():
            rest = rest[len(phrase) :].strip()
    if len(rest.split(maxsplit=_LONG_REPLY)) > _LONG_REPLY and not _first_capital(rest):
        return ""
    return _first_capital(rest.upper())


def _first_capital(text: str) -> str:
    return found[0] if (found := _CAPITAL.search(text)) else ""
