"""The rows of one task's samples file, in either dialect."""

import json
import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from sgcore.ids import plain_id
from sgcore.records import unless_nan, whole_characters
from sgcore.salvage import salvage_entries
from sgeval.benchmarks.unig2u.discovery import TaskLog
from sgeval.benchmarks.unig2u.tasks import Task
from sgeval.metrics.parsers.moves import MOVES

_OPPOSITES = dict(zip(MOVES, ("down", "up", "right", "left"), strict=True))
_GOLD_FIELDS = {"route": ("gt_ns", "gt_ew"), "times": ("gt_car", "gt_person")}


@dataclass(frozen=True, slots=True)
class Sample:
    """`gold` has an entry for each part. `logged` is what the benchmark scored, `unfiltered` what the model returned,
    and `answer` the text of the first, out of its envelope; `frames` are the pictures that an envelope names."""

    score: float
    gold: tuple[str, ...]
    question: str
    instruction: str
    logged: str
    unfiltered: str
    answer: str
    frames: tuple[str, ...] | None
    media: tuple[str, ...]


@dataclass
class TaskRun:
    log: TaskLog
    samples: dict[int, Sample] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return max(len(self.samples), self.log.rows_run or 0)

    @property
    def lost_docs(self) -> list[int]:
        """The items that were run, going by the results file, but have no readable row."""
        due = range(self.log.first_doc, self.log.first_doc + self.size)
        is_known = self.log.samples and all(doc in due for doc in self.samples)
        return [doc for doc in due if doc not in self.samples] if is_known else []

    @property
    def score(self) -> float | None:
        """The results file's mean still holds the scores of rows that were lost since."""
        if len(self.samples) < max(self.size, 1) and self.log.stated_score is not None:
            return self.log.stated_score
        return fmean(sample.score for sample in self.samples.values()) if self.samples else None


def read_task(log: TaskLog) -> TaskRun:
    run = TaskRun(log)
    for place, entry in salvage_entries(log.samples) if log.samples else ():
        try:
            doc, sample = int(plain_id(str(entry["doc_id"]))), _sample(log.task, entry)
        except (TypeError, KeyError, ValueError, OverflowError, RecursionError):
            run.broken.append(place)
            continue
        if doc in run.samples:
            run.repeated.append(place)
        run.samples[doc] = sample
    run.samples = dict(sorted(run.samples.items()))
    return run


def _sample(task: Task, row: dict[str, Any]) -> Sample:
    marks = row[task.metric]
    details = marks if isinstance(marks, dict) else {"score": marks}
    score = float(details["true_false" if "true_false" in details else "score"])
    if not 0 <= score <= 1:
        raise ValueError(score)
    logged, prompt = _text(row["filtered_resps"]), _text(row.get("input"))
    answer, frames = _unwrap(logged)
    media = row.get("input_media")
    return Sample(
        score=score,
        gold=_gold(task, row, details),
        question=_tagged(prompt, "QUESTION") or prompt,
        instruction=_tagged(prompt, "GEN_PROMPT") or prompt,
        logged=logged,
        unfiltered=_text(row.get("resps")) or logged,
        answer=answer,
        frames=frames,
        media=tuple(map(str, media)) if isinstance(media, list) else (),
    )


def _text(value: object) -> str:
    while isinstance(value, list):
        value = value[0] if value else None
    return "" if unless_nan(value) is None else whole_characters(str(value)).strip()


def _tagged(prompt: str, tag: str) -> str:
    return prompt.partition(f"[{tag}]")[2].partition(f"[/{tag}]")[0].strip()


def _unwrap(answer: str) -> tuple[str, tuple[str, ...] | None]:
    try:
        envelope = json.loads(answer) if answer.startswith("{") else {}
    except (ValueError, RecursionError):
        envelope = {}
    if "text" not in envelope:
        return answer, None
    images = envelope.get("images")
    return _text(envelope["text"]), tuple(map(str, images)) if isinstance(images, list) else ()


def _gold(task: Task, row: dict[str, Any], details: dict[str, Any]) -> tuple[str, ...]:
    if task.form in _GOLD_FIELDS:
        values = [float(details[name]) for name in _GOLD_FIELDS[task.form]]
        if not all(map(math.isfinite, values)):
            raise ValueError(values)
        return tuple(f"{value:g}" for value in values)
    if task.form == "moves":
        target = row["target"]
        moves = [str(move).lower() for move in (json.loads(target) if isinstance(target, str) else target)]
        # The sliding puzzle's gold follows the gap, and its question the tile.
        return tuple(_OPPOSITES.get(move, move) if task.alias == "sliding" else move for move in moves)
    gold = details["gt"] if "gt" in details else row["target"]
    if gold is not None and unless_nan(gold) is None:
        raise ValueError(gold)
    return (_text(gold),)
