"""A comparison's parts as data frames of unrounded numbers, for CSV and for notebooks."""

import pandas as pd

from sgcore.run import Estimate
from sgeval.metrics.bounds import Bounds
from sgeval.ranking.comparison import Comparison, FlipCount
from sgeval.ranking.standings import RankCorrelation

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
