"""Finding what each invocation of lmms-eval left in a tree of logs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.ids import plain_id
from sgcore.paths import files_under
from sgcore.salvage import salvage_object
from sgcore.wording import some_of
from sgeval.benchmarks.unig2u.tasks import GTA, MERGED_PREFIX, Task, find_task

_LOG_FILE = re.compile(r"(\d{8}_\d{6})_(?:results\.json|samples_(.+)\.jsonl)", re.IGNORECASE)
_LONGEST_COUNT = 8
_FILE_LOADERS = ("parquet", "json", "csv", "arrow")


@dataclass(frozen=True)
class TaskLog:
    """One task of one invocation. Either file may be absent; what follows them comes from the results file."""

    task: Task
    model: str
    stamp: str
    samples: Path | None
    results: Path | None
    stated_score: float | None
    rows_run: int | None
    rows_in_data: int | None
    first_doc: int
    token_budget: int | None
    is_foreign: bool
    is_unprefixed_in_merged: bool

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.samples, self.results) if path]

    @property
    def is_doubtful(self) -> bool:
        return self.is_unprefixed_in_merged or (self.rows_in_data or 0) > self.task.size


def find_logs(folder: Path, run: str) -> tuple[list[TaskLog], list[str]]:
    """The logs of the tasks that belong to `run`, and warnings."""
    invocations: dict[tuple[Path, str], dict[str | None, Path]] = defaultdict(dict)
    for path in files_under(folder, "*.json*"):
        if named := _LOG_FILE.fullmatch(path.name):
            invocations[path.parent, named[1]][named[2]] = path
    reports = {key: _read_report(files.get(None)) for key, files in invocations.items()}
    owners = {place: _model_of(report) for (place, _), report in reports.items() if report}
    logs, others, unreported = [], set(), []
    for (place, stamp), files in invocations.items():
        report = reports[place, stamp]
        model = _model_of(report) if report else owners.get(place, _model_of_folder(place))
        names = {name for name in files if name} | set(_scored_tasks(report))
        wanted = {n: t for n in sorted(names) if (t := find_task(n)) and n.endswith(t.gta_name) == (run == GTA)}
        others |= names - wanted.keys()
        logs += [_task_log(task, name, model, stamp, files, report) for name, task in wanted.items()]
        if not report and (wanted or not names):
            unreported.append(str(place / f"{stamp}_results.json"))
    if not logs:
        raise InputError(_nothing_found(folder, run, others))
    warnings = []
    if unreported:
        warnings.append(f"missing or broken, so the size of their runs cannot be checked: {some_of(unreported, 3)}")
    if strangers := sorted(name for name in others if not find_task(name)):
        warnings.append(f"passed over tasks that are not UniG2U's: {some_of(strangers)}")
    return logs, warnings


def _nothing_found(folder: Path, run: str, others: set[str]) -> str:
    example = "chartqa100_visual_cot" if run == GTA else "chartqa100"
    found = f"It holds {some_of(sorted(others))}. " if others else ""
    return (
        f"{folder}: has no UniG2U logs for --{run}. Looked at every depth for <date>_<time>_samples_<task>.jsonl and "
        f"<date>_<time>_results.json, with tasks such as {example} or {MERGED_PREFIX}{example}. "
        f"{found}Pass the --output_path of that run."
    )


def _read_report(path: Path | None) -> dict[str, Any]:
    report = salvage_object(path) if path else {}
    return report if isinstance(_at(report, "results"), dict) else {}


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _scored_tasks(report: dict[str, Any]) -> Iterator[str]:
    """A group's entry has no score."""
    for name, entry in report.get("results", {}).items():
        if isinstance(entry, dict) and any(key.endswith(",none") for key in entry):
            yield name


def _model_of(report: dict[str, Any]) -> str:
    """Never from `model_args`, which may hold a key."""
    return str(report.get("model_name") or _at(report, "config", "model") or "").strip()


def _model_of_folder(folder: Path) -> str:
    return folder.name.replace("__", "/") if "__" in folder.name else ""


def _task_log(
    task: Task, name: str, model: str, stamp: str, files: dict[str | None, Path], report: dict[str, Any]
) -> TaskLog:
    score, is_prefixed = _at(report, "results", name, f"{task.metric},none"), name.startswith(MERGED_PREFIX)
    return TaskLog(
        task=task,
        model=model,
        stamp=stamp,
        samples=files.get(name),
        results=files[None] if report else None,
        stated_score=float(score) if isinstance(score, int | float) and 0 <= score <= 1 else None,
        rows_run=_count(_at(report, "n-samples", name, "effective")),
        rows_in_data=_count(_at(report, "n-samples", name, "original")),
        first_doc=_count(_at(report, "config", "offset")) or 0,
        token_budget=_count(_at(report, "configs", name, "generation_kwargs", "max_new_tokens")),
        is_foreign=not is_prefixed and _reads_other_data(_at(report, "configs", name)),
        is_unprefixed_in_merged=not is_prefixed and "lmms_eval_version" in report,
    )


def _count(value: object) -> int | None:
    return int(digits) if (digits := plain_id(str(value))).isdecimal() and len(digits) < _LONGEST_COUNT else None


def _reads_other_data(config: Any) -> bool:
    """UniG2U's tasks read its own files, or local copies of them; their namesakes read other data sets of the Hub."""
    loader, files = _at(config, "dataset_path"), str(_at(config, "dataset_kwargs", "data_files"))
    if not isinstance(loader, str) or "unig2u" in (loader + files).lower():
        return False
    return "hf://" in files or loader not in _FILE_LOADERS
