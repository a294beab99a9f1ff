"""From scored facts to a run: its record, its summary and its folder."""

from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import pandas as pd
from pydantic import JsonValue

from sgcore import __version__
from sgcore.atomic import atomic_write, written_together
from sgcore.errors import InputError
from sgcore.fact_table import check_table, write_table
from sgcore.json_files import read_record, write_record, write_records
from sgcore.limits import ANSWER, OVERLONG_ANSWER
from sgcore.run import RunFolder, RunRecord, Summary
from sgcore.traces import write_traces
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.protocol import Origin, Scored
from sgeval.console import warn
from sgeval.final_answers import with_final_answers
from sgeval.metrics.summary import SETTINGS, summarise
from sgeval.signatures import read_signature, without_revisions, write_signature

_PACKAGES = ("torch", "transformers", "numpy", "scipy", "pandas", "pillow")


def begin_record(
    benchmark: str,
    model: str,
    origin: Origin,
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


def summary_of(record: RunRecord, scored: Scored) -> Summary:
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
def write_run(folder: RunFolder, record: RunRecord, scored: Scored, summary: Summary) -> None:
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
