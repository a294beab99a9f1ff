"""What a question is about, for the fact table."""

from typing import NamedTuple

from sgcore.lexicon import default_lexicon
from sgeval.benchmarks.claims.reading import read_claim


class Typed(NamedTuple):
    """`kind` is object, count, attribute, relation or other. `cause` is what to blame if the drawing fails it."""

    kind: str
    label: str | None = None
    predicate: str | None = None
    cause: str = "wrong_drawing"


def type_question(question: str, gold: bool = True) -> Typed:
    claim = read_claim(question, default_lexicon())
    if claim is None:
        return Typed("other")
    cause = f"wrong_{claim.kind}" if claim.kind != "object" else "missing_object" if gold else "extra_object"
    return Typed(claim.kind, " ".join(claim.subject.name), " ".join(claim.predicate) or None, cause)
