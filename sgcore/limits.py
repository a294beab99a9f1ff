"""How large an input may be. Each limit is far above real use, and an environment variable changes it."""

import os
from dataclasses import dataclass

from sgcore.errors import InputError


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable, "").strip()
        if not text:
            return self.default
        digits = text.replace("_", "").replace(",", "")
        if not (digits.isdecimal() and len(digits) < 19 and int(digits)):
            raise InputError(f"{self.variable} is {text!r:.40}. Set it to a whole number of {self.unit}, above 0.")
        return int(digits)

    def refusal(self, what: str) -> str:
        return f"{what} is over the limit of {self.value:,} {self.unit}, which {self.variable} can raise"

    def check(self, amount: int, what: str) -> None:
        if amount > self.value:
            raise OverLimitError(self.refusal(what))


class OverLimitError(ValueError):
    """The reader that catches it adds the file and the place."""


PIXELS = Limit("SGEVAL_MAX_PIXELS", 150_000_000, "pixels")
NODES = Limit("SGEVAL_MAX_NODES", 1_000, "nodes")
EDGES = Limit("SGEVAL_MAX_EDGES", 20_000, "edges")
NESTING = Limit("SGEVAL_MAX_NESTING", 64, "levels")
LINE = Limit("SGEVAL_MAX_LINE", 100_000_000, "characters")
JSON_FILE = Limit("SGEVAL_MAX_JSON_FILE", 2_000_000_000, "bytes")
ANSWER = Limit("SGEVAL_MAX_ANSWER", 500_000, "characters")
NAMES = Limit("SGEVAL_MAX_NAMES", 300, "names")
LIMITS = (PIXELS, NODES, EDGES, NAMES, NESTING, LINE, JSON_FILE, ANSWER)

# An answer that is too long to mark scores 0. Cut short, it could lose its retraction; left out, it would raise U.
OVERLONG_ANSWER = "overlong_answer"
# Starts the reason of a verdict or a call that failed on the length of its text.
TOO_LONG = "too long to read"
_SHORT_ANSWER = 1_000


def is_to_blame(answer: str, reason: str | None) -> bool:
    """Whether a judge's failure is the answer's doing. If even a short one overflows it, the judge is set up wrong."""
    return len(answer) > _SHORT_ANSWER and (reason or "").startswith(TOO_LONG)
