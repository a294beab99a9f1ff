"""The runs against each other, item by item: intervals for the deltas, and the items that drawing helped or harmed."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sgcore.exports import as_csv
from sgcore.run import Estimate
from sgcore.wording import count_of
from sgeval.benchmarks.unig2u.items import Item
from sgeval.benchmarks.unig2u.ratings import Ratings
from sgeval.benchmarks.unig2u.tasks import DIRECT, GTA, REGIMES, RUNS, Key
from sgeval.benchmarks.unig2u.totals import DELTAS, GROUPS, OVERALL, key_of
from sgeval.metrics.estimates import estimate_mean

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


def items_csv(items: Sequence[Item], logged: ItemScores, corrected: ItemScores, ratings: Ratings) -> bytes:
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
