"""The slices of a run that cost it most."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgeval.metrics.bootstrap import RISK
from sgeval.metrics.means import Codes
from sgeval.metrics.scores import fact_scores
from sgeval.metrics.shortfall import estimate_shortfalls, shortfall
from sgeval.metrics.significance import TOO_FEW
from sgeval.slicing import memberships

SLICED_BY = ("kind", "task", "label", "key", "predicate")
# Best first: a run is judged by the first of these that it has.
MEANS = ("aw_ccta", "g", "u", "ccta")
FEWEST_SCENES = 3
SHOWN = 10

_ROUNDING = 1e-12
_FIGURES = ["value", "low", "high", "cost", "cost_low", "cost_high", "p_adjusted"]


@dataclass(frozen=True)
class WorstSlices:
    """`examined` slices were large enough, and `tiny` ones were not."""

    rows: pd.DataFrame
    metric: str
    overall: float
    examined: int
    tiny: int


def worst_slices(
    table: pd.DataFrame, by: str | None, metric: str | None, fewest_facts: int, limit: int | None
) -> WorstSlices:
    """A slice's cost is how much higher the metric would be if it scored like the other facts."""
    scores = fact_scores(table)
    metric = _measured(scores, metric)
    entering = scores[metric].notna().to_numpy()
    table = table if entering.all() else table[entering]
    values, scenes = (scores[name].to_numpy()[entering] for name in (metric, "scene"))
    members = {column: memberships(table, column) for column in ([by] if by else SLICED_BY)}
    slices = pd.concat([_tally(rows, values, scenes).assign(by=column) for column, rows in members.items()])
    slices = slices[slices["facts"] < len(values)]
    large = slices[(slices["facts"] >= fewest_facts) & (slices["scenes"] >= (1 if by == "item" else FEWEST_SCENES))]
    costs = shortfall(values, large["total"].to_numpy(), large["facts"].to_numpy())
    ranked = large.assign(cost=costs.round(12))[costs > _ROUNDING].sort_values("cost", ascending=False, kind="stable")
    # Two columns can name the same facts, as a kind and its only key do.
    chosen: dict[bytes, tuple[tuple[str, str, str, int, int], Codes]] = {}
    for name, found in ranked.iterrows():
        if limit and len(chosen) == limit:
            break
        rows = np.sort(members[found["by"]].index[members[found["by"]] == name])
        chosen.setdefault(rows.tobytes(), ((found["by"], name, metric, found["facts"], found["scenes"]), rows))
    estimates = estimate_shortfalls(values, scenes, [rows for _, rows in chosen.values()])
    # The worst of many slices looks bad by chance, so p has Bonferroni's correction over all that were examined.
    lines = [
        (*head, mean.value, mean.low, mean.high, cost.value, cost.low, cost.high, p and min(p * len(large), 1))
        for (head, _), (mean, cost, p) in zip(chosen.values(), estimates, strict=True)
    ]
    frame = pd.DataFrame(lines, columns=["by", "slice", "metric", "facts", "scenes", *_FIGURES])
    frame = frame.astype(dict.fromkeys(_FIGURES, float))
    is_clear = (frame["p_adjusted"] < RISK) & (frame["cost_low"] > 0)
    frame["verdict"] = np.select([frame["p_adjusted"].isna(), is_clear], [TOO_FEW, "clearly worse"], "may be chance")
    return WorstSlices(frame, metric, float(values.mean()), len(large), len(slices) - len(large))


def _measured(scores: pd.DataFrame, metric: str | None) -> str:
    measured = [name for name in MEANS if scores[name].notna().any()]
    if not measured:
        raise InputError("none of these facts has a score, so no slice can be ranked. Loosen the filters.")
    if metric is not None and metric not in measured:
        raise InputError(f"these facts cannot be ranked by {metric!r}. Choose from {', '.join(measured)}.")
    return metric or measured[0]


def _tally(members: pd.Series, values: np.ndarray, scenes: Codes) -> pd.DataFrame:
    facts = pd.DataFrame({"name": members.array, "value": values[members.index], "scene": scenes[members.index]})
    return facts.groupby("name").agg(facts=("value", "size"), total=("value", "sum"), scenes=("scene", "nunique"))
