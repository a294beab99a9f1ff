"""`sgeval correlate`: UniG2U's task and model correlations, over many runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sgcore.errors import InputError
from sgcore.protocols import Floats
from sgcore.records import Record
from sgcore.run import Estimate, Summary
from sgcore.wording import count_of, some_of
from sgeval.api import load_run
from sgeval.benchmarks.unig2u.correlations import mean_over_pairs, shuffled_null, spearman
from sgeval.benchmarks.unig2u.profiles import Profile, profiles_of_run, read_profiles
from sgeval.benchmarks.unig2u.tasks import SUBTASKS
from sgeval.ranking.standings import FEW_POINTS, FEWEST_POINTS
from sgeval.signatures import read_signature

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
            summary = Summary.model_validate(load_run(source).summary)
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
