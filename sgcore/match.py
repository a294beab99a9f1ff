"""The stored result of aligning two graphs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Self

from pydantic import NonNegativeInt

from sgcore.protocols import FactKind
from sgcore.records import Record, Score, Text

# Follows a predicate that was found running the other way.
REVERSED = " (reversed)"


@dataclass(slots=True)
class MatchFact:
    """`value` is the label, attribute value or predicate; `found` is what the generated graph has in its place.

    Not a `Record`: there are dozens in each match, and validating them would cost more than the matching.
    """

    kind: FactKind
    statement: str
    nodes: list[str]
    value: str
    score: float
    found: list[str] = field(default_factory=list)
    key: str | None = None
    cause: str | None = None


class Tally(Record):
    """`matched` counts the reference facts that were found, `supported` the generated facts that were asked for."""

    reference: NonNegativeInt
    generated: NonNegativeInt
    matched: NonNegativeInt
    supported: NonNegativeInt
    precision: Score | None = None
    recall: Score | None = None
    f1: Score | None = None

    @classmethod
    def of(cls, reference: int, generated: int, matched: int, supported: int) -> Self:
        precision = supported / generated if generated else None
        recall = matched / reference if reference else None
        f1 = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
        return cls(
            reference=reference,
            generated=generated,
            matched=matched,
            supported=supported,
            precision=precision,
            recall=recall,
            f1=f1 if reference or generated else None,
        )

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> Self:
        counts = [(tally.reference, tally.generated, tally.matched, tally.supported) for tally in tallies]
        return cls.of(*map(sum, zip((0, 0, 0, 0), *counts, strict=True)))


class CostMatrix(Record):
    reference: list[str]
    generated: list[str]
    cost: list[list[float]]


class XtcResult(Record):
    """The published method's costs for each label, and its scores, which count edges whatever their predicates."""

    costs: dict[str, CostMatrix]
    edges: Tally


class Match(Record):
    """`optimal` says that no alignment preserves more facts; it is false where the search stopped at its budget."""

    newest_format: ClassVar = "sgeval-match/2"

    format: str = "sgeval-match/1"
    id: Text
    nodes: dict[str, str]
    matched: list[MatchFact]
    missing: list[MatchFact]
    extra: list[MatchFact]
    scores: dict[str, Tally]
    optimal: bool | None = None
    xtc: XtcResult | None = None
