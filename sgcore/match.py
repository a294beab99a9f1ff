"""The stored result of aligning two graphs."""

from collections.abc import Iterable
from typing import Self

from pydantic import NonNegativeInt

from sgcore.protocols import Kind
from sgcore.records import Record, Score, Text


class MatchFact(Record):
    """`value` is the label, attribute value or predicate; `found` is what the other graph has in its place."""

    kind: Kind
    statement: str
    nodes: list[str]
    key: str | None = None
    value: str
    found: list[str] = []
    score: Score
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


class Match(Record):
    format: str = "sgeval-match/1"
    id: Text
    nodes: dict[str, str]
    matched: list[MatchFact]
    missing: list[MatchFact]
    extra: list[MatchFact]
    scores: dict[str, Tally]
