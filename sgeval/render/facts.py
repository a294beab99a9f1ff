"""What `sgeval facts` prints, as a table for people or as rows for programs."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import SIDES, as_csv, as_jsonl, as_rows
from sgcore.run import Estimate
from sgcore.wording import as_score, count_of
from sgeval.analysis.comparable import RunData, display_names, group_comparable
from sgeval.analysis.filters import Selection, first_facts, item_name, short_ids
from sgeval.analysis.slices import FEWEST_SCENES, SHOWN, as_frame, group_facts, selection_signature, worst_slices
from sgeval.analysis.summary import QUADRANT_TITLES, as_p, explained, rough_groups, with_interval
from sgeval.metrics.bootstrap import FEWEST_FACTS
from sgeval.metrics.registry import TITLES
from sgeval.metrics.scores import with_classes
from sgeval.render.runs import fact_cell, say_what_scores_are, show_facts, show_slices, side_cells, slice_terms
from sgeval.support.console import emit, say, show_table, warn


@dataclass(frozen=True)
class FactsView:
    """Several runs' facts stand side by side; their groups and slices follow one another."""

    runs: Sequence[RunData]
    selection: Selection
    form: str
    limit: int | None

    def __post_init__(self) -> None:
        if len(self.runs) > 1:
            group, *others = group_comparable(self.runs)
            if others:
                first, other = group.entries[0].name, others[0].entries[0].name
                raise InputError(f"{first} and {other} share no fact. List each run's facts by itself.")
            warn(*group.objections())

    def list_facts(self, sort: Sequence[str]) -> None:
        if len(self.runs) > 1:
            self._list_side_by_side(sort)
            return
        table = self.runs[0].facts
        chosen = self.selection.passing_filters(table)
        rows = np.flatnonzero(chosen & self.selection.failing(table))
        shown = first_facts(table, rows, sort, self.limit)
        if self.form != "table":
            self._export([with_classes(shown)])
            return
        if len(shown):
            show_facts(shown, table["fact"])
        self._say_counts(len(shown), len(rows), int(chosen.sum()))

    def _list_side_by_side(self, sort: Sequence[str]) -> None:
        """A fact is listed for every run if it passes the filters in one. Its first such row gives its place."""
        table = pd.concat([run.facts for run in self.runs], ignore_index=True)
        chosen = self.selection.passing_filters(table)
        listed = first_facts(table, np.flatnonzero(chosen & self.selection.failing(table)), sort, None)
        listed = listed.drop_duplicates("fact")
        shown = listed[: self.limit or None]
        places = pd.Series(range(len(shown)), shown["fact"])
        parts = [run.facts[run.facts["fact"].isin(places.index)] for run in self.runs]
        if self.form != "table":
            self._export([with_classes(part.sort_values("fact", key=lambda ids: ids.map(places))) for part in parts])
            return
        if len(shown):
            by_id = [{row["fact"]: row for row in as_rows(part)} for part in parts]
            sides = [side for side in SIDES if (table[f"{side}_status"] != "not_measured").any()]
            ids = short_ids(shown["fact"], table["fact"].drop_duplicates())
            rows = (
                (short, item_name(row), fact_cell(row), *(_verdicts(own.get(row["fact"]), sides) for own in by_id))
                for short, row in zip(ids, as_rows(shown), strict=True)
            )
            show_table(("Id", "Item", "Fact", *display_names(self.runs)), rows, unbroken=("Id",))
            say_what_scores_are(sides)
        self._say_counts(len(shown), len(listed), table.loc[chosen, "fact"].nunique())

    def _say_counts(self, shown: int, listed: int, chosen: int) -> None:
        is_one, total = len(self.runs) == 1, count_of(chosen, "fact")
        where = "" if is_one else " in at least one run"
        say(f"{listed} of {total} failed{where}. --all lists every fact." if self.selection.failed else f"{total}.")
        _say_if_cut(shown, listed, "facts")
        if shown:
            folder = shlex.quote(str(self.runs[0].path)) if is_one else "RUN"
            say(f"One fact in full: sgeval explain {folder} ID", "dim")

    def list_groups(self, by: str, balanced: bool, sort: Sequence[str]) -> None:
        found = [group_facts(r.summary, r.facts, by, self.selection, balanced, sort, self.limit) for r in self.runs]
        signatures = self._signatures(balanced)
        if self.form != "table":
            self._export([as_frame(own.shown, by, signed) for own, signed in zip(found, signatures, strict=True)])
            return
        for groups, signature, _ in zip(found, signatures, self._headings(), strict=True):
            if groups.shown:
                titles = QUADRANT_TITLES if by == "quadrant" else {}
                show_slices(by, {f"{g} ({titles[g]})" if g in titles else g: s for g, s in groups.shown.items()})
                for line in rough_groups(groups.shown):
                    say(line)
            elif not groups.outside:
                say("No fact passes the filters.")
            if groups.outside:
                say(f"In no group, having no {by}: {count_of(groups.outside, 'fact')}.")
            _say_if_cut(len(groups.shown), groups.count, "groups")
            say(f"Signature: {signature}", "dim")
        for line in explained(term for groups in found for term in slice_terms(groups.shown.values())):
            say(line, "dim")

    def list_worst(self, by: str | None, metric: str | None, fewest_facts: int | None) -> None:
        fewest_facts = fewest_facts or FEWEST_FACTS
        limit = SHOWN if self.limit is None else self.limit
        worst = [worst_slices(self.selection.apply(run.facts), by, metric, fewest_facts, limit) for run in self.runs]
        signatures = self._signatures()
        if self.form != "table":
            self._export([own.rows.assign(signature=signed) for own, signed in zip(worst, signatures, strict=True)])
            return
        for found, signature, _ in zip(worst, signatures, self._headings(), strict=True):
            title = TITLES[found.metric]
            overall = f"{title} ({as_score(found.overall)})"
            if len(found.rows):
                headers = "By", "Slice", "Facts", "Scenes", title, "Cost", "p", "Verdict"
                show_table(headers, map(_slice_row, as_rows(found.rows)))
                cost = f"how much higher {overall} would be if the slice scored like the other facts"
                say(f"Cost: {cost}. Slices overlap.")
                say(f"p and the verdict allow for picking the worst of {found.examined}; the intervals do not.")
            else:
                say(f"No slice that is large enough lowers {overall}.")
            if found.tiny:
                scenes = "" if by == "item" else f" or {FEWEST_SCENES} scenes"
                say(f"Slices left out for having under {fewest_facts} facts (--min-facts){scenes}: {found.tiny}.")
            say(f"Signature: {signature}", "dim")
        for line in explained(TITLES[found.metric] for found in worst):
            say(line, "dim")

    def _signatures(self, balanced: bool = False) -> list[str]:
        return [selection_signature(run.summary.signature, self.selection, balanced) for run in self.runs]

    def _headings(self) -> Iterator[None]:
        """Prints each run's name as its turn comes."""
        for name in display_names(self.runs):
            if len(self.runs) > 1:
                say(f"\n{name}", "bold")
            yield

    def _export(self, parts: Sequence[pd.DataFrame]) -> None:
        named = dict(zip(display_names(self.runs), parts, strict=True))
        rows = parts[0] if len(parts) == 1 else pd.concat(named, names=["run", None]).reset_index(0)
        emit((as_csv if self.form == "csv" else as_jsonl)(rows.reset_index(drop=True)))


def _verdicts(row: dict[str, Any] | None, sides: Sequence[str]) -> str:
    if row is None:
        return "not in this run"
    return "\n".join(" ".join((side, *side_cells(row, side))).strip() for side in sides)


def _slice_row(row: dict[str, Any]) -> list[str]:
    mean = Estimate(value=row["value"], low=row["low"], high=row["high"])
    cost = Estimate(value=row["cost"], low=row["cost_low"], high=row["cost_high"])
    names = [str(row[name]) for name in ("by", "slice", "facts", "scenes")]
    return [*names, with_interval(mean), with_interval(cost), as_p(row["p_adjusted"]), row["verdict"]]


def _say_if_cut(shown: int, count: int, noun: str) -> None:
    if shown < count:
        say(f"These are the first {shown} of {count} {noun}. --limit 0 shows them all.")
