"""The rows of each run's samples files, side by side for each item."""

import json
import math
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from sgcore.ids import plain_id
from sgcore.io.json_files import read_entries
from sgcore.lexicon.words import words
from sgcore.records import unless_nan, whole_characters
from sgeval.benchmarks.unig2u.data import Extra, illusion_label
from sgeval.benchmarks.unig2u.logs import TaskLog
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, TASKS, Key, Task
from sgeval.metrics.parsers.route import MOVES

# The rows of one task's samples file, in either dialect.

OPPOSITES = dict(zip(MOVES, ("down", "up", "right", "left"), strict=True))
_GOLD_FIELDS = {"route": ("gt_ns", "gt_ew"), "times": ("gt_car", "gt_person")}


@dataclass(frozen=True, slots=True)
class LoggedSample:
    """`gold` has an entry for each part. `logged` is what the benchmark scored, `unfiltered` what the model returned,
    and `answer` the text of the first, out of its envelope; `frames` are the images that an envelope names."""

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
    samples: dict[int, LoggedSample] = field(default_factory=dict)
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
    for place, entry in read_entries(log.samples, on_error="keep") if log.samples else ():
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


def _details(task: Task, row: dict[str, Any]) -> dict[str, Any]:
    return found if isinstance(found := row[task.metric], dict) else {"score": found}


def logged_score(task: Task, row: dict[str, Any]) -> float:
    details = _details(task, row)
    return float(details["true_false" if "true_false" in details else "score"])


def _sample(task: Task, row: dict[str, Any]) -> LoggedSample:
    details, score = _details(task, row), logged_score(task, row)
    if not 0 <= score <= 1:
        raise ValueError(score)
    logged, prompt = _text(row["filtered_resps"]), _text(row.get("input"))
    answer, frames = _unwrap(logged)
    media = row.get("input_media")
    return LoggedSample(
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
        return tuple(OPPOSITES.get(move, move) if task.alias == "sliding" else move for move in moves)
    gold = details["gt"] if "gt" in details else row["target"]
    if gold is not None and unless_nan(gold) is None:
        raise ValueError(gold)
    return (_text(gold),)


# Items, with their rows in each run side by side.

Runs = Mapping[str, Mapping[Task, TaskRun]]

LETTERS = "ABCD"
_OPTION_START = {letter: re.compile(rf"(?<![^\s,;:])(?:\({letter}\)|{letter}[.:)])") for letter in LETTERS}
_NO_EXTRA = Extra()


@dataclass(frozen=True)
class UniG2UItem:
    """`samples` holds the runs that agree on the gold, which is empty for an illusion whose label is unknown.

    `stem` is the question without its `options`. `labels` are the classes of an illusion task.
    """

    task: Task
    doc: int
    samples: dict[str, LoggedSample]
    gold: tuple[str, ...]
    question: str
    stem: str
    options: dict[str, str]
    labels: tuple[str, ...]
    extra: Extra

    @property
    def key(self) -> Key:
        return self.task, self.doc


def join_items(runs: Runs, extras: Mapping[Key, Extra]) -> tuple[list[UniG2UItem], list[tuple[str, UniG2UItem]]]:
    """Also the rows, each with its run, whose gold is not that of the item they would join."""
    items, strays = [], []
    for task in TASKS:
        rows = {run: runs[run][task].samples for run in (DIRECT, GTA, BASE) if task in runs.get(run, {})}
        lost = runs[DIRECT][task].lost_docs if DIRECT in rows else []
        docs = sorted({*lost, *(doc for samples in rows.values() for doc in samples)})
        labels = _labels(task, rows, extras) if task.is_illusion else {}
        classes = tuple(sorted({words(label): label for label in sorted(labels.values())}.values(), key=str.lower))
        spelling = {words(label): label for label in classes}
        for doc in docs:
            samples = {run: found[doc] for run, found in rows.items() if doc in found}
            gold = next((sample.gold for sample in samples.values()), ("",))
            label = spelling[words(labels[doc])] if doc in labels else None
            context = task, doc, label, classes, extras.get((task, doc), _NO_EXTRA)
            items.append(_item({run: row for run, row in samples.items() if row.gold == gold}, *context))
            strays += [(run, _item({run: row}, *context)) for run, row in samples.items() if row.gold != gold]
    return items, strays


def _labels(task: Task, rows: Mapping[str, Mapping[int, LoggedSample]], extras: Mapping[Key, Extra]) -> dict[int, str]:
    """Newer logs list an image's name among its media."""
    names = [
        (doc, name)
        for samples in rows.values()
        for doc, sample in samples.items()
        for name in sample.media
        if not name.startswith("data:")
    ] + [(doc, extra.image_name) for (of, doc), extra in extras.items() if of == task and extra.image_name]
    return {doc: label for doc, name in names if (label := illusion_label(task, name))}


def _item(
    samples: dict[str, LoggedSample], task: Task, doc: int, label: str | None, labels: tuple[str, ...], extra: Extra
) -> UniG2UItem:
    # GtA's question speaks of two images, so it is the last resort.
    first = next((samples[run] for run in (DIRECT, BASE, GTA) if run in samples), None)
    question, gold = (first.question, first.gold) if first else ("", ("",))
    stem, options = split_options(question)
    options = dict(zip(LETTERS, extra.options, strict=False)) or options
    return UniG2UItem(task, doc, samples, (label,) if label else gold, question, stem, options, labels, extra)


def split_options(question: str) -> tuple[str, dict[str, str]]:
    """The last run of "A: ... B: ...", on one line or several. None if the options are only in the image."""
    for first in reversed(deque(_OPTION_START["A"].finditer(question), maxlen=len(LETTERS))):
        starts = [first]
        for letter in LETTERS[1:]:
            if not (following := _OPTION_START[letter].search(question, starts[-1].end())):
                break
            starts.append(following)
        ends = [*(start.start() for start in starts[1:]), len(question)]
        texts = [
            question[start.end() : end].strip().partition("\n")[0].strip(" ,;")
            for start, end in zip(starts, ends, strict=True)
        ]
        if len(texts) > 1:
            stem = question[: first.start()].strip().removesuffix("Options:").strip()
            return (stem, dict(zip(LETTERS, texts, strict=False))) if all(texts) else (question, {})
    return question, {}
