"""From task scores to subtasks, regimes, the overall score and the deltas."""

from collections.abc import Iterable, Mapping

from sgeval.benchmarks.protocol import NativeScores
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, REGIMES, RUNS, SUBTASKS, TASKS, Task

TaskScores = Mapping[Task, float | None]

OVERALL = "overall"
DELTAS = {"delta_umm": (DIRECT, BASE), "delta_gta": (GTA, DIRECT), "delta_g2u": (GTA, BASE)}
IN_REGIME = {regime: [task for task in TASKS if task.regime == regime] for regime in REGIMES}
GROUPS = (
    {OVERALL: list(TASKS)}
    | IN_REGIME
    | {subtask: [task for task in TASKS if task.subtask == subtask] for subtask in SUBTASKS}
    | {task.name: [task] for task in TASKS}
)


def weighted_mean(parts: Iterable[tuple[float | None, int]]) -> float | None:
    """Null if any part is: a total over fewer tasks is another number."""
    total, weights = 0.0, 0
    for value, weight in parts:
        if value is None:
            return None
        total, weights = total + value * weight, weights + weight
    return total / weights if weights else None


def roll_up(scores: TaskScores) -> NativeScores:
    """Each task weighs its nominal size, however many rows were run."""
    return {name: weighted_mean((scores.get(task), task.size) for task in tasks) for name, tasks in GROUPS.items()}


def study_figures(scores: Mapping[str, TaskScores]) -> NativeScores:
    """`scores` is by run."""
    totals = {run: roll_up(scores.get(run, {})) for run in RUNS}
    figures = {f"{run}/{name}": value for run in RUNS for name, value in totals[run].items()}
    for delta, (later, earlier) in DELTAS.items():
        for name in GROUPS:
            after, before = totals[later][name], totals[earlier][name]
            figures[key_of(delta, name)] = None if after is None or before is None else after - before
    return figures


def key_of(figure: str, group: str) -> str:
    return figure if group == OVERALL and figure not in RUNS else f"{figure}/{group}"


def overall_rating(by_regime: Mapping[str, float | None]) -> float | None:
    return weighted_mean((by_regime[name], sum(task.size for task in tasks)) for name, tasks in IN_REGIME.items())


def rating_figures(rating: str, means: Mapping[Task, float]) -> NativeScores:
    """The benchmark rates only what has metadata, so a regime's mean is over those of its tasks that were rated."""
    found = {
        name: weighted_mean((means[task], task.size) for task in tasks if task in means)
        for name, tasks in GROUPS.items()
    }
    return {key_of(rating, name): value for name, value in (found | {OVERALL: overall_rating(found)}).items()}
