"""What `sgeval facts` prints, as a table for people or as rows for programs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sgcore.exports import as_csv, as_jsonl
from sgcore.fact_table import as_rows
from sgcore.run import Estimate, Summary
from sgcore.wording import as_score, count_of
from sgeval import slicing
from sgeval.console import emit, say, show_table
from sgeval.drill import worst
from sgeval.drill.filters import Selection
from sgeval.drill.listing import first_facts
from sgeval.metrics.bootstrap import FEWEST_FACTS
from sgeval.metrics.scores import with_classes
from sgeval.run_display import show_facts, show_slices
from sgeval.summary_tables import TITLES, as_p, rough_groups, with_interval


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
        groups = slicing.group_facts(self.summary, self.table, by, self.selection, balanced, sort, self.limit)
        signature = slicing.selection_signature(self.summary.signature, self.selection, balanced)
        if self.form != "table":
            self._export(slicing.as_frame(groups.shown, by, signature))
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
        limit = worst.SHOWN if self.limit is None else self.limit
        found = worst.worst_slices(self.selection.apply(self.table), by, metric, fewest_facts, limit)
        signature = slicing.selection_signature(self.summary.signature, self.selection)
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
            scenes = "" if by == "item" else f" or {worst.FEWEST_SCENES} scenes"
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
