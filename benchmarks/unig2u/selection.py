"""Which logs make up each run, where a tree holds several models, reruns or look-alike tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sgcore.errors import InputError
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.unig2u.discovery import TaskLog, find_logs
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, TASKS, Task


@dataclass(frozen=True)
class Selection:
    folder: Path
    model: str
    logs: dict[Task, TaskLog]


def select_logs(
    folders: Mapping[str, Path], model: str | None, base_model: str | None
) -> tuple[dict[str, Selection], list[str]]:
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
        chosen[run] = Selection(folders[run], name, latest)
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


def _mismatches(chosen: Mapping[str, Selection]) -> list[str]:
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
