"""A table of scores behind the benchmark protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from sgcore.errors import SgevalError
from sgcore.fact_table import COLUMNS, digest_table
from sgcore.lexicon import Lexicon, load_lexicon
from sgcore.plugins import call_plugin, package_of
from sgcore.protocols import KINDS, Judge, JudgeRequest
from sgcore.records import unless_nan
from sgcore.wording import some_of
from sgeval.benchmarks.protocol import BenchmarkResult, JudgeLoader, NativeScores, Plugin, RunIdentity, only_source
from sgeval.benchmarks.table import BENCHMARK
from sgeval.benchmarks.table.facts import Cells, TableFacts, doubtful_rows, read_cells
from sgeval.metrics.judging.judge import RULES_ONLY, compare_wrong_answers, means_the_same

# Our own exports have these, and they follow from the rest.
_DERIVED = ("quadrant", "outcome")


@dataclass(frozen=True)
class ScoreTable:
    """The judge only compares pairs of wrong answers, where the table has them. `package` read it, if not sgeval."""

    cells: Cells
    default_model: str
    judge: Judge
    judge_name: str
    lexicon: Lexicon
    name: str = BENCHMARK
    package: str | None = None
    native: NativeScores = field(default_factory=dict)

    def models(self) -> list[str]:
        return sorted(self._facts.table["model"].unique())

    def origin(self, model: str) -> RunIdentity:
        table = self._rows_of(model)
        data = digest_table(table[["fact"]].sort_values("fact"))
        signature = {"data": data[:12], "judge": "given", "sa": self.judge_name, "lexicon": self.lexicon.digest[:12]}
        signature |= {"plugin": self.package} if self.package else {}
        return RunIdentity(signature, {"table": digest_table(table)}, reads_replies=False)

    def score(self, model: str) -> BenchmarkResult:
        table, given = self._rows_of(model), self._facts.given
        texts = table[["kind", "question", "label", "g_answer", "u_answer"]].fillna("")

        def same_answer(row: int) -> bool | None:
            kind, question, label, drawn, answer = texts.iloc[row]
            request = JudgeRequest(kind if kind in KINDS else "attribute", question, (), answer, label)
            return means_the_same(request, drawn, {}, self.judge, self.lexicon) if drawn and answer else None

        has_answers = {"g_answer", "u_answer"} <= set(given)
        scored = BenchmarkResult(
            compare_wrong_answers(table, same_answer) if has_answers else table, native=self.native
        )
        scored.warnings += doubtful_rows(self._facts, model)
        if "item" not in given:
            scored.warnings.append(
                "there is no item column, so each row is taken as a scene of its own. "
                "If rows share images, the intervals are too narrow"
            )
        elif "scene" not in given and (table.groupby("item")["task"].nunique() > 1).any():
            scored.warnings.append(
                "an item id in several tasks is taken as one scene. If it is not, add a scene column"
            )
        if "g_status" not in given and (table["g"] == 0).any():
            scored.warnings.append(
                "there is no g_status column, so every row counts as matched, and coverage may be too high. "
                "Write no_output there where the generated image lacks the object"
            )
        if "benchmark" in given and given["benchmark"].nunique() > 1:
            scored.warnings.append(
                f"these benchmarks are pooled: {some_of(sorted(given['benchmark'].dropna().unique()))}"
            )
        if unknown := [name for name in given if name and name not in (*COLUMNS, *_DERIVED)]:
            scored.warnings.append(f"these columns were not used: {some_of(unknown)}")
        return scored

    def _rows_of(self, model: str) -> pd.DataFrame:
        return self._facts.table[self._facts.table["model"] == model].reset_index(drop=True)

    @cached_property
    def _facts(self) -> TableFacts:
        return TableFacts(self.cells, self.default_model, self.lexicon, self.name)


def load_benchmark(
    sources: Sequence[Path | pd.DataFrame],
    name: str | None,
    judges: JudgeLoader,
    *,
    judge: str | None = None,
    lexicon: Sequence[Path] = (),
    device: str | None = None,
) -> ScoreTable:
    """`name` is the model's, for a table that has no model column."""
    source = only_source(sources)
    cells, words = read_cells(source), load_lexicon(lexicon)
    loaded, signature = judges.for_answers(judge or RULES_ONLY, device, words)
    name = name or (source.stem if isinstance(source, Path) else "model")
    return ScoreTable(cells, name, loaded, signature, words)


PLUGIN = Plugin(load_benchmark)


def plugin_of(entry: EntryPoint) -> Plugin:
    """The entry point takes a path, and gives a data frame of facts, or that and the benchmark's own figures."""
    package = package_of(entry)

    def load(sources: Sequence[Path], name: str | None, judges: JudgeLoader, **options: Any) -> ScoreTable:
        source = only_source(sources)
        read = call_plugin(entry, source)
        frame, figures = read if isinstance(read, tuple) and len(read) == 2 else (read, {})
        try:
            native = TypeAdapter(NativeScores).validate_python(figures)
        except ValidationError:
            raise SgevalError(f"{package}: the figures of {entry.name} must be a dict of numbers.") from None
        if not isinstance(frame, pd.DataFrame):
            raise SgevalError(f"{package}: {entry.name} gave a {type(frame).__name__}. It must give a data frame.")
        table = load_benchmark([frame], name or source.resolve().stem, judges, **options)
        cells = replace(table.cells, name=f"{source}, as {package} reads it")
        own = {key: None if unless_nan(value) is None else value for key, value in native.items()}
        table = replace(table, cells=cells, name=entry.name, package=package, native=own)
        if native and len(table.models()) > 1:
            raise SgevalError(f"{package}: gave one set of figures for several models. Score each model's results.")
        return table

    return Plugin(load)
