"""From scored facts to a run: its record, its summary and its folder."""

from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version

from pydantic import JsonValue

from benchmarks.protocol import Origin, Scored
from metrics.summary import SETTINGS, summarise
from sgcore.errors import InputError
from sgcore.fact_table import check_table, write_table
from sgcore.json_files import read_record, write_record, write_records
from sgcore.run import RunFolder, RunRecord, Summary
from sgcore.wording import some_of
from sgeval import __version__

_PACKAGES = ("torch", "transformers", "numpy", "scipy", "pandas", "pillow")


def begin_record(
    benchmark: str,
    model: str,
    origin: Origin,
    models: dict[str, dict[str, str]],
    settings: Mapping[str, JsonValue] | None = None,
) -> RunRecord:
    parts = {"sgeval": __version__} | origin.signature | SETTINGS
    return RunRecord(
        state="running",
        benchmark=benchmark,
        model=model,
        settings={"signature": "|".join(f"{name}:{value}" for name, value in parts.items()), **(settings or {})},
        models=models,
        inputs=origin.inputs,
        packages={"sgeval": __version__} | {name: _version(name) for name in _PACKAGES},
    )


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "absent"


def check_free(folder: RunFolder, record: RunRecord) -> None:
    """Only the same model under the same signature may resume a run."""
    if folder.record.exists():
        earlier = read_record(folder.record, RunRecord)
        if (earlier.model, earlier.settings.get("signature")) != (record.model, record.settings["signature"]):
            raise InputError(
                f"{folder.path}: holds a different run ({earlier.model}, {earlier.settings.get('signature')}). "
                "Choose another folder, or pass --force to replace it."
            )
        if earlier.state == "complete" and earlier.inputs != record.inputs:
            raise InputError(
                f"{folder.path}: holds a finished run of other images or answers. "
                "Choose another folder, or pass --force, which redoes only what has changed."
            )
    elif taken := [path.name for path in folder.files if path.exists()]:
        raise InputError(
            f"{folder.path}: is not a run, but holds {some_of(taken)}. Choose another folder, or pass --force."
        )


def summary_of(record: RunRecord, scored: Scored) -> Summary:
    check_table(scored.table)
    return summarise(
        scored.table,
        record.benchmark,
        record.model,
        str(record.settings["signature"]),
        scored.warnings,
        native=scored.native,
        corrected=scored.corrected,
        failures=scored.failures,
    )


def write_run(folder: RunFolder, record: RunRecord, scored: Scored, summary: Summary) -> None:
    """The run counts as unfinished until its last file is whole."""
    write_record(folder.record, record)
    write_records(folder.generated_graphs, scored.generated)
    write_records(folder.reference_graphs, scored.references)
    write_records(folder.matches, scored.matches)
    write_records(folder.judge_replies, scored.replies)
    write_table(folder.facts, scored.table)
    write_record(folder.summary, summary)
    write_record(folder.record, record.model_copy(update={"state": "complete"}))
