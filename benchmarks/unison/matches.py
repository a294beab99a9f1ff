"""How well a model's claimed mismatches name the annotated edits."""

from collections.abc import Sequence
from dataclasses import dataclass

from sgcore.facts import Side
from sgeval.benchmarks.unison.docket import Verdict
from sgeval.benchmarks.unison.figures import mean, mean_of_known
from sgeval.benchmarks.unison.mismatches import MOST_RATED
from sgeval.benchmarks.unison.native_parsers import mismatch_rating
from sgeval.benchmarks.unison.operations import Edit
from sgeval.benchmarks.unison.prompts import mismatch_query, read_match
from sgeval.benchmarks.unison.sitting import Sitting
from sgeval.benchmarks.verdicts import about_text

_LEAST_MATCH = 0.5


def _gated(value: float | None) -> float | None:
    return value if value is None or value >= _LEAST_MATCH else 0.0


def _f1(precision: float | None, recall: float | None) -> float | None:
    if precision is None or recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _best(sides: Sequence[Side]) -> Side:
    """Where none matches, a rating that is lacking could have been the match."""
    best = max(sides, key=lambda side: side.score or 0)
    return best if best.score else next((side for side in sides if side.score is None), best)


@dataclass
class Matches:
    """A row of verdicts for each claim that is rated, with one for each edit."""

    claims: list[str]
    rows: list[list[Verdict]]

    @property
    def is_heard(self) -> bool:
        return all(verdict.is_heard for row in self.rows for verdict in row)

    def native(self) -> tuple[float | None, dict[str, float | None]]:
        """F1, and the further keys of the item's details."""
        values = [[_gated(verdict.native(mismatch_rating)) or 0.0 for verdict in row] for row in self.rows]
        of_claims, of_edits = list(map(max, values)), list(map(max, zip(*values, strict=True)))
        precision, recall = mean(of_claims) or 0.0, mean(of_edits) or 0.0
        judged: dict[str, float | None] = {
            "understanding_precision": round(precision, 4),
            "understanding_recall": round(recall, 4),
            "n_extra_mismatch": of_claims.count(0),
            "n_missed_op": of_edits.count(0),
        }
        counts = {"n_pred_mismatch": len(values), "n_gt_op": len(of_edits)}
        counts["n_dropped_mismatch"] = len(self.claims) - len(values) if values else 0
        if not self.is_heard:
            return None, {**dict.fromkeys(judged), **counts}
        return _f1(precision, recall), {**judged, **counts}

    def sides(self) -> list[list[Side]]:
        """Each answer is all of the model's claims: which one fits an edit is already the judge's opinion."""
        said = "\n".join(self.claims)
        return [
            [about_text(verdict.side(lambda reply: _gated(read_match(reply)), "wrong_answer"), said) for verdict in row]
            for row in self.rows
        ]


def best_of_each_edit(sides: list[list[Side]]) -> list[Side]:
    return list(map(_best, zip(*sides, strict=True)))


def careful_f1(sides: list[list[Side]]) -> float | None:
    precision = mean_of_known(_best(row).score for row in sides)
    return _f1(precision, mean_of_known(side.score for side in best_of_each_edit(sides)))


def rate_claims(sitting: Sitting, number: int, claims: list[str], edits: Sequence[Edit], ours: bool) -> Matches:
    keys = sitting.keys("ME", number, None)
    rated = claims[:MOST_RATED] if edits else []
    return Matches(claims, [[sitting.docket.put(mismatch_query(e, c, keys, ours)) for e in edits] for c in rated])
