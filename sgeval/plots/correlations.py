"""Spearman correlations between metrics, models or tasks."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from sgcore.errors import InputError
from sgcore.run import Summary
from sgcore.wording import count_of
from sgeval.benchmarks.synergy import Entry
from sgeval.metrics.registry import HEADLINE, MAIN, TITLES
from sgeval.metrics.scores import fact_scores
from sgeval.metrics.stats.correlation import FEW_POINTS, FEWEST_POINTS, spearman
from sgeval.plots.chart import Chart
from sgeval.plots.entries import (
    MARK,
    XTC,
    Measured,
    choose,
    published_entries,
    require_pairs,
    shared_plugin,
    source_note,
)
from sgeval.plots.heat import HeatMap, heat_maps

_LONGEST_HEADING = 12


def correlation(runs: Sequence[Measured], published: bool = False, of: str | None = None) -> Chart:
    gains = plugin.gains if (plugin := shared_plugin(runs)) else None
    of = choose(
        "of",
        of or ("models" if not published and (gains or len(runs) == 2) else "metrics"),
        ("metrics", "models", "tasks"),
    )
    if of == "metrics":
        return _between_metrics(runs, published)
    if published:
        raise InputError("published figures can be correlated only by metric. Leave published out.")
    if gains:
        table, unit = _gains(runs, gains), "subtask"
        notes = ["Of the gain over the base model. Runs that share a base correlate for that reason alone."]
    else:
        require_pairs(runs)
        table, unit = (_by_fact(runs), "shared fact") if of == "models" else _by_task(runs)
        notes = ["Correlations are of AW-CCTA."]
    table, over, compared = (table, unit, "run") if of == "models" else (table.T, "run", unit)
    if len(table.columns) < 2:
        raise InputError(f"a correlation takes two {compared}s or more, and there is {len(table.columns)}. Pass more.")
    return _chart({"": table}, over, notes)


def _between_metrics(runs: Sequence[Measured], published: bool) -> Chart:
    """Two evaluators' figures are never ranked together."""
    require_pairs(runs)
    groups: dict[str, Sequence[Entry]] = {"Measured here" * published: runs} if runs else {}
    if published:
        groups[f"Published{MARK}"] = published_entries(XTC, *HEADLINE)
    names = [name for name in HEADLINE if all(entry.has(name) for entry in runs)]
    tables = {
        title: pd.DataFrame({TITLES[name]: [entry.value(name) for entry in entries] for name in names})
        for title, entries in groups.items()
    }
    return _chart(tables, "model", [source_note(XTC, "Its G, U and SA are not pooled over facts.")] * published)


def _gains(runs: Sequence[Measured], gains: Callable[[Summary, Path], dict[str, pd.Series]]) -> pd.DataFrame:
    found = ((entry.name, gains(entry.summary, entry.run.path or Path(entry.name))) for entry in runs)
    return pd.DataFrame({name + variant: values for name, own in found for variant, values in own.items()}).dropna()


def _by_fact(runs: Sequence[Measured]) -> pd.DataFrame:
    columns = {
        e.name: pd.Series(
            fact_scores(e.facts)[MAIN].to_numpy(), pd.MultiIndex.from_frame(e.facts[["benchmark", "fact"]])
        )
        for e in runs
    }
    return pd.DataFrame(columns).dropna()


def _by_task(runs: Sequence[Measured]) -> tuple[pd.DataFrame, str]:
    """By kind, where there is only one task."""
    by = "task" if any(len(entry.summary.by["task"]) > 1 for entry in runs) else "kind"
    columns = {e.name: {name: s.metrics[MAIN].value for name, s in e.summary.by[by].items()} for e in runs}
    return pd.DataFrame(columns, dtype=float).dropna(), by


def _chart(tables: Mapping[str, pd.DataFrame], over: str, notes: Sequence[str]) -> Chart:
    """Between the columns of each table."""
    maps = []
    for title, table in tables.items():
        if len(table) < FEWEST_POINTS:
            raise InputError(
                f"a correlation over {count_of(len(table), over)} says nothing. It takes {FEWEST_POINTS} or more."
            )
        values = spearman(table.to_numpy().T)
        if np.isnan(values[~np.eye(len(values), dtype=bool)]).all():
            raise InputError(f"the scores are the same for every {over}, so none correlate. Pass runs that differ.")
        np.fill_diagonal(values, np.nan)
        texts = [["" if np.isnan(value) else _as_text(value) for value in row] for row in values]
        maps.append(HeatMap(f"{title}\nOver {count_of(len(table), over)}".strip(), values, texts))
    names = list(map(str, next(iter(tables.values())).columns))
    is_few = min(map(len, tables.values())) < FEW_POINTS
    notes = [f"On under {FEW_POINTS} {over}s, a correlation says little."] * is_few + list(notes)
    if any(np.isnan(found.values).sum() > len(names) for found in maps):
        notes.append("Grey, off the diagonal: a score that does not vary has no correlation.")
    colours = ScalarMappable(Normalize(-1, 1), "RdBu")
    ticks = names, names
    if max(map(len, names)) > _LONGEST_HEADING:
        ticks = [str(n) for n in range(1, len(names) + 1)], [f"{name} ({n})" for n, name in enumerate(names, 1)]
    return heat_maps(maps, ticks, ("", "", "Spearman correlation"), colours, notes, len(maps))


def _as_text(value: float) -> str:
    return f"{value:z.2f}".replace("0.", ".").replace("1.00", "1").replace("-", "\u2212")
