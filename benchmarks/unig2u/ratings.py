"""RA (does the drawing follow its instruction?) and AL (does the answer follow the drawing?), from 1 to 5."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from sgeval.benchmarks.protocol import Figures
from sgeval.benchmarks.unig2u.audit import listing
from sgeval.benchmarks.unig2u.tasks import TASKS, Key, Task
from sgeval.benchmarks.unig2u.totals import rating_figures

RA, AL = RATINGS = ("ra", "al")
LOWEST, HIGHEST = 1, 5


@dataclass
class Ratings:
    scores: dict[str, dict[Key, float]] = field(default_factory=lambda: {rating: {} for rating in RATINGS})
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def figures(self) -> Figures:
        figures: Figures = {}
        for rating, scores in self.scores.items():
            by_task: dict[Task, list[float]] = defaultdict(list)
            for (task, _), score in scores.items():
                by_task[task].append(score)
            figures |= rating_figures(rating, {task: fmean(values) for task, values in by_task.items()})
        return figures

    def gaps(self) -> list[str]:
        rated = [{task for task, _ in scores} for scores in self.scores.values()]
        lacking = [task.name for task in TASKS if any(tasks and task not in tasks for tasks in rated)]
        return listing(lacking, "task", "without RA or AL, and left out of their regimes' means")
