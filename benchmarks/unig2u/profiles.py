"""A run's subtask scores beside its base's, from a summary or from a CSV file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sgcore.csv_files import column_name, read_rows
from sgcore.errors import InputError
from sgcore.hashing import digest_json
from sgcore.run import Summary
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, NAME, SUBTASKS, TASKS

_COLUMNS = {column_name(name): task.subtask for task in TASKS for name in (task.subtask, task.alias)}
_PERCENT = 100


@dataclass(frozen=True)
class Profile:
    """Fractions by subtask. With no `base`, the scores are already deltas, and the base's are zeros."""

    name: str
    scores: Mapping[str, float]
    base: str | None
    base_scores: Mapping[str, float]


def profiles_of_run(summary: Summary, folder: Path, corrected: bool) -> list[Profile]:
    """Direct and GtA are a profile each."""
    if summary.benchmark != NAME:
        raise InputError(f"{folder}: is a run of {summary.benchmark}. Pass runs of sgeval score {NAME}.")
    figures = summary.corrected if corrected else summary.native
    scores = {
        run: {name: value for name in SUBTASKS if (value := figures.get(f"{run}/{name}")) is not None}
        for run in (BASE, DIRECT, GTA)
    }
    if not scores[BASE] or not (scores[DIRECT] or scores[GTA]):
        raise InputError(f"{folder}: has no deltas. Score it with --base, and with --direct or --gta.")
    models = summary.analysis.get("models")
    base = str((isinstance(models, dict) and models.get(BASE)) or digest_json(scores[BASE])[:8])
    return [
        Profile(f"{summary.model} ({run})", scores[run], base, scores[BASE]) for run in (DIRECT, GTA) if scores[run]
    ]


def read_profiles(path: Path) -> tuple[list[Profile], list[str]]:
    """Also the rows that neither have a base nor are one."""
    rows = list(read_rows(path, ("run",)))
    scores: dict[str, dict[str, float]] = {}
    for place, row in rows:
        if row["run"] in scores:
            raise InputError(f"{place}: a second row for {row['run']!r}. Give each run its own name.")
        scores[row["run"]] = {
            _COLUMNS[column]: _number(cell, column, place)
            for column, cell in row.items()
            if column in _COLUMNS and cell
        }
    if not any(scores.values()):
        raise InputError(f"{path}: has no scores. Name a column after each subtask, such as {SUBTASKS[0]}.")
    if any(abs(value) > 1 for found in scores.values() for value in found.values()):
        scores = {run: {name: value / _PERCENT for name, value in found.items()} for run, found in scores.items()}
    if not any("base" in row for _, row in rows):
        return [Profile(run, found, None, dict.fromkeys(found, 0.0)) for run, found in scores.items()], []
    bases = {row["run"]: row["base"] for _, row in rows if row.get("base")}
    for place, row in rows:
        if row.get("base") and row["base"] not in scores:
            raise InputError(f"{place}: its base, {row['base']!r}, has no row. Add one.")
    profiles = [Profile(run, scores[run], base, scores[base]) for run, base in bases.items()]
    return profiles, [run for run in scores if run not in bases and run not in bases.values()]


def _number(cell: str, column: str, place: str) -> float:
    try:
        value = float(cell.replace(",", ".").replace("\u2212", "-").removesuffix("%"))
    except ValueError:
        value = math.nan
    if not abs(value) <= _PERCENT:
        raise InputError(f"{place}: {column} is {cell!r}. Give a fraction or a percentage, or leave it empty.")
    return value
