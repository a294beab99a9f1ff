"""A run's summary and facts, as tables in the terminal."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sgcore.fact_table import as_csv, as_jsonl, as_rows
from sgcore.images import load_image
from sgcore.run import Estimate, Slice, Summary
from sgcore.wording import as_score, clipped, count_of
from sgeval.analysis.filters import Selection, first_facts, item_name, short_ids, subject_matter, why_of
from sgeval.analysis.slices import FEWEST_SCENES, SHOWN, as_frame, group_facts, selection_signature, worst_slices
from sgeval.analysis.summary import (
    HEADERS,
    as_fact_score,
    as_p,
    metric_rows,
    notes,
    rough_groups,
    shows_paired,
    with_interval,
)
from sgeval.metrics.bootstrap import FEWEST_FACTS
from sgeval.metrics.registry import HEADLINE, MAIN, TITLES
from sgeval.metrics.scores import with_classes
from sgeval.render.native import native_tables, upright
from sgeval.render.tables import Table, show_in_terminal
from sgeval.support.console import emit, say, show_image, show_table

if TYPE_CHECKING:
    from sgeval.pipeline.trial import Trial

_NO_SCORE = {"unscored": "unscored", "not_measured": "-"}
_MOST_GROUPS_SHOWN = 16


def show_summary(summary: Summary) -> None:
    say(summary.model, "bold")
    for native in native_tables({summary.model: summary}):
        show_in_terminal(upright(native))
    show_table(HEADERS, metric_rows(summary))
    for line in notes(summary):
        say(line)
    for column, groups in summary.by.items():
        if 1 < len(groups) <= _MOST_GROUPS_SHOWN:
            show_slices(column, groups, intervals=False)
    if summary.attribution:
        show_table(
            ("Cause", "Facts", "Costs G", "Costs U", "Costs AW-CCTA"),
            (
                (
                    cost.cause.replace("_", " "),
                    str(cost.facts),
                    *(as_score(cost.costs.get(name, Estimate()).value) for name in ("g", "u", MAIN)),
                )
                for cost in summary.attribution
            ),
        )
    for table in summary.tables:
        show_in_terminal(Table.of(table))
    say(f"Signature: {summary.signature}", "dim")


def show_generators(summaries: Mapping[Path, Summary]) -> None:
    """Runs that have only G, side by side."""
    kinds = list(next(iter(summaries.values())).by["kind"])
    rows = (
        (s.model, with_interval(s.metrics["g"]), *(as_score(s.by["kind"][kind].metrics["g"].value) for kind in kinds))
        for s in summaries.values()
    )
    show_table(("Generator", "G", *map(str.capitalize, kinds)), rows)
    for folder, summary in summaries.items():
        for table in summary.tables:
            say(summary.model, "bold")
            show_in_terminal(Table.of(table))
        say(f"What failed: sgeval facts {shlex.quote(str(folder))}", "dim")


def show_trial(trial: "Trial") -> None:
    say(f"{trial.model}, loaded in {trial.load_seconds:.1f} s", "bold")
    for call in trial.calls:
        say(f"\n{call.kind}, in {call.seconds:.2f} s: {call.prompt}")
        if call.image:
            show_image(load_image(Path(call.image)))
        if call.reply or call.image:
            say(f"  {call.reply or call.image}")
        if call.problem:
            say(f"  Problem: {call.problem}", "red")
    if trial.cannot:
        say(f"\nIt cannot {' or '.join(trial.cannot)}.")
    if trial.suite_seconds is not None:
        counts = ", ".join(f"{count} {name}" for name, count in trial.suite_calls.items())
        say(f"\nThe suite has {counts}: about {timedelta(seconds=round(trial.suite_seconds))}, one call at a time.")


def show_slices(column: str, groups: Mapping[str, Slice], intervals: bool = True) -> None:
    def cell(estimate: Estimate) -> str:
        return with_interval(estimate) if intervals else as_score(estimate.value)

    counts = {"Facts": "total"} | ({"Paired": "paired"} if shows_paired(groups.values()) else {})
    show_table(
        (column.capitalize(), *counts, *(TITLES[name] for name in HEADLINE)),
        (
            (
                group,
                *(str(getattr(found.facts, count)) for count in counts.values()),
                *(cell(found.metrics[name]) for name in HEADLINE),
            )
            for group, found in groups.items()
        ),
    )


def show_facts(table: pd.DataFrame, every_id: pd.Series) -> None:
    show_table(
        ("Id", "Item", "Fact", "g", "Drawn", "u", "Answered"),
        (
            (
                fact,
                item_name(row),
                clipped(subject_matter(row)),
                *_cells(row, "g"),
                *_cells(row, "u"),
            )
            for fact, row in zip(short_ids(table["fact"], every_id), as_rows(table), strict=True)
        ),
        unbroken=("Id", "g", "u"),
    )


def _cells(row: Mapping[str, Any], side: str) -> tuple[str, str]:
    score = _NO_SCORE.get(row[f"{side}_status"]) or as_fact_score(row[side])
    why = why_of(row, side)
    return score, " ".join(filter(None, (clipped(row[f"{side}_answer"]), f"({why})" if why else "")))


# What `sgeval facts` prints, as a table for people or as rows for programs.


@dataclass(frozen=True)
class FactsView:
    summary: Summary
    table: pd.DataFrame
    selection: Selection
    form: str
    limit: int | None

    def list_facts(self, sort: Sequence[str], folder: str) -> None:
        chosen = self.selection.passing_filters(self.table)
        rows = np.flatnonzero(chosen & self.selection.failing(self.table))
        shown = first_facts(self.table, rows, sort, self.limit)
        if self.form != "table":
            self._export(with_classes(shown))
            return
        if len(shown):
            show_facts(shown, self.table["fact"])
        total = count_of(int(chosen.sum()), "fact")
        say(f"{len(rows)} of {total} failed. --all lists every fact." if self.selection.failed else f"{total}.")
        _say_if_cut(len(shown), len(rows), "facts")
        if len(shown):
            say(f"One fact in full: sgeval explain {folder} ID", "dim")

    def list_groups(self, by: str, balanced: bool, sort: Sequence[str]) -> None:
        groups = group_facts(self.summary, self.table, by, self.selection, balanced, sort, self.limit)
        signature = selection_signature(self.summary.signature, self.selection, balanced)
        if self.form != "table":
            self._export(as_frame(groups.shown, by, signature))
            return
        if groups.shown:
            show_slices(by, groups.shown)
            for line in rough_groups(groups.shown):
                say(line)
        elif not groups.outside:
            say("No fact passes the filters.")
        if groups.outside:
            say(f"In no group, having no {by}: {count_of(groups.outside, 'fact')}.")
        _say_if_cut(len(groups.shown), groups.count, "groups")
        say(f"Signature: {signature}", "dim")

    def list_worst(self, by: str | None, metric: str | None, fewest_facts: int | None) -> None:
        fewest_facts = fewest_facts or FEWEST_FACTS
        limit = SHOWN if self.limit is None else self.limit
        found = worst_slices(self.selection.apply(self.table), by, metric, fewest_facts, limit)
        signature = selection_signature(self.summary.signature, self.selection)
        if self.form != "table":
            self._export(found.rows.assign(signature=signature))
            return
        title = TITLES[found.metric]
        overall = f"{title} ({as_score(found.overall)})"
        if len(found.rows):
            headers = "By", "Slice", "Facts", "Scenes", title, "Cost", "p", "Verdict"
            show_table(headers, map(_slice_row, as_rows(found.rows)))
            say(f"Cost: how much higher {overall} would be if the slice scored like the other facts. Slices overlap.")
            say(f"p and the verdict allow for picking the worst of {found.examined}; the intervals do not.")
        else:
            say(f"No slice that is large enough lowers {overall}.")
        if found.tiny:
            scenes = "" if by == "item" else f" or {FEWEST_SCENES} scenes"
            say(f"Slices left out for having under {fewest_facts} facts (--min-facts){scenes}: {found.tiny}.")
        say(f"Signature: {signature}", "dim")

    def _export(self, rows: pd.DataFrame) -> None:
        emit((as_csv if self.form == "csv" else as_jsonl)(rows))


def _slice_row(row: dict[str, Any]) -> list[str]:
    mean = Estimate(value=row["value"], low=row["low"], high=row["high"])
    cost = Estimate(value=row["cost"], low=row["cost_low"], high=row["cost_high"])
    names = [str(row[name]) for name in ("by", "slice", "facts", "scenes")]
    return [*names, with_interval(mean), with_interval(cost), as_p(row["p_adjusted"]), row["verdict"]]


def _say_if_cut(shown: int, count: int, noun: str) -> None:
    if shown < count:
        say(f"These are the first {shown} of {count} {noun}. --limit 0 shows them all.")
