"""Up to three runs, read, joined and scored: everything that needs no judge."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sgcore.fact_table import as_csv
from sgcore.run import Estimate
from sgcore.wording import count_of
from sgeval.benchmarks.protocol import NativeScores
from sgeval.benchmarks.unig2u.data import Extra
from sgeval.benchmarks.unig2u.faults import file_warnings, listing, score_warnings, was_guessed
from sgeval.benchmarks.unig2u.logs import RunLogs
from sgeval.benchmarks.unig2u.native import DELTAS, GROUPS, OVERALL, key_of, study_figures
from sgeval.benchmarks.unig2u.ratings import Ratings
from sgeval.benchmarks.unig2u.results import UniG2UItem, join_items, read_task
from sgeval.benchmarks.unig2u.scoring import score_answer
from sgeval.benchmarks.unig2u.tasks import DIRECT, GTA, REGIMES, RUNS, Key, Task, name_of
from sgeval.metrics.estimates import estimate_mean

# The runs against each other, item by item: intervals for the deltas, and the items that drawing helped or harmed.

# By run, each item's score.
ItemScores = Mapping[str, Mapping[Key, float]]

EFFECTS = ("helped", "harmed", "unchanged")


def estimate_deltas(scores: ItemScores, groups: Sequence[str]) -> dict[str, Estimate]:
    """Over the items that both runs have, with the tasks' nominal weights."""
    estimates = {}
    for delta, (later, earlier) in DELTAS.items():
        changes = {key: score - scores[earlier][key] for key, score in scores[later].items() if key in scores[earlier]}
        rows = Counter(task for task, _ in changes)
        for group in groups:
            tasks = set(GROUPS[group])
            keys = [key for key in changes if key[0] in tasks]
            estimates[key_of(delta, group)] = (
                estimate_mean(
                    np.array([changes[key] for key in keys]),
                    np.array([task.size / rows[task] for task, _ in keys]),
                    [task.scene_of(doc) for task, doc in keys],
                    limits=(-1, 1),
                )
                if tasks <= rows.keys()
                else Estimate()
            )
    return estimates


def unpaired_warnings(scores: ItemScores) -> list[str]:
    return [
        f"{count_of(len(lone), 'item')} in only one of the {later} and {earlier} runs: `native` {delta} subtracts "
        "means of different items, while its interval is over the shared ones"
        for delta, (later, earlier) in DELTAS.items()
        if scores[later] and scores[earlier] and (lone := scores[later].keys() ^ scores[earlier].keys())
    ]


def effect_of_drawing(scores: ItemScores, key: Key) -> str | None:
    if key not in scores[DIRECT] or key not in scores[GTA]:
        return None
    change = round(scores[GTA][key] - scores[DIRECT][key], 9)
    return "helped" if change > 0 else "harmed" if change < 0 else "unchanged"


def count_effects(scores: ItemScores) -> dict[str, dict[str, int]]:
    """Overall and by regime; empty without both runs."""
    counts = Counter((key[0].regime, effect) for key in scores[GTA] if (effect := effect_of_drawing(scores, key)))
    by_regime = {regime: {effect: counts[regime, effect] for effect in EFFECTS} for regime in REGIMES}
    overall = {effect: sum(found[effect] for found in by_regime.values()) for effect in EFFECTS}
    return {OVERALL: overall} | by_regime if counts else {}


def items_csv(items: Sequence[UniG2UItem], logged: ItemScores, corrected: ItemScores, ratings: Ratings) -> bytes:
    rows = [
        {"task": item.task.name, "doc_id": item.doc, "regime": item.task.regime, "gold": " ".join(item.gold)}
        | {run: logged[run].get(item.key) for run in RUNS}
        | {"effect": effect_of_drawing(logged, item.key)}
        | {f"{run}_corrected": corrected[run].get(item.key) for run in RUNS}
        | {"effect_corrected": effect_of_drawing(corrected, item.key)}
        | {rating: found.get(item.key) for rating, found in ratings.scores.items()}
        | {f"{run}_answer": item.samples[run].answer if run in item.samples else None for run in (DIRECT, GTA)}
        for item in items
    ]
    return as_csv(pd.DataFrame(rows)).encode()


# Up to three runs, read, joined and scored: everything that needs no judge.


class Study:
    """`answer_scores`, `logged` and `corrected` are by run, and hold the items that can be paired."""

    def __init__(self, selections: Mapping[str, RunLogs], extras: Mapping[Key, Extra]) -> None:
        self.runs = {
            run: {task: read_task(log) for task, log in found.logs.items()} for run, found in selections.items()
        }
        self.items, self._strays = join_items(self.runs, extras)
        joined = {run: [item for item in self.items if run in item.samples] for run in RUNS}
        self._scored = {
            run: [
                (item, score_answer(item, item.samples[run]))
                for item in (*joined[run], *(stray for of, stray in self._strays if of == run))
            ]
            for run in RUNS
        }
        self.answer_scores = {
            run: {item.key: answer_scores for item, answer_scores in self._scored[run][: len(joined[run])]}
            for run in RUNS
        }
        self.logged: ItemScores = {run: {item.key: item.samples[run].score for item in joined[run]} for run in RUNS}
        self.corrected: ItemScores = {
            run: {key: answer_scores.score for key, answer_scores in self.answer_scores[run].items()} for run in RUNS
        }

    def lost(self, run: str) -> set[Key]:
        return {(task, doc) for task, found in self.runs.get(run, {}).items() for doc in found.lost_docs}

    def native_figures(self) -> NativeScores:
        return study_figures(
            {run: {task: found.score for task, found in tasks.items()} for run, tasks in self.runs.items()}
        )

    def corrected_figures(self) -> NativeScores:
        return study_figures({run: self._corrected_tasks(run) for run in self.runs})

    def _corrected_tasks(self, run: str) -> dict[Task, float | None]:
        """As changes to the logged mean, so that a lost row keeps its logged score."""
        changes: dict[Task, float] = defaultdict(float)
        for item, answer_scores in self._scored[run]:
            changes[item.task] += answer_scores.score - item.samples[run].score
        scores = {}
        for task, found in self.runs[run].items():
            rows = len(found.samples) if found.log.stated_score is None else found.size
            score = found.score
            scores[task] = (
                min(max(score + changes[task] / rows, 0), 1) if score is not None and changes[task] else score
            )
        return scores

    def guesses(self, run: str) -> list[str]:
        return [name_of(item.key) for item, _ in self._scored[run] if was_guessed(item, item.samples[run].logged)]

    def warnings(self) -> list[str]:
        strays = [f"{run} {name_of(item.key)}" for run, item in self._strays]
        return [
            *(
                f"{run}: {warning}"
                for run, tasks in self.runs.items()
                for warning in (*file_warnings(tasks), *score_warnings(run, self._scored[run]))
            ),
            *listing(strays, "row", "not paired, as another run has a different target for that doc_id"),
            *unpaired_warnings(self.logged),
        ]
