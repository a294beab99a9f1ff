"""Scores over all pairs, gathered as the pairs go by."""

from collections import Counter

from sgcore.formats.notes import Notes
from sgcore.match import Match, Tally
from sgcore.protocols import KINDS
from sgcore.records import Record
from sgeval.matching.xtc import as_published

_RATES = ("precision", "recall", "f1")


class MatchSummary(Record):
    """`scores` pools the facts of all pairs. `native` has the published method's own figures, under its names."""

    format: str = "sgeval-comparison/1"
    signature: str
    pairs: int
    scores: dict[str, Tally]
    causes: dict[str, int]
    native: dict[str, float] = {}
    warnings: list[str]


class Totals:
    def __init__(self) -> None:
        self.pairs = 0
        self.shared = 0
        self.notes = Notes()
        self._counts = {kind: Counter[str]() for kind in (*KINDS, "overall", "edges")}
        self._causes = Counter[str]()
        self._rate_sums = dict.fromkeys(_RATES, 0.0)

    def add(self, match: Match, has_reference: bool, has_generated: bool) -> None:
        self.pairs += has_reference
        self.shared += has_reference and has_generated
        if not has_generated:
            self.notes.add("no generated graph, so its facts count as missed", match.id)
        if not has_reference:
            self.notes.add("no reference graph, so its facts count as invented", match.id)
        if match.optimal is False:
            self.notes.add("the search stopped at its budget, so a better alignment may exist", match.id)
        self._causes.update(fact.cause for fact in match.missing if fact.cause)
        tallies = dict(match.scores)
        # The published aggregate passes over an image that lacks either graph.
        if match.xtc and has_reference and has_generated:
            tallies["edges"] = match.xtc.edges
            for rate in _RATES:
                self._rate_sums[rate] += getattr(match.xtc.edges, rate)
        for kind, tally in tallies.items():
            counts = self._counts[kind]
            for name in ("reference", "generated", "matched", "supported"):
                counts[name] += getattr(tally, name)

    def comparison(self, signature: str) -> MatchSummary:
        native = {}
        if self._counts["edges"]:
            edges = as_published(self._tally("edges"))
            native = {"num_images": float(self.shared)}
            for rate in _RATES:
                native |= {f"mean_{rate}": self._rate_sums[rate] / self.shared, f"overall_{rate}": getattr(edges, rate)}
        return MatchSummary(
            signature=signature,
            pairs=self.pairs,
            scores={kind: self._tally(kind) for kind in (*KINDS, "overall")},
            causes=dict(self._causes.most_common()),
            native=native,
            warnings=self.notes.messages(),
        )

    def _tally(self, kind: str) -> Tally:
        counts = self._counts[kind]
        return Tally.of(counts["reference"], counts["generated"], counts["matched"], counts["supported"])
