"""Scoring a benchmark's own files, as a job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmarks.protocol import Benchmark
from benchmarks.table import ScoreTable, read_cells
from benchmarks.xtc.benchmark import XtcBench
from benchmarks.xtc.directory import open_directories
from sgcore.errors import InputError
from sgcore.lexicon import load_lexicon
from sgcore.run import RunFolder
from sgcore.suite import check_ask_about
from sgcore.wording import as_file_name, some_of
from sgeval.judges import DEFAULT_JUDGE, RULES_ONLY, prepare_judge
from sgeval.results import Run
from sgeval.runs import begin_record, check_free, summary_of, write_run


@dataclass(frozen=True)
class ScoringJob:
    """`judges` names the models behind the benchmark's judge, for the run's record."""

    benchmark: Benchmark
    judges: dict[str, dict[str, str]]

    def choose(self, wanted: Sequence[str]) -> list[str]:
        found = self.benchmark.models()
        if unknown := [model for model in wanted if model not in found]:
            raise InputError(f"there are no results of {unknown[0]!r}. The models found are {some_of(found, 30)}.")
        return list(dict.fromkeys(wanted)) or found

    def run(self, models: Sequence[str], output: Path | None, force: bool) -> Iterator[Run]:
        """Several models get a folder each inside `output`. Every folder is checked before any is written."""
        planned = []
        for model in models:
            record = begin_record(self.benchmark.name, model, self.benchmark.origin(model), self.judges)
            folder = output and RunFolder(output / as_file_name(model) if len(models) > 1 else output)
            if folder and not force:
                check_free(folder, record)
            planned.append((record, folder))
        if output and len(models) > 1 and RunFolder(output).record.exists():
            raise InputError(f"{output}: holds one run, and cannot also hold a folder for each model. Choose another.")
        for record, folder in planned:
            scored = self.benchmark.score(record.model)
            summary = summary_of(record, scored)
            if folder:
                write_run(folder, record, scored, summary)
            yield Run(summary, scored.table, folder.path if folder else None)


def open_xtc(
    paths: Sequence[Path],
    *,
    rescore: bool = False,
    judge: str | None = None,
    ask_about: str | None = None,
    use: Sequence[Path] = (),
    lexicon: Sequence[Path] = (),
    device: str | None = None,
) -> ScoringJob:
    check_ask_about(ask_about)
    directories, words = open_directories(paths, use), load_lexicon(lexicon)
    ready = prepare_judge(judge or (DEFAULT_JUDGE if rescore else RULES_ONLY), device or "auto", words)
    return ScoringJob(XtcBench(directories, ready.judge, ready.signature, words, rescore, ask_about), ready.models)


def open_table(
    source: Path | pd.DataFrame,
    name: str | None,
    *,
    judge: str | None = None,
    lexicon: Sequence[Path] = (),
    device: str | None = None,
) -> ScoringJob:
    """`name` is the model's, for a table that has no model column."""
    cells, words = read_cells(source), load_lexicon(lexicon)
    ready = prepare_judge(judge or RULES_ONLY, device or "auto", words)
    name = name or (source.stem if isinstance(source, Path) else "model")
    return ScoringJob(ScoreTable(cells, name, ready.judge, ready.signature, words), ready.models)
