"""The metrics of some of a run's facts."""

from dataclasses import dataclass

import pandas as pd

from sgcore.errors import InputError
from sgcore.run import Slice, Summary
from sgeval.drill.filters import BY_VERDICT, Selection, values_of
from sgeval.drill.listing import Sort, in_order, sort_keys
from sgeval.metrics import estimates
from sgeval.metrics.estimates import estimate_slice, item_column, semantic_agreement
from sgeval.metrics.scores import SCORED_COLUMNS, fact_scores
from sgeval.signatures import with_our_intervals
from sgeval.summary_tables import HEADLINE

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
