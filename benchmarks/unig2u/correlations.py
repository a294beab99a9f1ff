"""Do tasks, and do models, gain and lose together against their bases?"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.ids import digest_json
from sgcore.io.csv_files import column_name, read_rows
from sgcore.protocols import Floats
from sgcore.records import Record
from sgcore.run import Estimate, RunFolder, Summary, read_signature
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.unig2u import NAME
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, SUBTASKS, TASKS
from sgeval.metrics.stats.correlation import FEW_POINTS, FEWEST_POINTS, spearman

# Without rounding, float noise in a difference would split ties.
_DECIMALS = 9
_RANGE = (0.025, 0.975)


@dataclass(frozen=True)
class Null:
    """With the bases dealt to the runs at random: `within_base` for each deal, and the mean task correlations."""

    within_base: Floats
    tasks: Floats

    def range(self) -> tuple[float, float]:
        low, high = np.quantile(self.within_base, _RANGE)
        return float(low), float(high)

    def p_value(self, observed: float) -> float:
        """How often chance alone makes the runs of a base this much alike."""
        as_high = np.round(self.within_base - observed, _DECIMALS) >= 0
        return float((1 + as_high.sum()) / (1 + len(as_high)))


def mean_over_pairs(correlations: Floats, bases: Sequence[str], same_base: bool) -> float:
    """Over the pairs of runs that share a base, or that do not; NaN if there are none."""
    names = np.array(bases)
    chosen = correlations[np.triu((names[:, None] == names) == same_base, 1)]
    return float(np.nan if np.isnan(chosen).all() else np.nanmean(chosen))


def shuffled_null(scores: Floats, base_scores: Floats, bases: Sequence[str], shuffles: int, seed: int) -> Null:
    """Runs that share a base correlate merely because one vector is taken from both. This measures by how much."""
    random = np.random.default_rng(seed)
    within = np.empty(shuffles)
    total, defined = np.zeros((2, scores.shape[1], scores.shape[1]))
    for deal in range(shuffles):
        order = random.permutation(len(bases))
        deltas = scores - base_scores[order]
        within[deal] = mean_over_pairs(spearman(deltas), [bases[at] for at in order], same_base=True)
        tasks = spearman(deltas.T)
        total, defined = total + np.nan_to_num(tasks), defined + ~np.isnan(tasks)
    return Null(within[~np.isnan(within)], total / np.where(defined > 0, defined, np.nan))


# A run's subtask scores beside its base's, from a summary or from a CSV file.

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


def gains_of_run(summary: Summary, folder: Path) -> dict[str, pd.Series]:
    """By what follows the model's name, and then by each subtask's short name."""
    aliases = {task.subtask: task.alias for task in TASKS}
    gains = {
        profile.name.removeprefix(summary.model): pd.Series(profile.scores, dtype=float)
        - pd.Series(profile.base_scores)
        for profile in profiles_of_run(summary, folder, corrected=False)
    }
    return {variant: found.reindex(list(aliases)).rename(index=aliases) for variant, found in gains.items()}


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


# `sgeval correlate`: UniG2U's task and model correlations, over many runs.

Matrix = list[list[float | None]]


class Correlations(Record):
    """`models` is in the order of `runs`, and `tasks` in that of `subtasks`. The rest needs the runs' bases."""

    format: str = "sgeval-correlations/1"
    runs: list[str]
    bases: list[str | None]
    subtasks: list[str]
    models: Matrix
    tasks: Matrix | None
    shuffles: int
    seed: int
    warnings: list[str]
    within_base: float | None = None
    between_bases: float | None = None
    within_base_null: Estimate = Estimate()
    p: float | None = None
    tasks_null: Matrix | None = None


def correlate(
    sources: Sequence[Path], without: Sequence[str], corrected: bool, shuffles: int, seed: int
) -> Correlations:
    profiles, warnings = _gather(sources, without, corrected)
    subtasks = [name for name in SUBTASKS if all(name in p.scores and name in p.base_scores for p in profiles)]
    if len(profiles) < 2 or len(subtasks) < FEWEST_POINTS:
        raise InputError(
            f"correlations take 2 runs with a base and {FEWEST_POINTS} subtasks that all of them have, but there are "
            f"{count_of(len(profiles), 'run')} and {count_of(len(subtasks), 'subtask')}. Pass more, or fuller, runs."
        )
    if lacking := [name for name in SUBTASKS if name not in subtasks]:
        warnings.append(f"left out {count_of(len(lacking), 'subtask')} that some run lacks: {some_of(lacking)}")
    if len(profiles) < FEW_POINTS:
        warnings.append(f"task correlations over {count_of(len(profiles), 'run')} say little")
    scores = np.array([[profile.scores[name] for name in subtasks] for profile in profiles])
    base_scores = np.array([[profile.base_scores[name] for name in subtasks] for profile in profiles])
    models, has_tasks = spearman(scores - base_scores), len(profiles) >= FEWEST_POINTS
    bases = [profile.base for profile in profiles if profile.base]
    if len(bases) < len(profiles) or len(set(bases)) < 2:
        warnings.append("there is no shuffled-base null: it takes every run's base, and two different bases")
    found = Correlations(
        runs=[profile.name for profile in profiles],
        bases=[profile.base for profile in profiles],
        subtasks=subtasks,
        models=_matrix(models),
        tasks=_matrix(spearman((scores - base_scores).T)) if has_tasks else None,
        shuffles=shuffles,
        seed=seed,
        warnings=warnings,
    )
    if len(bases) < len(profiles):
        return found
    within, between = (_defined(mean_over_pairs(models, bases, same_base)) for same_base in (True, False))
    update: dict[str, object] = {"within_base": within, "between_bases": between}
    if len(set(bases)) > 1:
        null = shuffled_null(scores, base_scores, bases, shuffles, seed)
        update["tasks_null"] = _matrix(null.tasks) if has_tasks else None
        if within is not None and len(null.within_base):
            low, high = null.range()
            expected = Estimate(value=null.within_base.mean(), low=low, high=high)
            update |= {"within_base_null": expected, "p": null.p_value(within)}
    return found.model_copy(update=update)


def _gather(sources: Sequence[Path], without: Sequence[str], corrected: bool) -> tuple[list[Profile], list[str]]:
    found, warnings, data = list[tuple[Path, Profile]](), [], set[str]()
    for source in {source.resolve(): source for source in sources}.values():
        if source.is_dir():
            summary = RunFolder(source).read_summary()
            profiles = profiles_of_run(summary, source, corrected)
            data.add(read_signature(summary.signature).get("data", ""))
        elif corrected:
            raise InputError(f"{source}: a table has no corrected scores. Pass run folders, or drop --corrected.")
        else:
            profiles, baseless = read_profiles(source)
            warnings += [f"{source}: left out, having no base: {some_of(baseless)}"] if baseless else []
        found += [(source, profile) for profile in profiles]
    if len(data) > 1:
        warnings.append("the runs were scored on different items, as their signatures' data shows")
    uses = Counter(profile.name for _, profile in found)
    named = [p if uses[p.name] == 1 else replace(p, name=f"{p.name} in {source}") for source, p in found]
    if unknown := set(without) - {profile.name for profile in named}:
        raise InputError(f"there is no run {min(unknown)!r}. The runs are {some_of([p.name for p in named], 50)}.")
    # Sorted, so that the order of the arguments cannot change the null.
    return sorted((p for p in named if p.name not in without), key=lambda p: (p.base or "", p.name)), warnings


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _matrix(values: Floats) -> Matrix:
    return [list(map(_defined, row)) for row in values]
