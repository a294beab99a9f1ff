"""Scoring a benchmark's own files, as a job."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import SIDES
from sgcore.json_files import write_record
from sgcore.locking import exclusive
from sgcore.run import RunFolder, RunRecord
from sgcore.wording import as_file_name, some_of
from sgeval.benchmarks.protocol import Benchmark, Origin
from sgeval.console import note
from sgeval.metrics.parsers.reply import reader_signature
from sgeval.panel.panel import Panel
from sgeval.results import Run
from sgeval.runs import begin_record, check_free, summary_of, write_run

T = TypeVar("T")


@dataclass(frozen=True)
class ScoringJob:
    """`judges` names the models behind the benchmark's judge, for the run's record."""

    benchmark: Benchmark
    judges: dict[str, dict[str, str]]
    panel: Panel | None = None
    reads_replies: bool = True

    def choose(self, wanted: Sequence[str]) -> list[str]:
        found = self.benchmark.models()
        if unknown := [model for model in wanted if model not in found]:
            raise InputError(f"there are no results of {unknown[0]!r}. The models found are {some_of(found, 30)}.")
        return list(dict.fromkeys(wanted)) or found

    def run(self, models: Sequence[str], output: Path | None, force: bool) -> Iterator[Run]:
        """Several models get a folder each inside `output`. Every folder is checked before any is written."""
        if output and len(models) > 1 and RunFolder(output).record.exists():
            raise InputError(f"{output}: holds one run, and cannot also hold a folder for each model. Choose another.")
        planned = []
        for model in models:
            origin = self.benchmark.origin(model)
            if self.reads_replies:
                origin = Origin(origin.signature | {"replies": reader_signature()}, origin.inputs)
            origins = self.panel.extend(origin) if self.panel else [origin]
            records = [begin_record(self.benchmark.name, model, known, self.judges) for known in origins]
            folder = RunFolder(output / as_file_name(model) if len(models) > 1 else output) if output else None
            if folder and not force:
                check_free(folder, *records)
            planned.append((records, folder))
        for records, folder in planned:
            with exclusive(folder.path, note) if folder else nullcontext():
                if folder and not force:
                    check_free(folder, *records)  # again, since another process may have been writing it
                run = self._score(records[0], folder, force)
            yield run

    def count_calls(self, models: Sequence[str], output: Path | None) -> dict[str, int]:
        """A query that depends on another's reply is not counted."""
        assert self.panel
        for model in models:
            self.panel.judge.begin(RunFolder(output).judge_replies if output else None, force=False)
            self.benchmark.score(model)
        return {"judge_queries": self.panel.judge.put_off}

    def _score(self, record: RunRecord, folder: RunFolder | None, force: bool) -> Run:
        if self.panel:
            self.panel.begin(folder, force)
            # A model's replies are written as they come, and a rerun must know whose they are.
            if folder and self.panel.models and not folder.record.exists():
                write_record(folder.record, record)
        scored = self.benchmark.score(record.model)
        if self.panel:
            self.panel.finish(scored, record.benchmark, record.model, folder)
            scored.failures |= unscored_facts(scored.table)
        summary = summary_of(record, scored)
        if folder:
            write_run(folder, record, scored, summary)
        return Run(summary, scored.table, folder.path if folder else None)


def only_source(sources: Sequence[T]) -> T:
    if len(sources) != 1:
        raise InputError(f"this benchmark is scored from one source, not {len(sources)}. Score each by itself.")
    return sources[0]


def unscored_facts(table: pd.DataFrame) -> dict[str, str]:
    lost = (table.loc[table[f"{s}_status"] == "unscored", ["task", "item", "fact", f"{s}_reason"]] for s in SIDES)
    return {f"{task} {item} ({fact})": why for rows in lost for task, item, fact, why in rows.to_numpy()}
