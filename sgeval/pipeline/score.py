"""The life of a run: from a benchmark's facts to its record, its summary and its folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pydantic import JsonValue

from sgcore import __version__
from sgcore.errors import InputError
from sgcore.fact_table import SIDES, check_table, write_table
from sgcore.io.atomic import atomic_write, exclusive, written_together
from sgcore.io.json_files import read_record, write_record, write_records
from sgcore.limits import ANSWER, OVERLONG_ANSWER
from sgcore.run import RunFolder, RunRecord, Summary
from sgcore.traces import write_traces
from sgcore.wording import as_file_name, count_of, some_of
from sgeval.analysis.results import Run
from sgeval.benchmarks.protocol import Benchmark, BenchmarkResult, RunIdentity
from sgeval.metrics.parsers.reply import reader_signature
from sgeval.metrics.summary import SETTINGS, summarise
from sgeval.pipeline.context import ScoringContext
from sgeval.support.console import note, warn
from sgeval.support.final_answers import with_final_answers
from sgeval.support.signatures import read_signature, without_revisions, write_signature

# From scored facts to a run: its record, its summary and its folder.

_PACKAGES = ("torch", "transformers", "numpy", "scipy", "pandas", "pillow")


def begin_record(
    benchmark: str,
    model: str,
    origin: RunIdentity,
    models: dict[str, dict[str, str]],
    settings: Mapping[str, JsonValue] | None = None,
    shard: str | None = None,
) -> RunRecord:
    parts = origin.signature | SETTINGS
    if ANSWER.value != ANSWER.default:
        parts["max-answer"] = str(ANSWER.value)
    if shard:
        parts["shard"] = shard
    return RunRecord(
        state="running",
        benchmark=benchmark,
        model=model,
        settings={"signature": write_signature(parts), **(settings or {})},
        models=models,
        inputs=origin.inputs,
        packages={"sgeval": __version__} | {name: _version(name) for name in _PACKAGES},
    )


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "absent"


def check_free(folder: RunFolder, *records: RunRecord) -> None:
    """The folder may hold one of these runs: only the same model with the same settings may resume one."""
    if folder.record.exists():
        earlier = read_record(folder.record, RunRecord)
        fitting = [record for record in records if _identity(record) == _identity(earlier)]
        if not fitting:
            raise InputError(
                f"{folder.path}: holds a different run ({earlier.model}, {earlier.settings.get('signature')}). "
                "Choose another folder, or pass --force to replace it."
            )
        if earlier.state == "complete" and earlier.inputs != fitting[0].inputs:
            raise InputError(
                f"{folder.path}: holds a finished run of other images or answers. "
                "Choose another folder, or pass --force, which redoes only what has changed."
            )
    elif taken := [path.name for path in (*folder.files, folder.suite / "suite.json") if path.exists()]:
        raise InputError(
            f"{folder.path}: is not a run, but holds {some_of(taken)}. Choose another folder, or pass --force."
        )


def _identity(record: RunRecord) -> tuple[str, str]:
    return record.model, without_revisions(str(record.settings.get("signature")))


def mark_running(folder: RunFolder, record: RunRecord) -> None:
    """A finished run that is only being repeated stays finished, whatever stops the repeat."""
    with suppress(InputError):
        earlier = read_record(folder.record, RunRecord)
        if _is_repeat(earlier, record):
            return
    write_record(folder.record, record)


def _is_repeat(earlier: RunRecord, record: RunRecord) -> bool:
    """The signature holds every setting that matters. The rest may be spelled otherwise by another release."""
    return (_identity(earlier), earlier.inputs) == (_identity(record), record.inputs)


def _warn_if_graded_again(folder: RunFolder, record: RunRecord) -> None:
    with suppress(InputError):
        earlier = read_record(folder.record, RunRecord)
        signature = earlier.settings.get("signature")
        if earlier.state == "complete" and _is_repeat(earlier, record) and signature != record.settings["signature"]:
            warn(f"{folder.path}: held this run as an earlier release graded it ({signature}). Its scores may change")


def _overlong_answers(table: pd.DataFrame) -> list[str]:
    is_overlong = (table["u_cause"] == OVERLONG_ANSWER) | (table["u_answer"].astype("string").str.len() > ANSWER.value)
    if not (count := int(is_overlong.sum())):
        return []
    return [
        f"{count_of(count, 'fact')} had an answer that sgeval cannot mark, and gives 0: it is longer than the judge "
        f"can read, or {ANSWER.refusal('it')}"
    ]


def summary_of(record: RunRecord, scored: BenchmarkResult) -> Summary:
    signature = str(record.settings["signature"])
    if "replies" in read_signature(signature):
        scored.table, unfinished = with_final_answers(scored.table)
        scored.warnings += unfinished
    check_table(scored.table)
    summary = summarise(
        scored.table,
        record.benchmark,
        record.model,
        signature,
        scored.warnings + _overlong_answers(scored.table),
    )
    own = {name: getattr(scored, name) for name in ("native", "corrected", "analysis", "tables", "failures")}
    return Summary.model_validate(dict(summary) | own | {"metrics": summary.metrics | scored.estimates})


@written_together()
def write_run(folder: RunFolder, record: RunRecord, scored: BenchmarkResult, summary: Summary) -> None:
    """The run counts as unfinished from when its first file takes its place until its last one has."""
    _warn_if_graded_again(folder, record)
    write_record(folder.record, record)
    write_records(folder.generated_graphs, scored.generated)
    write_records(folder.reference_graphs, scored.references)
    write_records(folder.matches, scored.matches)
    write_records(folder.judge_replies, scored.replies)
    write_traces(folder.traces, scored.traces)
    for name, content in scored.files.items():
        with atomic_write(folder.path / name) as file:
            file.write(content)
    write_table(folder.facts, scored.table)
    write_record(folder.summary, summary)
    write_record(folder.record, record.model_copy(update={"state": "complete"}))


# Scoring a benchmark's own files, as a job.

T = TypeVar("T")


@dataclass(frozen=True)
class ScoringJob:
    """`judges` names the models behind the benchmark's judge, for the run's record."""

    benchmark: Benchmark
    judges: dict[str, dict[str, str]]
    panel: ScoringContext | None = None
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
                origin = RunIdentity(origin.signature | {"replies": reader_signature()}, origin.inputs)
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
