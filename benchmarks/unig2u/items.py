"""Items, with their rows in each run side by side."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from sgcore.words import words
from sgeval.benchmarks.unig2u.extras import Extra, illusion_label
from sgeval.benchmarks.unig2u.samples import Sample, TaskRun
from sgeval.benchmarks.unig2u.tasks import BASE, DIRECT, GTA, TASKS, Key, Task

Runs = Mapping[str, Mapping[Task, TaskRun]]

LETTERS = "ABCD"
_OPTION_START = {letter: re.compile(rf"(?<![^\s,;:])(?:\({letter}\)|{letter}[.:)])") for letter in LETTERS}
_NO_EXTRA = Extra()


@dataclass(frozen=True)
class Item:
    """`samples` holds the runs that agree on the gold, which is empty for an illusion whose label is unknown.

    `stem` is the question without its `options`. `labels` are the classes of an illusion task.
    """

    task: Task
    doc: int
    samples: dict[str, Sample]
    gold: tuple[str, ...]
    question: str
    stem: str
    options: dict[str, str]
    labels: tuple[str, ...]
    extra: Extra

    @property
    def key(self) -> Key:
        return self.task, self.doc


def join_items(runs: Runs, extras: Mapping[Key, Extra]) -> tuple[list[Item], list[tuple[str, Item]]]:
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


def _labels(task: Task, rows: Mapping[str, Mapping[int, Sample]], extras: Mapping[Key, Extra]) -> dict[int, str]:
    """Newer logs list a picture's name among its media."""
    names = [
        (doc, name)
        for samples in rows.values()
        for doc, sample in samples.items()
        for name in sample.media
        if not name.startswith("data:")
    ] + [(doc, extra.image_name) for (of, doc), extra in extras.items() if of == task and extra.image_name]
    return {doc: label for doc, name in names if (label := illusion_label(task, name))}


def _item(
    samples: dict[str, Sample], task: Task, doc: int, label: str | None, labels: tuple[str, ...], extra: Extra
) -> Item:
    # GtA's question speaks of two pictures, so it is the last resort.
    first = next((samples[run] for run in (DIRECT, BASE, GTA) if run in samples), None)
    question, gold = (first.question, first.gold) if first else ("", ("",))
    stem, options = split_options(question)
    options = dict(zip(LETTERS, extra.options, strict=False)) or options
    return Item(task, doc, samples, (label,) if label else gold, question, stem, options, labels, extra)


def split_options(question: str) -> tuple[str, dict[str, str]]:
    """The last run of "A: ... B: ...", on one line or several. None if the options are only in the picture."""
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
