"""Und., Gen. and Uni. of items, of tasks and overall, and the eval file that holds them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sgcore.facts import Fact
from sgcore.run import TextTable
from sgcore.wording import as_score
from sgeval.benchmarks.protocol import Figures
from sgeval.benchmarks.unison import TASKS

NAMES = {"und": "understanding", "gen": "generation", "uni": "unified"}


class Scores(NamedTuple):
    und: float | None = None
    gen: float | None = None
    uni: float | None = None


def mean(values: Iterable[float | None]) -> float | None:
    """Null if any is."""
    listed = list(values)
    return None if None in listed else mean_of_known(listed)


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def averaged(und: float | None, gen: float | None) -> Scores:
    return Scores(und, gen, mean((und, gen)))


@dataclass
class TaskScores:
    """`details`, `failed` and `reasons` are Unison's. `careful` has our scores of each item."""

    details: list[dict[str, Any]] = field(default_factory=list)
    failed: int = 0
    reasons: dict[str, str | int] = field(default_factory=dict)
    careful: list[Scores] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)

    def add(self, number: int, scores: Scores, **further: object) -> None:
        named = {f"{name}_item": score for name, score in zip(NAMES.values(), scores, strict=True)}
        self.details.append({"dialogue_index": number, **named, **further})

    def fail(self, number: int, reason: str) -> None:
        self.failed += 1
        self.reasons[str(number)] = reason

    def native(self) -> Scores:
        return Scores(*(mean(row[f"{name}_item"] for row in self.details) for name in NAMES.values()))

    def corrected(self) -> Scores:
        und, gen = (self._careful_mean(name, side) for name, side in (("und", "u"), ("gen", "g")))
        return Scores(und, gen, None if None in (und, gen) else mean_of_known(item.uni for item in self.careful))

    def _careful_mean(self, name: str, side: str) -> float | None:
        """If the judge gave no verdict at all, only the zeros of missing outputs are left, and they are no score."""
        values = [getattr(item, name) for item in self.careful]
        sides = (getattr(fact, side) for fact in self.facts)
        is_void = not any(values) and not any(s.judge and s.score is not None for s in sides)
        return mean(values) if is_void else mean_of_known(values)


def flatten(tasks: Mapping[str, Scores], counted: Iterable[str]) -> Figures:
    """Overall is null if one of the `counted` tasks has no Uni."""
    overall = mean(tasks.get(task, Scores()).uni for task in counted)
    figures = {f"{task}/{name}": value for task in TASKS for name, value in tasks.get(task, Scores())._asdict().items()}
    return {"overall": None if overall is None else round(overall, 6), **figures}


def eval_file(model: str, native: Figures, scored: Mapping[str, TaskScores]) -> bytes:
    tasks = {task: scored.get(task, TaskScores()) for task in TASKS}
    summary = {task: {f"{long}_score": native[f"{task}/{name}"] for name, long in NAMES.items()} for task in TASKS}
    stats = {
        name: {
            "num_total": len(task.details) + task.failed,
            "num_scored": len(task.details),
            "num_failed": task.failed,
            "failure_reasons": task.reasons,
        }
        for name, task in tasks.items()
    }
    document = {
        "model_name": model,
        "summary": {"overall_score": native["overall"], "tasks": summary},
        "stats": stats,
        "details": {name: task.details for name, task in tasks.items()},
    }
    return json.dumps(document, indent=2).encode() + b"\n"


def figure_table(title: str, figures: Figures) -> TextTable:
    rows = [[task, *(as_score(figures[f"{task}/{name}"]) for name in NAMES)] for task in TASKS]
    overall = ["Overall", "", "", as_score(figures["overall"])]
    return TextTable(title=title, headers=["Task", "Und.", "Gen.", "Uni."], rows=[*rows, overall])
