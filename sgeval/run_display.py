"""A run's summary and facts, as tables in the terminal."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from metrics.scores import MIN_SCENES
from sgcore.fact_table import as_rows
from sgcore.run import Summary
from sgcore.wording import count_of
from sgeval.console import as_score, say, show_table

_NO_SCORE = {"unscored": "unscored", "not_measured": "-"}


def show_summary(summary: Summary) -> None:
    counts, metrics = summary.facts, summary.metrics
    shown = [
        ("G (generation)", "g", counts.g_measured),
        ("U (understanding)", "u", counts.u_measured),
        ("CCTA", "ccta", counts.paired),
        ("AW-CCTA", "aw_ccta", counts.paired),
    ]
    # G and U can be set against each other only over the same facts.
    shown += [
        (f"{side.upper()} on paired facts", f"{side}_paired", counts.paired)
        for side, measured in (("g", counts.g_measured), ("u", counts.u_measured))
        if 0 < counts.paired < measured
    ]
    rows = []
    for title, name, count in shown:
        estimate = metrics[name]
        interval = "-" if estimate.low is None else f"{as_score(estimate.low)} to {as_score(estimate.high)}"
        rows.append(
            (title, "not measured" if estimate.value is None else as_score(estimate.value), interval, str(count))
        )
    say(summary.model, "bold")
    show_table(("Metric", "Value", "95% interval", "Facts"), rows)
    say(
        f"{count_of(counts.total, 'fact')}: {counts.paired} paired, {counts.unasked} with no fair question, "
        f"{counts.unscored} unscored."
    )
    if any(estimate.value is not None and estimate.low is None for estimate in metrics.values()):
        say(f"An interval needs at least {MIN_SCENES} scenes.")
    say(f"Signature: {summary.signature}", "dim")


def show_facts(table: pd.DataFrame) -> None:
    show_table(
        ("Item", "Fact", "g", "Drawn", "u", "Answered"),
        ((row["item"], row["statement"], *_side_cells(row, "g"), *_side_cells(row, "u")) for row in as_rows(table)),
    )


def _side_cells(row: Mapping[str, Any], side: str) -> tuple[str, str]:
    score = _NO_SCORE.get(row[f"{side}_status"]) or f"{row[side]:.1f}"
    why = row[f"{side}_reason"] or (row[f"{side}_cause"] or "").replace("_", " ")
    return score, " ".join(filter(None, (row[f"{side}_answer"], f"({why})" if why else "")))
