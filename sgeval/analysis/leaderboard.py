"""The leaderboard of one benchmark, and how far its metrics agree on the order."""

from collections.abc import Mapping, Sequence
from itertools import permutations, product
from math import factorial, inf

import numpy as np

from sgcore.protocols import Floats
from sgcore.records import Record
from sgcore.run import Estimate, FactCounts
from sgcore.wording import count_of, some_of
from sgeval.analysis.comparable import ComparableRuns
from sgeval.metrics.bootstrap import FEWEST_FACTS, simulate
from sgeval.metrics.registry import COMPARED, PAIR_MEANS, PREFERRED, TITLES
from sgeval.metrics.stats.correlation import FEWEST_POINTS, spearman, unit_ranks
from sgeval.metrics.stats.significance import (
    FIRST_HIGHER,
    HANGS_ON_MISSING,
    PERMUTATIONS,
    SECOND_HIGHER,
    TOO_FEW,
    UNCLEAR,
    UNCLEAR_AMONG_MANY,
    Bounds,
    PairedTest,
    bound_scores,
    bounds_of,
)

_DECIMALS = 9


class LeaderboardRow(Record):
    """`metrics` are on the run's own facts, and `bounds` on all runs'. `model` is `run` without its benchmark."""

    benchmark: str
    rank: int | None
    run: str
    model: str
    group: str | None = None
    ranked_by: str
    comparable: bool
    facts: FactCounts
    metrics: dict[str, Estimate]
    bounds: dict[str, Bounds] = {}
    why_unranked: str | None = None

    def contends(self, metric: str) -> bool:
        return metric in self.bounds and self.facts.behind(metric) >= FEWEST_FACTS

    def lacks(self, metric: str) -> bool:
        """Whether other runs scored facts that this one did not."""
        return metric in self.bounds and self.bounds[metric].missing > 0


class RankCorrelation(Record):
    """Spearman's, over the models that have both metrics. It is null where they all tie on one."""

    benchmark: str
    first: str
    second: str
    models: int
    spearman: float | None
    p: float | None


def leaderboard_rows(group: ComparableRuns, metric: str | None, balanced: bool) -> list[LeaderboardRow]:
    """In the order of the least that each run could have scored, which crashing on a fact can only lower."""
    metric, rows = metric or _usual_metric(group), []
    bounded = bound_scores([entry.facts for entry in group.entries], balanced)
    for entry, means in zip(group.entries, bounded, strict=True):
        scores = {name: entry.summary.metrics["balanced/" * balanced + name] for name in COMPARED}
        rows.append(
            LeaderboardRow(
                benchmark=group.benchmark,
                rank=None,
                run=entry.name,
                model=entry.label,
                group=entry.summary.group,
                ranked_by=metric,
                comparable=group.is_comparable(entry),
                facts=entry.summary.facts,
                metrics=scores,
                bounds={name: found for name in COMPARED if (found := bounds_of(name, scores[name].value, means))},
            )
        )
    return sorted((row.model_copy(update=_place(row, rows)) for row in rows), key=_order)


def _usual_metric(group: ComparableRuns) -> str:
    """The first that any run has enough facts for. If all had to, a model could choose it by failing on one side."""
    most = {name: max(entry.summary.facts.behind(name) for entry in group.entries) for name in PREFERRED}
    return max(PREFERRED, key=lambda name: (most[name] >= FEWEST_FACTS, most[name] > 0))


def _place(row: LeaderboardRow, rows: list[LeaderboardRow]) -> dict[str, int | str]:
    """A rank counts the runs that are ahead for certain. A run has none if its missing facts could change that."""
    metric, title = row.ranked_by, TITLES[row.ranked_by]
    if metric not in row.bounds:
        return {"why_unranked": f"it has no {title}"}
    if not row.contends(metric):
        facts = count_of(row.facts.behind(metric), "fact")
        return {"why_unranked": f"its {title} rests on {facts}, and a rank takes {FEWEST_FACTS}"}
    own = row.bounds[metric]
    if hangs_on_missing(row, rows):
        return {"why_unranked": f"its place depends on {count_of(own.missing, 'fact')} that only other runs scored"}
    return {"rank": 1 + sum(other.bounds[metric].is_above(own) for other in rows if other.contends(metric))}


def hangs_on_missing(row: LeaderboardRow, rows: list[LeaderboardRow]) -> bool:
    metric = row.ranked_by
    if not row.contends(metric) or not row.lacks(metric):
        return False
    rivals = (other for other in rows if other is not row and other.contends(metric))
    return any(row.bounds[metric].is_open_against(other.bounds[metric]) for other in rivals)


def _order(row: LeaderboardRow) -> tuple[bool, float, float]:
    own = row.bounds.get(row.ranked_by)
    return not row.contends(row.ranked_by), -round(own.least, _DECIMALS) if own else inf, own.missing if own else inf


def rank_correlations(rows: list[LeaderboardRow]) -> list[RankCorrelation]:
    found = []
    for first, second in product(("g", "u"), PAIR_MEANS):
        points = np.array([[row.metrics[name].value for name in (first, second)] for row in rows], dtype=float)
        points = points[~np.isnan(points).any(axis=1)]
        if len(points) >= FEWEST_POINTS:
            rho, p = _spearman_test(points)
            names = {"benchmark": rows[0].benchmark, "first": first, "second": second}
            found.append(RankCorrelation(**names, models=len(points), spearman=rho, p=p))
    return found


def _spearman_test(points: Floats) -> tuple[float | None, float | None]:
    """p is two-sided and by permutation, as the usual t approximation calls any perfect order of 3 models certain."""

    rho = spearman(points.T)[0, 1]
    if np.isnan(rho):
        return None, None
    ours, theirs = unit_ranks(points.T)
    if is_exact := factorial(len(points)) <= PERMUTATIONS:
        null = np.array(list(permutations(ours))) @ theirs
    else:
        drawn = simulate(
            lambda rows: {"rho": rows @ theirs},
            lambda random, count: [random.permutation(ours) for _ in range(count)],
            PERMUTATIONS,
            len(ours),
        )
        null = drawn["rho"]
    as_large = np.round(np.abs(null) - abs(rho), _DECIMALS) >= 0
    return float(rho), float(as_large.mean() if is_exact else (as_large.sum() + 1) / (len(null) + 1))


# What a comparison shows, in words.

_LOWER, _HIGHER, _UNTESTED = "lower", "higher", "too few facts to tell"
_CLAUSES = {
    _LOWER: "{leader} is higher than {others}",
    _HIGHER: "{leader} is lower than {others}",
    HANGS_ON_MISSING: "whether {leader} differs from {others} depends on the missing facts",
    UNCLEAR: "there is no clear difference between {leader} and {others}{shared}",
    UNCLEAR_AMONG_MANY: "among so many pairs, there is no clear difference between {leader} and {others}{shared}",
    TOO_FEW: "there are too few scenes to tell {leader} from {others}",
    _UNTESTED: "there are too few facts to tell {leader} from {others}",
}


def named_verdict(test: PairedTest, labels: Mapping[str, str]) -> str:
    return f"{labels[higher]} is higher" if (higher := _higher(test)) else test.verdict or "-"


def _higher(test: PairedTest) -> str | None:
    return {FIRST_HIGHER: test.first, SECOND_HIGHER: test.second}.get(test.verdict or "")


def against_leader(board: Sequence[LeaderboardRow], tests: Sequence[PairedTest]) -> dict[str, tuple[float | None, str]]:
    """For each run but the first: the corrected p of its test against that one, and the verdict on it."""
    leader, metric = board[0], board[0].ranked_by
    by_pair = {frozenset((test.first, test.second)): test for test in tests if test.metric == metric}
    found = {}
    for row in board[1:]:
        test = by_pair[frozenset((leader.run, row.run))]
        if higher := _higher(test):
            verdict = _LOWER if higher == leader.run else _HIGHER
        else:
            verdict = test.verdict or _UNTESTED
        found[row.run] = test.p_holm, verdict
    return found


def overall_verdict(board: Sequence[LeaderboardRow], tests: Sequence[PairedTest]) -> str:
    """One sentence, on the metric that the runs are ranked by."""
    verdicts = against_leader(board, tests)
    # Their own scores can then lie far apart, although the test finds nothing.
    shared = " on the facts that they share" * any(row.lacks(row.ranked_by) for row in board)
    clauses = [
        clause.format(leader=board[0].model, others=some_of(others), shared=shared)
        for verdict, clause in _CLAUSES.items()
        if (others := [row.model for row in board[1:] if verdicts[row.run][1] == verdict])
    ]
    caveat = "" if all(row.comparable for row in board) else ", but the runs were not scored alike"
    return f"On {TITLES[board[0].ranked_by]}, {'; '.join(clauses)}{caveat}."
