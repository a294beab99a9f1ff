"""Unison in the synergy plot: Und., Gen. and Uni. of each task."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from sgcore.run import Estimate
from sgeval.benchmarks.synergy import Entry, Panel, Synergy, SynergyLayout, read_item_scores
from sgeval.benchmarks.unison import TASKS
from sgeval.benchmarks.unison.native import NAMES
from sgeval.metrics.estimates import estimate_mean

_OVERALL = "overall"
_SCORES = {name: words.capitalize() for name, words in NAMES.items()}
_TASKS = ("Internal consistency", "Und.-guided generation", "Gen.-guided understanding", "Mutual enhancement")


def _layout(entries: Sequence[Entry]) -> SynergyLayout:
    def cells(entry: Entry, task: str) -> dict[str, Estimate]:
        if task == _OVERALL:
            return {_SCORES["uni"]: entry[_OVERALL]}
        return {name: entry[f"{task}/{score}"] for score, name in _SCORES.items()}

    titles = dict(zip((*TASKS, _OVERALL), (*_TASKS, "Overall"), strict=True))
    if len(entries) == 1:
        panels = [Panel(entries[0].name, "Score", {title: cells(entries[0], task) for task, title in titles.items()})]
    else:
        panels = [Panel(title, "Score", {e.name: cells(e, task) for e in entries}) for task, title in titles.items()]
    return panels, list(_SCORES.values()), len(titles)


def _item_scores(path: Path) -> Iterator[tuple[str, pd.Series]]:
    for task, rows in json.loads(path.read_bytes())["details"].items():
        for name, long in NAMES.items():
            yield f"{task}/{name}", pd.Series([row[f"{long}_item"] for row in rows])


def _item_estimates(folder: Path, corrected: bool) -> dict[str, Estimate]:
    known = read_item_scores(folder, "eval_*.json", _item_scores)
    estimates = {key: estimate_mean(values) for key, values in known.items()}
    if tasks := [values for key, values in known.items() if key.endswith("/uni")]:
        # The overall score weighs its tasks equally.
        weights = np.concatenate([np.full(len(values), 1 / len(values)) for values in tasks])
        estimates[_OVERALL] = estimate_mean(np.concatenate(tasks), weights)
    return estimates


SYNERGY = Synergy(_layout, TASKS, "no task has a score", item_estimates=_item_estimates)
