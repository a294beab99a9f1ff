"""A run, as Python programs and notebooks see it."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from sgcore.run import Summary
from sgeval import comparing, slicing
from sgeval.summary_tables import HEADERS, metric_rows, notes


def _as_html(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return str(pd.DataFrame(rows, columns=headers).to_html(index=False, border=0))


class Run:
    """One model's scores on one benchmark. `sgeval.score` and `sgeval.load_run` make one."""

    def __init__(self, summary: Summary, facts: pd.DataFrame, path: Path | None) -> None:
        self._summary, self._facts, self._path = summary, facts, path

    @property
    def path(self) -> Path | None:
        """The run folder, if one was written."""
        return self._path

    @property
    def model(self) -> str:
        return self._summary.model

    @property
    def signature(self) -> str:
        return self._summary.signature

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return self._summary.model_dump(mode="json")

    @property
    def facts(self) -> pd.DataFrame:
        """The fact table. It is a copy, so changing it changes no score."""
        return self._facts.copy()

    def metrics(self, by: str | None = None, *, matched: bool = False, balanced: bool = False) -> pd.DataFrame:
        """Every metric with its 95% interval, for all facts or for each kind, task, label, key, predicate or item."""
        groups = slicing.slices(self._facts, by, matched, balanced)
        frame = slicing.as_frame(groups, by, slicing.view_signature(self.signature, matched, balanced))
        return frame.set_index([by, "metric"] if by else "metric")

    def attribution(self) -> pd.DataFrame:
        """What each cause of failure costs G or U, and AW-CCTA."""
        rows = [
            (cost.cause, cost.side, cost.facts, metric, estimate.value, estimate.low, estimate.high, self.signature)
            for cost in self._summary.attribution
            for metric, estimate in cost.costs.items()
        ]
        return pd.DataFrame(rows, columns=["cause", "side", "facts", "metric", "cost", "low", "high", "signature"])

    def compare(self, *others: "Run", balanced: bool = False) -> pd.DataFrame:
        """Paired tests between every two of these runs, on the facts that both scored."""
        from sgeval.api import raise_warnings

        comparison = comparing.compare([self, *others], balanced)
        raise_warnings(comparison.warnings)
        return comparison.as_frame()

    def __repr__(self) -> str:
        scores = ", ".join(f"{title} {value}" for title, value, *_ in metric_rows(self._summary)[:4])
        return f"<Run of {self.model} on {self._summary.benchmark}: {scores}>"

    def _repr_html_(self) -> str:
        summary = self._summary
        lines = [*notes(summary), *(f"Warning: {text}" for text in summary.warnings), f"Signature: {self.signature}"]
        return (
            f"<div><strong>{escape(self.model)}</strong> on {escape(summary.benchmark)}"
            + _as_html(HEADERS, metric_rows(summary))
            + "".join(f"<em>{escape(t.title)}</em>{_as_html(t.headers, t.rows)}" for t in summary.tables)
            + "".join(f"<div><small>{escape(line)}</small></div>" for line in lines)
            + "</div>"
        )
