"""Finding each run's logs in the trees that lmms-eval wrote."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.ids import plain_id
from sgcore.io.json_files import salvage_object
from sgcore.io.paths import files_under
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, MERGED_PREFIX, TASKS, Task, find_task

# Finding what each invocation of lmms-eval left in a tree of logs.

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


# Which logs make up each run, where a tree holds several models, reruns or look-alike tasks.


@dataclass(frozen=True)
class RunLogs:
    folder: Path
    model: str
    logs: dict[Task, TaskLog]


def select_logs(
    folders: Mapping[str, Path], model: str | None, base_model: str | None
) -> tuple[dict[str, RunLogs], list[str]]:
    found = {run: find_logs(folder, run) for run, folder in folders.items()}
    names = {run: {log.model for log in logs} for run, (logs, _) in found.items()}
    # One tree may hold the whole study. Then the unified model is the one that also drew.
    unified = names.get(DIRECT, set()) & names.get(GTA, set())
    likely = {BASE: names.get(BASE, set()) - unified, DIRECT: unified, GTA: unified}
    chosen, warnings = {}, []
    for run, (logs, notes) in found.items():
        flag, wanted = ("--base-model", base_model) if run == BASE else ("--model", model)
        name = _choose_model(logs, wanted, likely[run], f"{folders[run]}", flag)
        if strangers := [log for log in logs if log.model != name]:
            others = some_of(sorted({log.model or "an unnamed model" for log in strangers}))
            notes.append(
                f"took the logs of {name} ({flag} chooses), and left out those of {others}: {_paths(strangers)}"
            )
        latest = _latest([log for log in logs if log.model == name], notes)
        if not latest:
            raise InputError(f"{folders[run]}: {notes[-1]}. Pass the logs of UniG2U's own tasks.")
        chosen[run] = RunLogs(folders[run], name, latest)
        warnings += [f"{run}: {note}" for note in notes]
    return chosen, warnings + _mismatches(chosen)


def _choose_model(logs: list[TaskLog], wanted: str | None, likely: set[str], folder: str, flag: str) -> str:
    tasks = Counter(model for model, _ in {(log.model, log.task) for log in logs})
    if len(tasks) == 1:
        return logs[0].model
    if wanted:
        fitting = [name for name in tasks if f"/{name}".endswith(f"/{wanted.replace('__', '/')}") or name == wanted]
    else:
        candidates = likely or set(tasks)
        fitting = [name for name in candidates if tasks[name] == max(map(tasks.__getitem__, candidates))]
    if len(fitting) != 1:
        raise InputError(f"{folder}: holds the logs of {some_of(sorted(tasks), 30)}. Pick one with {flag} NAME.")
    return fitting[0]


def _latest(logs: list[TaskLog], notes: list[str]) -> dict[Task, TaskLog]:
    by_task: dict[Task, list[TaskLog]] = defaultdict(list)
    for log in sorted(logs, key=lambda log: (not log.is_doubtful, log.stamp)):
        if not log.is_foreign:
            by_task[log.task].append(log)
    latest = {task: by_task[task][-1] for task in TASKS if task in by_task}
    passed_over = [log for rivals in by_task.values() for log in rivals[:-1]]
    alike = [log for log in passed_over if log.is_doubtful and not latest[log.task].is_doubtful]
    if stale := [log for log in passed_over if log not in alike]:
        notes.append(
            f"took the latest of each rerun task, and left out {count_of(len(stale), 'stale log')}: {_paths(stale)}"
        )
        rerun = {log.task for log in stale}
        began = min(latest[task].stamp for task in rerun)
        if older := [task.name for task, log in latest.items() if log.stamp < began]:
            notes.append(f"{count_of(len(older), 'task')} not rerun, and so from an earlier attempt: {some_of(older)}")
    if doubtful := [log for log in latest.values() if log.is_doubtful]:
        notes.append(
            "scored, but perhaps look-alike tasks of stock lmms-eval, as they have more items than UniG2U's or lack "
            f"its prefix: {_paths(doubtful)}"
        )
    if alike := alike + [log for log in logs if log.is_foreign]:
        notes.append(f"left out look-alike tasks, which read other data than UniG2U's: {_paths(alike)}")
    return latest


def _paths(logs: Iterable[TaskLog]) -> str:
    return some_of(list(dict.fromkeys(str(log.files[0]) for log in logs)), 3)


def _mismatches(chosen: Mapping[str, RunLogs]) -> list[str]:
    models, warnings = {run: selection.model for run, selection in chosen.items() if selection.model}, []
    if DIRECT in models and GTA in models and models[DIRECT] != models[GTA]:
        warnings.append(
            f"the direct run is of {models[DIRECT]} and the gta run of {models[GTA]}; they are paired as one"
        )
    if BASE in models and models[BASE] in (models.get(DIRECT), models.get(GTA)):
        warnings.append(f"the base run is of the unified model itself, {models[BASE]}")
    budgets = {
        task.name: {found.logs[task].token_budget for found in chosen.values() if task in found.logs} - {None}
        for task in TASKS
    }
    if unequal := [name for name, allowed in budgets.items() if len(allowed) > 1]:
        warnings.append(f"the runs allowed answers of different lengths (max_new_tokens) in {some_of(unequal)}")
    return warnings
