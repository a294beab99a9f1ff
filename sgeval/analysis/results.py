"""A run, as Python programs and notebooks see it."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.io.json_files import read_record
from sgcore.run import RunFolder, RunRecord, Summary
from sgeval.analysis import slices
from sgeval.analysis.comparable import RunData, answer_limits
from sgeval.analysis.comparison import Comparison, as_frame
from sgeval.analysis.filters import Selection, Sort, first_facts
from sgeval.analysis.slices import SHOWN, worst_slices
from sgeval.analysis.summary import HEADERS, metric_rows, notes
from sgeval.metrics.bootstrap import FEWEST_FACTS
from sgeval.metrics.registry import HEADLINE
from sgeval.metrics.scores import with_classes
from sgeval.metrics.summary import with_plugin_metrics
from sgeval.support.python_calls import PathLike


def _as_html(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return str(pd.DataFrame(rows, columns=headers).to_html(index=False, border=0))


class Run:
    """One model's scores on one benchmark. `sgeval.score` and `sgeval.load_run` make one."""

    _limits: Mapping[str, str] = {}  # for pickles that have none

    def __init__(self, summary: Summary, facts: pd.DataFrame, path: Path | None) -> None:
        self._summary, self._facts, self._path = summary, facts, path
        self._limits = answer_limits(read_record(RunFolder(path).record, RunRecord)) if path else {}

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

    def scalars(self, prefix: str = "sgeval/") -> dict[str, float]:
        """A flat dict for any logger: the headline scores with their intervals and by kind, and the native ones.

        What was not measured has no key.
        """
        summary, found = self._summary, dict[str, float | None]()
        for name in HEADLINE:
            score = summary.metrics[name]
            found |= {name: score.value, f"{name}_low": score.low, f"{name}_high": score.high}
            found |= {f"{name}/{kind}": own.metrics[name].value for kind, own in summary.by.get("kind", {}).items()}
        found |= {f"native/{name}": value for name, value in summary.native.items()}
        found |= {"facts": summary.facts.total, "unscored": summary.facts.unscored, "failures": len(summary.failures)}
        return {prefix + name: float(value) for name, value in found.items() if value is not None}

    def select(self, *, sort: Sort = None, limit: int | None = None, **filters: Any) -> pd.DataFrame:
        """The facts that pass the filters of `sgeval facts`, such as `quadrant="UD"`, with quadrant and outcome."""
        chosen = Selection.of(**filters).apply(self._facts)
        return with_classes(first_facts(chosen, np.arange(len(chosen)), sort, limit))

    def metrics(
        self,
        by: str | None = None,
        *,
        balanced: bool = False,
        sort: Sort = None,
        limit: int | None = None,
        **filters: Any,
    ) -> pd.DataFrame:
        """Every metric with its 95% interval, for the facts that pass the filters, or for each group of them."""
        selection = Selection.of(**filters)
        groups = slices.group_facts(self._summary, self._facts, by, selection, balanced, sort, limit)
        frame = slices.as_frame(groups.shown, by, slices.selection_signature(self.signature, selection, balanced))
        return frame.set_index([by, "metric"] if by else "metric")

    def worst(
        self,
        by: str | None = None,
        *,
        metric: str | None = None,
        min_facts: int = FEWEST_FACTS,
        limit: int | None = SHOWN,
        **filters: Any,
    ) -> pd.DataFrame:
        """The slices that lower a metric most, dearest first."""
        selection = Selection.of(**filters)
        found = worst_slices(selection.apply(self._facts), by, metric, min_facts, limit)
        return found.rows.assign(signature=slices.selection_signature(self.signature, selection))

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
        return _compared("tests", [self, *others], balanced)

    def leaderboard(self, *others: "Run", metric: str | None = None, balanced: bool = False) -> pd.DataFrame:
        """These runs' scores and intervals, ranked within each benchmark. `why_unranked` explains a null rank."""
        return _compared("leaderboard", [self, *others], balanced, metric)

    def flipped(self, *others: "Run") -> pd.DataFrame:
        """The facts that are right in this run and wrong in another (`lost`), or the reverse (`gained`)."""
        return _compared("flipped", [self, *others])

    def rank_correlations(self, *others: "Run", balanced: bool = False) -> pd.DataFrame:
        """Spearman's correlation of G and U with CCTA and AW-CCTA, across the runs of each benchmark."""
        return _compared("correlations", [self, *others], balanced)

    def by_benchmark(self, *others: "Run", metric: str | None = None, balanced: bool = False) -> pd.DataFrame:
        """A row for each model, and for each benchmark its score and interval."""
        return _compared("benchmarks", [self, *others], balanced, metric).set_index("model")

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


def _compared(part: str, runs: Sequence[Run], balanced: bool = False, metric: str | None = None) -> pd.DataFrame:
    comparison = Comparison(data_of(runs), balanced, metric)
    for message in comparison.warnings:
        warnings.warn(message, stacklevel=3)
    if part in ("tests", "flipped") and all(len(group.entries) == 1 for group in comparison.groups):
        raise InputError("these runs share no fact. Compare runs of the same data, or call by_benchmark.")
    return as_frame(comparison, part)


def load_run(path: PathLike) -> Run:
    """A run folder that `sgeval eval`, `sgeval score` or `score` wrote."""
    folder = RunFolder(Path(path))
    facts = folder.read_facts()
    return Run(with_plugin_metrics(folder.read_summary(), facts), facts, folder.path)


def data_of(runs: Iterable[Run]) -> list[RunData]:
    return [RunData(run._summary, run._facts, run._path, run._limits) for run in runs]
