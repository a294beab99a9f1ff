"""Unison's own figures, and how its scorer reads replies."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sgcore.facts import Fact
from sgcore.run import TextTable
from sgcore.wording import as_score
from sgeval.benchmarks.protocol import NativeScores
from sgeval.benchmarks.unison import TASKS

# How Unison's scorer reads replies, faults included.

UNKNOWN = "unknown"

# What pandas reads as a missing value.
_MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "NULL", "null", "<NA>", "#NA", "#N/A", "#N/A N/A", "-NaN", "-nan"),
) | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
_YES_OR_NO = re.compile(r"(?<![a-z])(?:yes|no)(?![a-z])")
_OPTION_STEPS = (
    re.compile(r"\A([A-Z])(?![A-Za-z])"),
    re.compile(r"(?:\(|answer(?:[:\s]++|\s++is\s++))([a-z])(?![a-z])", re.IGNORECASE),
    re.compile(r"(?<!\w)([A-Z])(?!\w)"),
)
_NUMBER = re.compile(r"[-+]?(?:\d++(?:\.\d++)?|\.\d++)")
_KEYED_BOX = re.compile(r'"bbox_2d"\s*+:\s*+\[([^\]]++)\]')
_STRETCH = re.compile(r"[^\s\"']+")
_SUFFIX = re.compile(r"\.(?:png|jpe?g|webp|bmp|gif)", re.IGNORECASE)
_MARK = re.compile(r":\s*+([1-5])(?!\w)")
_LONE_DIGIT = re.compile(r"(?<!\w)[0-5](?!\w)")


def unless_missing(cell: str) -> str:
    return "" if cell in _MISSING or cell.lower() in ("nan", "none") else cell


def yes_no(reply: str) -> str:
    return found[0] if (found := _YES_OR_NO.search(reply.lower())) else UNKNOWN


def option(reply: str, options: Mapping[str, str]) -> str:
    """`options` has capital letters as its keys."""
    text = reply.strip()
    for step in _OPTION_STEPS:
        if (found := step.search(text)) and found[1].upper() in options:
            return found[1].upper()
    lowered = text.lower()
    return next((letter for letter, words in options.items() if reply and words.lower() in lowered), UNKNOWN)


def numbers(text: str) -> list[float]:
    return list(map(float, _NUMBER.findall(text)))


def box_numbers(reply: str) -> list[float]:
    # Without the tail that has no closing bracket, no attempt runs to the end only to fail.
    keyed = _KEYED_BOX.search(reply, 0, reply.rfind("]") + 1)
    return numbers(keyed[1] if keyed else reply)[:4]


def image_name(reply: str) -> str | None:
    text = reply.strip()
    if _SUFFIX.fullmatch(text, max(0, text.rfind("."))):
        return text
    for stretch in _STRETCH.finditer(text):
        if ends := [suffix.end() for suffix in _SUFFIX.finditer(stretch[0], 1)]:
            return stretch[0][: ends[-1]]
    return None


def on_unit_scale(rating: float) -> float:
    return max(0.0, (rating - 1) / 4)


def capped_rating(ratings: list[float]) -> float:
    """An edit that was not carried out earns nothing for its looks."""
    return on_unit_scale(sum(min(rating, ratings[0]) for rating in ratings) / len(ratings))


def edit_rating(reply: str) -> float:
    lines = (line for line in reply.split("\n") if not line.lstrip().lower().startswith("brief reasoning"))
    ratings = [float(found[1]) for line in lines if (found := _MARK.search(line))]
    return capped_rating(ratings[:3]) if ratings else mismatch_rating(reply)


def mismatch_rating(reply: str) -> float:
    found = None if reply.startswith("ERROR:") else _LONE_DIGIT.search(reply)
    return on_unit_scale(int(found[0])) if found else 0.0


# Und., Gen. and Uni. of items, of tasks and overall, and the eval file that holds them.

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


def flatten(tasks: Mapping[str, Scores], counted: Iterable[str]) -> NativeScores:
    """Overall is null if one of the `counted` tasks has no Uni."""
    overall = mean(tasks.get(task, Scores()).uni for task in counted)
    figures = {f"{task}/{name}": value for task in TASKS for name, value in tasks.get(task, Scores())._asdict().items()}
    return {"overall": None if overall is None else round(overall, 6), **figures}


def eval_file(model: str, native: NativeScores, scored: Mapping[str, TaskScores]) -> bytes:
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


def figure_table(title: str, figures: NativeScores) -> TextTable:
    rows = [[task, *(as_score(figures[f"{task}/{name}"]) for name in NAMES)] for task in TASKS]
    overall = ["Overall", "", "", as_score(figures["overall"])]
    return TextTable(title=title, headers=["Task", "Und.", "Gen.", "Uni."], rows=[*rows, overall])
