"""What a comparison shows, in words."""

from collections.abc import Mapping, Sequence

from sgcore.wording import some_of
from sgeval.metrics.significance import (
    FIRST_HIGHER,
    HANGS_ON_MISSING,
    SECOND_HIGHER,
    TOO_FEW,
    UNCLEAR,
    UNCLEAR_AMONG_MANY,
    PairedTest,
)
from sgeval.ranking.standings import Standing
from sgeval.summary_tables import TITLES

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


def against_leader(board: Sequence[Standing], tests: Sequence[PairedTest]) -> dict[str, tuple[float | None, str]]:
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


def overall_verdict(board: Sequence[Standing], tests: Sequence[PairedTest]) -> str:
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
