"""Where a score comes from: the kinds of fact, the causes of failure, and the outcomes."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sgcore.errors import InputError
from sgcore.fact_table import SIDES
from sgcore.run import Estimate
from sgcore.wording import count_of
from sgeval.analysis.summary import OUTCOME_TITLES
from sgeval.benchmarks.synergy import Entry, Panel
from sgeval.metrics.estimates import GROUPINGS, break_down
from sgeval.metrics.registry import HEADLINE, MAIN, PREFERRED, TITLES
from sgeval.metrics.scores import OUTCOMES, UNCOMPARED, is_proxy
from sgeval.plots.chart import Chart
from sgeval.plots.entries import (
    XTC,
    Measured,
    choose,
    interval_note,
    proxy_note,
    published_entries,
    require,
    require_pairs,
    shared_plugin,
    source_note,
)
from sgeval.plots.rows import in_rows, label_rows, row_height, row_labels
from sgeval.plots.style import BLUE, COLUMN, INK, ORANGE, PINK, RED, SKY, SMALL, tidy

# Where a score comes from: the kinds of fact, and the causes of failure.

_SIDES = {"g": "Drawing", "u": "Answer"}
_FAMILIES = ("object", "attribute", "relation")
# One run has a row for each group, and several have a panel for each.
_MOST_ROWS, _MOST_PANELS = 32, 8
_NOTHING = Estimate(value=0)


def breakdown(
    runs: Sequence[Measured],
    published: bool = False,
    by: str | None = None,
    metric: str | None = None,
    top: int | None = None,
) -> Chart:
    if by is None:
        by = "task" if not published and any(len(e.summary.by.get("task", ())) > 1 for e in runs) else "kind"
    choose("by", by, GROUPINGS)
    metrics = [choose("metric", metric, HEADLINE)] if metric else [*SIDES, MAIN]
    what = " or ".join(TITLES[name] for name in metrics)
    require(runs, lambda entry: any(map(entry.has, metrics)), f"there is no {what}", "Choose another metric or run")
    require(runs, lambda entry: entry.facts[by].notna().any(), f"no fact has a {by}", "Group by kind or task")
    sizes: Counter[str] = Counter()
    for entry in runs:
        sizes.update(entry.facts.loc[~is_proxy(entry.facts), by].value_counts().sort_index().to_dict())
    if published and (by != "kind" or metrics[0] not in SIDES or (runs and sizes.keys().isdisjoint(_FAMILIES))):
        raise InputError(f"only G and U of the kinds {', '.join(_FAMILIES)} were published. Leave published out.")
    papers = published_entries(XTC) if published else []
    sizes.update(dict.fromkeys(_FAMILIES if published else (), 0))
    alone = len(runs) + len(papers) == 1
    groups = [name for name, _ in sizes.most_common(top or (_MOST_ROWS if alone else _MOST_PANELS))]
    groups.sort(key=lambda name: (_FAMILIES.index(name) if name in _FAMILIES else len(_FAMILIES), name.casefold()))
    found = {entry.name: _by_group(entry, by, groups) for entry in runs}
    found |= {e.name: {g: {name: e[f"kind/{g}/{name}"] for name in SIDES} for g in groups} for e in papers}

    def cells(model: str, group: str) -> dict[str, Estimate]:
        return {TITLES[name]: found[model].get(group, {}).get(name, Estimate()) for name in metrics}

    short = plugin.task_names if (plugin := shared_plugin(runs)) else {}
    names = {group: short.get(group, group).replace("_", " ") if by in ("task", "key") else group for group in groups}
    if len(set(names.values())) < len(names):
        names = {group: group for group in groups}
    if alone:
        listed = runs[0].facts[by].value_counts()
        counts = {g: f"{sizes[g]:,}" + f" of {listed[g]:,}" * int(listed[g] > sizes[g]) for g in groups}
        rows = {f"{names[group]} ({counts[group]})": cells(runs[0].name, group) for group in groups}
        panels = [Panel(runs[0].name, "Score", rows)]
    else:
        panels = [Panel(names[group], "Score", {model: cells(model, group) for model in found}) for group in groups]
    if not any(panel.ends() for panel in panels):
        raise InputError(f"the {count_of(len(groups), 'largest group')} by {by} have no {what}. Raise top.")
    notes = ["In brackets: the number of facts."] * alone + proxy_note(runs) + interval_note(runs)
    notes += [f"The {len(groups)} largest of {len(sizes)} groups by {by}."] * (len(groups) < len(sizes))
    if not {*metrics} <= {*SIDES} and any(0 < entry.value("paired") < 1 for entry in runs):
        notes += [f"{TITLES[metrics[-1]]} is of paired facts only."]
    empty = [panel.title for panel in panels if not panel.ends()]
    notes += [f"No {what} in: {', '.join(empty)}."] * bool(empty) + [source_note(XTC)] * published
    return in_rows(panels, [TITLES[name] for name in metrics], notes, papers)


def _by_group(entry: Measured, by: str, groups: Sequence[str]) -> Mapping[str, Mapping[str, Estimate]]:
    if by in ("kind", "task") and by in entry.summary.by:
        return {group: found.metrics for group, found in entry.summary.by[by].items()}
    # As a task, since items of several tasks that share an id would be split.
    chosen = entry.facts[entry.facts[by].isin(groups)]
    return {group: found.metrics for group, found in break_down(chosen.assign(task=chosen[by]), "task").items()}


def causes(runs: Sequence[Measured], metric: str | None = None, top: int | None = None) -> Chart:
    """Costs are in AW-CCTA, or in G and U where that would hide a cause whose facts are not paired."""
    if metric is None:
        hidden = (not cost.costs[MAIN].value for entry in runs for cost in entry.summary.attribution)
        is_whole = all(entry.has(MAIN) for entry in runs) and not any(hidden)
        metrics = [MAIN] if is_whole else [side for side in SIDES if any(entry.has(side) for entry in runs)] or [MAIN]
    else:
        metrics = [choose("metric", metric, PREFERRED)]
    title = " or ".join(TITLES[name] for name in metrics)
    require(runs, lambda entry: any(map(entry.has, metrics)), f"there is no {title}", "Choose another metric or run")
    costs = {
        e.name: {(c.side, c.cause): c.costs[name] for c in e.summary.attribution for name in metrics if name in c.costs}
        for e in runs
    }
    totals: dict[tuple[str, str], float] = {}
    for found in costs.values():
        totals |= {cause: totals.get(cause, 0) + cost.value for cause, cost in found.items() if cost.value}
    if not totals:
        raise InputError(f"{runs[0].name}: no fact lowers {title}, so there is no cause to show. Plot another kind.")
    shown = sorted(totals, key=lambda cause: -totals[cause])[: top or (_MOST_ROWS if len(runs) == 1 else _MOST_PANELS)]
    uses = Counter(name for _, name in shown)
    names = {(side, name): name.replace("_", " ") + f" ({side})" * (uses[name] > 1) for side, name in shown}
    series = {side: name + f" ({TITLES[side]})" * (len(metrics) > 1) for side, name in _SIDES.items()}

    def cells(entry: Measured, cause: tuple[str, str]) -> dict[str, Estimate]:
        """A side that was not measured lost an unknown amount, not nothing."""
        return {series[cause[0]]: costs[entry.name].get(cause, _NOTHING if entry.has(cause[0]) else Estimate())}

    xlabel = f"{title} lost"
    if len(runs) == 1:
        panels = [Panel(runs[0].name, xlabel, {names[cause]: cells(runs[0], cause) for cause in shown})]
    else:
        panels = [Panel(names[cause], xlabel, {entry.name: cells(entry, cause) for entry in runs}) for cause in shown]
    whole = "A run's costs add up to " + ", and to ".join(f"1 \u2212 {TITLES[name]}" for name in metrics) + "."
    notes = [whole if len(shown) == len(totals) else f"The {len(shown)} causes that cost most, of {len(totals)}."]
    if metrics == [MAIN] and any(entry.value("paired") < 1 for entry in runs):
        notes += [f"{title} is of paired facts only."]
    return in_rows(panels, list(series.values()), [*notes, *proxy_note(runs), *interval_note(runs)], runs, bars=True)


# The outcomes of Semantic Agreement, as a bar for each model.

_PARTS = {
    "same_correct": BLUE,
    "same_wrong": SKY,
    UNCOMPARED: PINK,
    "different_wrong": RED,
    "one_sided": ORANGE,
    "missing": "#dcdcdc",
}
_NARROWEST_LABELLED = 0.085
_ROUNDING = 1e-9


def outcomes(runs: Sequence[Measured], published: bool = False) -> Chart:
    require_pairs(runs)
    entries = [*runs, *(published_entries(XTC) if published else ())]
    shares = [_shares(entry) for entry in entries]
    labels = row_labels([entry.name for entry in entries])
    parts = [part for part in _PARTS if part != UNCOMPARED or any(found[part] for found in shares)]
    agreeing = {row: entry["sa"] for row, entry in enumerate(runs) if entry["sa"].low is not None}

    def draw(ax: Axes) -> None:
        tidy(ax, "Share of paired facts (%)")
        label_rows(ax, labels)
        ax.set_xlim(0, 100)
        for row, found in enumerate(shares):
            widths = 100 * np.array([found[part] for part in parts])
            for part, start, width in zip(parts, widths.cumsum() - widths, widths, strict=True):
                colour = _PARTS[part]
                ax.barh(row - 0.08, width, 0.62, start, color=colour, ec="white", lw=0.4)
                if found[part] >= _NARROWEST_LABELLED:
                    ink = "white" if colour in (BLUE, RED) else INK
                    ax.text(start + width / 2, row - 0.05, f"{width:.0f}", ha="center", va="center", size=SMALL, c=ink)
        for row, sa in agreeing.items():
            ends = 100 * np.array([sa.low, sa.value, sa.high])
            ax.plot(ends, [row + 0.36] * 3, color=INK, marker="^", markevery=[1], ms=2.2, solid_capstyle="butt")

    legend: dict[str, Artist] = {OUTCOME_TITLES[part].capitalize(): Patch(color=_PARTS[part]) for part in parts}
    if agreeing:
        legend["Same answer (SA)"] = Line2D([], [], color=INK, marker="^", ms=2.2, lw=0.8)
    notes = interval_note(runs) * bool(agreeing) + [source_note(XTC)] * published
    return Chart(draw, COLUMN, lambda _: max(row_height(labels, 16), 0.35), legend, notes)


def _shares(entry: Entry) -> dict[str, float]:
    known = {name: entry[f"outcome/{name}"].value or 0 for name in OUTCOMES}
    rest = 0 if entry.has("outcome/same_wrong") else 1 - sum(known.values())
    return known | {UNCOMPARED: rest if rest > _ROUNDING else 0}
