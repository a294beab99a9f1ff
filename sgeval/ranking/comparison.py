"""Several runs, ranked and tested against each other. Each part is worked out when it is first asked for."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.fact_table import as_rows
from sgcore.records import Record
from sgcore.wording import some_of
from sgeval.metrics.flips import flipped_facts
from sgeval.metrics.significance import COMPARED, PERMUTATIONS, PairedTest, compare_runs
from sgeval.ranking.cohorts import form_cohorts
from sgeval.ranking.standings import RankCorrelation, Standing, hangs_on_missing, rank_correlations, standings
from sgeval.ranking.verdicts import overall_verdict
from sgeval.slicing import view_signature

if TYPE_CHECKING:
    from sgeval.results import Run

_SCENES_NAMED = 3


class FlipCount(Record):
    """Of the `facts` that both runs scored on this side, the second run `lost` and `gained` so many."""

    first: str
    second: str
    side: str
    facts: int
    lost: int
    gained: int
    most_lost_in: dict[str, int]


class RunComparison(Record):
    format: str = "sgeval-run-comparison/1"
    signatures: dict[str, str]
    comparable: bool
    leaderboard: list[Standing]
    tests: list[PairedTest]
    flips: list[FlipCount]
    flipped: list[dict[str, JsonValue]]
    correlations: list[RankCorrelation]
    benchmarks: dict[str, dict[str, dict[str, JsonValue]]]
    warnings: list[str]
    verdicts: dict[str, str] = {}


class Comparison:
    def __init__(self, runs: Sequence["Run"], balanced: bool = False, metric: str | None = None) -> None:
        if metric not in (None, *COMPARED):
            raise InputError(f"runs cannot be ranked by {metric!r}. Choose from {', '.join(COMPARED)}.")
        self.cohorts, self.balanced = form_cohorts(runs), balanced
        self.boards = {cohort.benchmark: standings(cohort, metric, balanced) for cohort in self.cohorts}
        self.leaderboard = [row for board in self.boards.values() for row in board]
        self.objections = [text for cohort in self.cohorts for text in cohort.objections()]
        self.open_orders = [text for board in self.boards.values() for text in _open_order(board)]
        self.signatures = {
            entrant.name: f"{view_signature(entrant.summary.signature, False, balanced)}|permutations:{PERMUTATIONS}"
            for cohort in self.cohorts
            for entrant in cohort.entrants
        }

    @cached_property
    def warnings(self) -> list[str]:
        uses = Counter(cohort.entrants[0].summary.benchmark for cohort in self.cohorts)
        split = [cohort.benchmark for cohort in self.cohorts if uses[cohort.entrants[0].summary.benchmark] > 1]
        apart = [f"these share no fact, so each is ranked apart: {some_of(split)}"] if split else []
        cautions = [text for cohort in self.cohorts for text in cohort.cautions()]
        return [*self.objections, *self.open_orders, *apart, *cautions]

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """For each benchmark that has several runs."""
        return {name: overall_verdict(board, self.tests) for name, board in self.boards.items() if len(board) > 1}

    @cached_property
    def tests(self) -> list[PairedTest]:
        """Holm's correction is over the pairs of one benchmark."""
        tables = ({entrant.name: entrant.facts for entrant in cohort.entrants} for cohort in self.cohorts)
        return [test for named in tables for test in compare_runs(named, self.balanced)]

    @cached_property
    def correlations(self) -> list[RankCorrelation]:
        return [found for board in self.boards.values() for found in rank_correlations(board)]

    @cached_property
    def _flips(self) -> dict[tuple[str, str], tuple[pd.DataFrame, dict[str, int]]]:
        """From each benchmark's first run to each of its others."""
        pairs = [(cohort.entrants[0], other) for cohort in self.cohorts for other in cohort.entrants[1:]]
        return {(first.name, other.name): flipped_facts(first.facts, other.facts) for first, other in pairs}

    def flipped(self, limit: int | None = None) -> pd.DataFrame:
        """`limit` is for each pair of runs."""
        parts = {pair: facts[: limit or None] for pair, (facts, _) in self._flips.items()}
        if not parts:
            return pd.DataFrame(columns=["first", "second"])
        return pd.concat(parts, names=["first", "second", None]).reset_index([0, 1]).reset_index(drop=True)

    @cached_property
    def flips(self) -> list[FlipCount]:
        return [
            _count_flips(pair, side, count, facts[facts["side"] == side])
            for pair, (facts, compared) in self._flips.items()
            for side, count in compared.items()
            if count
        ]

    @cached_property
    def by_model(self) -> dict[str, dict[str, Standing]]:
        models = dict.fromkeys(row.model for row in self.leaderboard)
        return {model: {row.benchmark: row for row in self.leaderboard if row.model == model} for model in models}

    def record(self, limit: int | None = None) -> RunComparison:
        return RunComparison(
            signatures=self.signatures,
            comparable=not self.objections and not self.open_orders,
            leaderboard=self.leaderboard,
            tests=self.tests,
            flips=self.flips,
            flipped=as_rows(self.flipped(limit)),
            correlations=self.correlations,
            benchmarks={
                model: {name: _cell(row) for name, row in rows.items()} for model, rows in self.by_model.items()
            },
            warnings=self.warnings,
            verdicts=self.verdicts,
        )


def _open_order(board: list[Standing]) -> list[str]:
    lacking = [row.run for row in board if hangs_on_missing(row, board)]
    text = f"there is no rank for {some_of(lacking)}, as the order depends on facts that only other runs scored"
    return [f"{text}. Run and score those again: sgeval facts RUN --status unscored lists failures"] * bool(lacking)


def _cell(row: Standing) -> dict[str, JsonValue]:
    return {"metric": row.ranked_by, **dict(row.metrics[row.ranked_by]), "rank": row.rank}


def _count_flips(pair: tuple[str, str], side: str, compared: int, flips: pd.DataFrame) -> FlipCount:
    lost, gained = (Counter(flips.loc[flips["change"] == change, "scene"]) for change in ("lost", "gained"))
    return FlipCount(
        first=pair[0],
        second=pair[1],
        side=side,
        facts=compared,
        lost=lost.total(),
        gained=gained.total(),
        most_lost_in=dict((lost - gained).most_common(_SCENES_NAMED)),
    )
