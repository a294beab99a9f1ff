"""Several runs, ranked and tested against each other. Each part is worked out when it is first asked for."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import pandas as pd
from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.fact_table import as_rows
from sgcore.records import Record
from sgcore.run import Estimate
from sgcore.wording import some_of
from sgeval.analysis.comparable import RunData, group_comparable
from sgeval.analysis.leaderboard import (
    LeaderboardRow,
    RankCorrelation,
    hangs_on_missing,
    leaderboard_rows,
    overall_verdict,
    rank_correlations,
)
from sgeval.analysis.slices import view_signature
from sgeval.metrics.registry import COMPARED
from sgeval.metrics.stats.significance import PERMUTATIONS, Bounds, PairedTest, compare_runs, flipped_facts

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
    leaderboard: list[LeaderboardRow]
    tests: list[PairedTest]
    flips: list[FlipCount]
    flipped: list[dict[str, JsonValue]]
    correlations: list[RankCorrelation]
    benchmarks: dict[str, dict[str, dict[str, JsonValue]]]
    warnings: list[str]
    verdicts: dict[str, str] = {}


class Comparison:
    def __init__(self, runs: Sequence[RunData], balanced: bool = False, metric: str | None = None) -> None:
        if metric not in (None, *COMPARED):
            raise InputError(f"runs cannot be ranked by {metric!r}. Choose from {', '.join(COMPARED)}.")
        self.groups, self.balanced = group_comparable(runs), balanced
        self.boards = {group.benchmark: leaderboard_rows(group, metric, balanced) for group in self.groups}
        self.leaderboard = [row for board in self.boards.values() for row in board]
        self.objections = [text for group in self.groups for text in group.objections()]
        self.open_orders = [text for board in self.boards.values() for text in _open_order(board)]
        self.signatures = {
            entry.name: f"{view_signature(entry.summary.signature, False, balanced)}|permutations:{PERMUTATIONS}"
            for group in self.groups
            for entry in group.entries
        }

    def refuse_if_unsound(self) -> None:
        if self.objections:
            raise InputError(f"{'. '.join(self.objections)}. Run or score them again with the same settings.")
        if self.open_orders:
            raise InputError(f"{'. '.join(self.open_orders)}.")

    @cached_property
    def warnings(self) -> list[str]:
        uses = Counter(group.entries[0].summary.benchmark for group in self.groups)
        split = [group.benchmark for group in self.groups if uses[group.entries[0].summary.benchmark] > 1]
        apart = [f"these share no fact, so each is ranked apart: {some_of(split)}"] if split else []
        cautions = [text for group in self.groups for text in group.cautions()]
        return [*self.objections, *self.open_orders, *apart, *cautions]

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """For each benchmark that has several runs."""
        return {name: overall_verdict(board, self.tests) for name, board in self.boards.items() if len(board) > 1}

    @cached_property
    def tests(self) -> list[PairedTest]:
        """Holm's correction is over the pairs of one benchmark."""
        tables = ({entry.name: entry.facts for entry in group.entries} for group in self.groups)
        return [test for named in tables for test in compare_runs(named, self.balanced)]

    @cached_property
    def correlations(self) -> list[RankCorrelation]:
        return [found for board in self.boards.values() for found in rank_correlations(board)]

    @cached_property
    def _flips(self) -> dict[tuple[str, str], tuple[pd.DataFrame, dict[str, int]]]:
        """From each benchmark's first run to each of its others."""
        pairs = [(group.entries[0], other) for group in self.groups for other in group.entries[1:]]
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
    def by_model(self) -> dict[str, dict[str, LeaderboardRow]]:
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


def _open_order(board: list[LeaderboardRow]) -> list[str]:
    lacking = [row.run for row in board if hangs_on_missing(row, board)]
    text = f"there is no rank for {some_of(lacking)}, as the order depends on facts that only other runs scored"
    return [f"{text}. Run and score those again: sgeval facts RUN --status unscored lists failures"] * bool(lacking)


def _cell(row: LeaderboardRow) -> dict[str, JsonValue]:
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


# A comparison's parts as data frames of unrounded numbers, for CSV and for notebooks.

_TESTS = ["first", "second", "metric", "facts", "first_value", "second_value", "difference", "low", "high", "p"]


def as_frame(comparison: Comparison, part: str, limit: int | None = None) -> pd.DataFrame:
    frame = comparison.flipped(limit) if part == "flipped" else _FRAMES[part](comparison)
    frame.attrs["signatures"] = comparison.signatures
    return frame


def _spread(name: str, estimate: Estimate) -> dict[str, float]:
    cells = {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return {column: float("nan") if value is None else value for column, value in cells.items()}


def _leaderboard(comparison: Comparison) -> pd.DataFrame:
    rows = [
        row.model_dump(include={"benchmark", "rank", "model", "ranked_by", "comparable"})
        | {"facts": row.facts.total, "paired": row.facts.paired, "unscored": row.facts.unscored}
        | {column: value for name, found in row.metrics.items() for column, value in _spread(name, found).items()}
        | {"signature": comparison.signatures[row.run], "why_unranked": row.why_unranked}
        | dict(row.bounds.get(row.ranked_by) or dict.fromkeys(Bounds.model_fields))
        | {"verdict": comparison.verdicts.get(row.benchmark)}
        for row in comparison.leaderboard
    ]
    return pd.DataFrame(rows).astype({"rank": "Int64", "least": float, "most": float, "missing": "Int64"})


def _tests(comparison: Comparison) -> pd.DataFrame:
    rows = [dict(test) | dict(test.difference) | {"difference": test.difference.value} for test in comparison.tests]
    return pd.DataFrame(rows, columns=[*_TESTS, "p_holm", "scenes", "verdict"])


def _flips(comparison: Comparison) -> pd.DataFrame:
    rows = [dict(count) | {"most_lost_in": scenes_named(count)} for count in comparison.flips]
    return pd.DataFrame(rows, columns=list(FlipCount.model_fields))


def scenes_named(count: FlipCount) -> str:
    return ", ".join(f"{scene} ({lost})" for scene, lost in count.most_lost_in.items())


def _correlations(comparison: Comparison) -> pd.DataFrame:
    return pd.DataFrame(map(dict, comparison.correlations), columns=list(RankCorrelation.model_fields))


def _benchmarks(comparison: Comparison) -> pd.DataFrame:
    rows: dict[str, dict[str, object]] = {model: {"model": model} for model in comparison.by_model}
    for row in comparison.leaderboard:
        rows[row.model] |= _spread(f"{row.benchmark}/{row.ranked_by}", row.metrics[row.ranked_by])
    models = comparison.by_model.values()
    ranks = {f"{name}/rank": [own[name].rank if name in own else None for own in models] for name in comparison.boards}
    return pd.DataFrame(list(rows.values())).assign(**ranks).astype(dict.fromkeys(ranks, "Int64"))


_FRAMES = {
    "leaderboard": _leaderboard,
    "tests": _tests,
    "flips": _flips,
    "correlations": _correlations,
    "benchmarks": _benchmarks,
}
