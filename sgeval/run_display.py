"""A run's summary and facts, as tables in the terminal."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import pandas as pd

from sgcore.fact_table import as_rows
from sgcore.run import Estimate, Slice, Summary
from sgcore.wording import as_score
from sgeval.comparing import RunComparison
from sgeval.console import say, show_table
from sgeval.summary_tables import HEADERS, TITLES, as_interval, metric_rows, notes

_NO_SCORE = {"unscored": "unscored", "not_measured": "-"}
_MOST_GROUPS_SHOWN = 16
_SLICED = ("g", "u", "ccta", "aw_ccta", "sa")


def show_summary(summary: Summary) -> None:
    say(summary.model, "bold")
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
                    *(as_score(cost.costs.get(name, Estimate()).value) for name in ("g", "u", "aw_ccta")),
                )
                for cost in summary.attribution
            ),
        )
    for table in summary.tables:
        say(table.title, "bold")
        show_table(table.headers, table.rows)
    say(f"Signature: {summary.signature}", "dim")


def show_slices(column: str, groups: Mapping[str, Slice], intervals: bool = True) -> None:
    def cell(estimate: Estimate) -> str:
        shows_interval = intervals and estimate.low is not None
        return as_score(estimate.value) + (f" ({estimate.low:.2f}-{estimate.high:.2f})" if shows_interval else "")

    show_table(
        (column.capitalize(), "Facts", *(TITLES[name] for name in _SLICED)),
        (
            (group, str(found.facts.total), *(cell(found.metrics[name]) for name in _SLICED))
            for group, found in groups.items()
        ),
    )


def show_tests(comparison: RunComparison) -> None:
    for (first, second), tests in groupby(comparison.tests, lambda test: (test.first, test.second)):
        show_table(
            ("Metric", first, second, "Difference", "95% interval", "p", "p (Holm)", "Facts"),
            (
                (
                    TITLES[test.metric],
                    *map(as_score, (test.first_value, test.second_value, test.difference.value)),
                    as_interval(test.difference),
                    *("-" if p is None else f"{p:.4f}" for p in (test.p, test.p_holm)),
                    str(test.facts),
                )
                for test in tests
            ),
        )
    for signature in dict.fromkeys(comparison.signatures.values()):
        say(f"Signature: {signature}", "dim")


def show_facts(table: pd.DataFrame) -> None:
    show_table(
        ("Item", "Fact", "g", "Drawn", "u", "Answered"),
        (
            (row["item"], row["statement"] or row["question"] or row["fact"], *_cells(row, "g"), *_cells(row, "u"))
            for row in as_rows(table)
        ),
    )


def _cells(row: Mapping[str, Any], side: str) -> tuple[str, str]:
    score = _NO_SCORE.get(row[f"{side}_status"]) or f"{row[side]:.1f}"
    why = row[f"{side}_reason"] or (row[f"{side}_cause"] or "").replace("_", " ")
    return score, " ".join(filter(None, (row[f"{side}_answer"], f"({why})" if why else "")))
