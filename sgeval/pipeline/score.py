"""The life of a run: from a benchmark's facts to its record, its summary and its folder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sgcore import __version__
from sgcore.errors import InputError
from sgcore.fact_table import check_table, write_table
from sgcore.io.atomic import atomic_write, exclusive, written_together
from sgcore.io.json_files import read_record, write_record, write_records
from sgcore.lexicon import Lexicon
from sgcore.limits import ANSWER, OVERLONG_ANSWER
from sgcore.plugins import package_of
from sgcore.protocols import BatchJudge, ImageJudge, ResponseSource
from sgcore.run import RunFolder, RunRecord, Summary, read_signature
from sgcore.traces import write_traces
from sgcore.wording import as_file_name, count_of, some_of
from sgeval.benchmarks.protocol import Benchmark, BenchmarkResult, RunIdentity
from sgeval.benchmarks.registry import BENCHMARKS, load_plugin
from sgeval.judges.runner import load_text_judge
from sgeval.metrics.parsers.reply import reader_signature
from sgeval.metrics.registry import PLUGINS
from sgeval.metrics.summary import SETTINGS, summarise
from sgeval.pipeline.context import ScoringContext, load_context
from sgeval.pipeline.results import OwnResults
from sgeval.pipeline.shards import Shard, ShardStatus
from sgeval.support.console import note, warn
from sgeval.support.final_answers import with_final_answers
from sgeval.support.signatures import without_revisions, write_signature

_PACKAGES = ("torch", "transformers", "numpy", "scipy", "pandas", "pillow")


def begin_record(
    benchmark: str,
    model: str,
    origin: RunIdentity,
    models: dict[str, dict[str, str]],
    shard: Shard | None,
) -> RunRecord:
    parts = origin.signature | SETTINGS
    if ANSWER.value != ANSWER.default:
        parts["max-answer"] = str(ANSWER.value)
    if shard:
        parts["shard"] = str(shard)
    return RunRecord(
        state="running",
        benchmark=benchmark,
        model=model,
        settings={"signature": write_signature(parts), **origin.settings},
        models=models,
        inputs=origin.inputs,
        packages={"sgeval": __version__}
        | {name: _version(name) for name in _PACKAGES}
        | {f"metric {name}": package_of(entry) for name, entry in PLUGINS.items()},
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


def mark_running(folder: RunFolder, *records: RunRecord) -> None:
    """A finished run that is only being repeated stays finished, whatever stops the repeat."""
    with suppress(InputError):
        earlier = read_record(folder.record, RunRecord)
        if any(_is_repeat(earlier, record) for record in records):
            return
    write_record(folder.record, records[0])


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
        f"{count_of(count, 'fact')} had an answer that sgeval cannot score, and gives 0: it is longer than the judge "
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


class FinishedRun(NamedTuple):
    summary: Summary
    facts: pd.DataFrame
    path: Path | None


@dataclass(frozen=True)
class ScoringJob:
    """`models` are those behind the benchmark's judge and extractor, for the run's record.

    A benchmark that `writes_as_it_goes` must find the folder claimed, so that a rerun knows whose work is there.
    `items` are those of the whole job, of which the benchmark holds only the `shard`. `own` are results of
    `sgeval run`.
    """

    benchmark: Benchmark
    models: dict[str, dict[str, str]]
    context: ScoringContext | None = None
    writes_as_it_goes: bool = False
    shard: Shard | None = None
    items: Sequence[str] = ()
    own: OwnResults | None = None

    def choose(self, wanted: Sequence[str]) -> list[str]:
        found = self.benchmark.models()
        if unknown := [model for model in wanted if model not in found]:
            raise InputError(f"there are no results of {unknown[0]!r}. The models found are {some_of(found, 30)}.")
        return list(dict.fromkeys(wanted)) or found

    def run(self, models: Sequence[str], output: Path | None, force: bool) -> Iterator[FinishedRun]:
        """Several models get a folder each inside `output`. Every folder is checked before any is written."""
        if output and len(models) > 1 and RunFolder(output).record.exists():
            raise InputError(f"{output}: holds one run, and cannot also hold a folder for each model. Choose another.")
        planned = []
        for model in models:
            records = self._records(model)
            folder = RunFolder(output / as_file_name(model) if len(models) > 1 else output) if output else None
            if folder:
                self._claim(folder, records, force)
            planned.append((records, folder))
        for records, folder in planned:
            yield self._write(records, folder, force) if folder else self._score(records[0], None, force)[0]

    def count_calls(self, models: Sequence[str], output: Path | None) -> dict[str, int]:
        """A query that depends on another's reply is not counted."""
        assert self.context
        for model in models:
            self.context.judge.begin(RunFolder(output).judge_replies if output else None, force=False)
            self.benchmark.score(model)
        return {"judge_queries": len(self.context.judge.pending)}

    def _records(self, model: str) -> list[RunRecord]:
        """This run's, and then those of the runs that it may replace."""
        origin = self.benchmark.origin(model)
        origin = self.own.sign(origin) if self.own else origin
        if origin.reads_replies:
            origin = replace(origin, signature=origin.signature | {"replies": reader_signature()})
        origins = self.context.extend(origin) if self.context else [origin]
        return [begin_record(self.benchmark.name, model, known, self.models, self.shard) for known in origins]

    def _claim(self, folder: RunFolder, records: Sequence[RunRecord], force: bool) -> ShardStatus:
        status = ShardStatus(folder.path, "run", self.shard, self.items, records[0].inputs.get("suite", ""), force)
        if not force:
            check_free(folder, *records)
        return status

    def _write(self, records: Sequence[RunRecord], folder: RunFolder, force: bool) -> FinishedRun:
        with exclusive(folder.path, note):
            status = self._claim(folder, records, force)  # again, since another process may have been writing it
            status.begin()
            if self.writes_as_it_goes:
                mark_running(folder, *records)
            run, result = self._score(records[0], folder, force)
            write_run(folder, records[0], result, run.summary)
            status.finish(result.failures, result.warnings)
        return run

    def _score(self, record: RunRecord, folder: RunFolder | None, force: bool) -> tuple[FinishedRun, BenchmarkResult]:
        if self.context:
            self.context.begin(folder, force)
        result = self.benchmark.score(record.model)
        if self.context:
            self.context.finish(result, record.benchmark, record.model, folder)
        if self.own:
            self.own.add_to(result)
        summary = summary_of(record, result)
        return FinishedRun(summary, result.table, folder.path if folder else None), result


class _Judges:
    """Loads a benchmark's judge, and remembers it for the job."""

    def __init__(self) -> None:
        self.models: dict[str, dict[str, str]] = {}
        self.context: ScoringContext | None = None

    def for_answers(self, name: str, device: str | None, lexicon: Lexicon) -> tuple[BatchJudge, str]:
        judge = load_text_judge(name, device or "auto", lexicon)
        self.models = judge.models
        return judge.model, judge.signature

    def for_images(self, log: ImageJudge | None = None, **options: Any) -> tuple[ImageJudge, ResponseSource]:
        self.context = load_context(log=log, **options)
        self.models = self.context.models
        return self.context.judge, self.context.model


def load_job(
    name: str,
    sources: Sequence[Any],
    model: str | None,
    output: Path | None,
    must_be_whole: bool = True,
    **options: Any,
) -> ScoringJob:
    """`options` are the flags of `sgeval score NAME`."""
    plugin, judges = load_plugin(name), _Judges()
    if BENCHMARKS[name].judge == "images":
        options["resumed"] = output
    else:
        options.pop("config", None)  # it holds only markers for these
    folder = Path(sources[0]) if plugin.running and len(sources) == 1 else None
    if own := OwnResults.find(name, plugin.running, folder, must_be_whole) if folder and plugin.running else None:
        options, model = own.with_defaults(options), model or own.records[0].model
    benchmark = plugin.load(sources, model, judges, **options)
    return ScoringJob(benchmark, judges.models, judges.context, bool(judges.context and judges.models), own=own)
