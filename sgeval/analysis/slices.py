"""The metrics of some of a run's facts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.run import Slice, Summary
from sgeval.analysis.filters import BY_VERDICT, Selection, Sort, in_order, sort_keys, values_of
from sgeval.metrics import estimates
from sgeval.metrics.bootstrap import RISK, Codes
from sgeval.metrics.estimates import estimate_slice, item_column, semantic_agreement
from sgeval.metrics.registry import HEADLINE, MEANS, PREFERRED
from sgeval.metrics.scores import SCORED_COLUMNS, fact_scores
from sgeval.metrics.stats.shortfall import estimate_shortfalls, shortfall
from sgeval.metrics.stats.significance import TOO_FEW
from sgeval.support.signatures import with_our_intervals

ALL = "all"
GROUPINGS = (*estimates.GROUPINGS, *BY_VERDICT)
# A summary holds these groupings whole.
_STORED = ("kind", "task")


@dataclass(frozen=True)
class Groups:
    """`count` is of all groups, shown or not. `outside` counts the facts that are in none."""

    shown: dict[str, Slice]
    count: int
    outside: int = 0


def memberships(table: pd.DataFrame, by: str) -> pd.Series:
    """Group names, indexed by row position. A fact with two causes or statuses is in both groups."""
    if by not in GROUPINGS:
        raise InputError(f"facts cannot be grouped by {by!r}. Choose from {', '.join(GROUPINGS)}.")
    first, *others = (c.reset_index(drop=True) for c in values_of(table, item_column(table) if by == "item" else by))
    return pd.concat([first, *(other[other != first] for other in others)]).dropna().astype(str)


def group_facts(
    summary: Summary,
    table: pd.DataFrame,
    by: str | None,
    selection: Selection,
    balanced: bool = False,
    sort: Sort = None,
    limit: int | None = None,
) -> Groups:
    """Intervals are what takes time, so only the groups that are shown get them, and stored ones are reused."""
    keys = [*sort_keys(sort, ["name", "facts", "gap", *HEADLINE], "groups"), "name"]
    table = selection.apply(table, [name for name in table.columns if name in (*SCORED_COLUMNS, "item", by)])
    if by is None:
        return Groups({ALL: estimate_slice(table, balanced)}, 1)
    members = memberships(table, by)
    figures = members.value_counts().to_frame("facts")
    if {key.removeprefix("-") for key in keys} - {"name", "facts"}:
        figures = figures.join(_means(table, members, balanced))
    figures["name"] = figures.index
    names = list(figures.index[in_order(keys, figures.__getitem__, len(figures), limit)])
    is_stored = by in _STORED and selection.is_everything and not balanced
    found = summary.by.get(by, {}) if is_stored and with_our_intervals(summary.signature) == summary.signature else {}
    if {name: group.facts.total for name, group in found.items()} != figures["facts"].to_dict():
        kept = members[members.isin(names)]
        found = {
            str(name): estimate_slice(table.iloc[kept.index[places]], balanced)
            for name, places in kept.groupby(kept.array).indices.items()
        }
    return Groups({name: found[name] for name in names}, len(figures), len(table) - len(members.index.unique()))


def _means(table: pd.DataFrame, members: pd.Series, balanced: bool) -> pd.DataFrame:
    """Of every group at once, to order them by."""
    means = fact_scores(table).iloc[members.index].assign(group=members.array)
    for units in (["group", "scene", "kind"], ["group", "scene"]) if balanced else ():
        means = means.groupby(units, as_index=False).mean()
    means = means.groupby("group").mean()
    sa, _, _ = semantic_agreement({name: column.to_numpy() for name, column in means.items()})
    return means.assign(sa=sa, gap=means["g_paired"] - means["u_paired"])


def view_signature(signature: str, matched: bool, balanced: bool) -> str:
    return signature + "|facts:matched" * matched + "|weights:balanced" * balanced


def selection_signature(signature: str, selection: Selection, balanced: bool = False) -> str:
    return view_signature(with_our_intervals(signature), selection.matched, balanced) + selection.signature


def as_frame(groups: dict[str, Slice], by: str | None, signature: str) -> pd.DataFrame:
    """A row for each group and metric."""
    rows = [
        (group, name, estimate.value, estimate.low, estimate.high, found.facts.behind(name), found.facts.scenes)
        for group, found in groups.items()
        for name, estimate in found.metrics.items()
    ]
    frame = pd.DataFrame(rows, columns=[by or ALL, "metric", "value", "low", "high", "facts", "scenes"])
    frame = frame.astype(dict.fromkeys(("value", "low", "high"), float)).assign(signature=signature)
    return frame if by else frame.drop(columns=ALL)


# The slices of a run that cost it most.

SLICED_BY = ("kind", "task", "label", "key", "predicate")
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
    measured = [name for name in dict.fromkeys((*PREFERRED, *MEANS)) if scores[name].notna().any()]
    if not measured:
        raise InputError("none of these facts has a score, so no slice can be ranked. Loosen the filters.")
    if metric is not None and metric not in measured:
        raise InputError(f"these facts cannot be ranked by {metric!r}. Choose from {', '.join(measured)}.")
    return metric or measured[0]


def _tally(members: pd.Series, values: np.ndarray, scenes: Codes) -> pd.DataFrame:
    facts = pd.DataFrame({"name": members.array, "value": values[members.index], "scene": scenes[members.index]})
    return facts.groupby("name").agg(facts=("value", "size"), total=("value", "sum"), scenes=("scene", "nunique"))
