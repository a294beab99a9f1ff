"""What runs could have scored on the facts that any of them scored.

A score on a run's own facts rises when it crashes on the hard ones. So does its place on the facts that all runs share,
as its crashes choose them. The least that it could have scored can only fall.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sgcore.protocols import Floats
from sgcore.records import Record
from sgeval.metrics.estimates import CHANCE_CORRECTED, limits_of, semantic_agreement
from sgeval.metrics.means import SceneMeans, Weighting
from sgeval.metrics.scores import fact_scores

_DECIMALS = 9


class Bounds(Record):
    """A run's score with the `missing` facts, which only other runs scored, all wrong and all right."""

    least: float
    most: float
    missing: int

    def is_above(self, other: "Bounds") -> bool:
        """Whatever the missing facts would have scored."""
        return round(self.least - other.most, _DECIMALS) > 0

    def is_open_against(self, other: "Bounds") -> bool:
        """Whether the missing facts decide the order of the two."""
        return bool(self.missing or other.missing) and not self.is_above(other) and not other.is_above(self)


def bound_scores(tables: Sequence[pd.DataFrame], balanced: bool = False) -> list[dict[str, Bounds]]:
    """For each table, the bounds of each mean that it has."""
    every = pd.concat([table[["benchmark", "fact", "scene", "kind"]] for table in tables])
    places = every.groupby(["benchmark", "fact"], sort=False).ngroup().to_numpy()
    facts = every.iloc[np.unique(places, return_index=True)[1]]
    scenes, kinds = (pd.factorize(facts[unit])[0] for unit in ("scene", "kind"))
    weighting = Weighting(scenes, int(scenes.max(initial=0)) + 1, kinds if balanced else None)
    rows = np.split(places, np.cumsum([len(table) for table in tables])[:-1])
    terms = list(map(_terms, tables))
    found: list[dict[str, Bounds]] = [{} for _ in tables]
    for metric in terms[0]:
        values = np.full((len(tables), len(facts)), np.nan)
        for n, own in enumerate(terms):
            values[n, rows[n]] = own[metric]
        lacking = np.isnan(values)
        is_scored = ~lacking.all(axis=0)
        for n in np.flatnonzero(~lacking.all(axis=1)).tolist():
            missing = is_scored & lacking[n]
            filled = {"least": np.where(missing, 0, values[n]), "most": np.where(missing, 1, values[n])}
            [least], [most] = SceneMeans(filled, weighting)(np.ones((1, weighting.size))).values()
            found[n][metric] = Bounds(least=least, most=most, missing=missing.sum())
    return found


def bounds_of(metric: str, value: float | None, means: Mapping[str, Bounds]) -> Bounds | None:
    """`means` is the run's entry in `bound_scores`, and `value` its score on its own facts."""
    if value is None:
        return None
    if metric != CHANCE_CORRECTED:
        return means.get(metric)
    # It is no mean of its facts, so nothing narrower than its limits is known.
    missing = means["ccta"].missing
    least, most = limits_of(metric) if missing else (value, value)
    return Bounds(least=least, most=most, missing=missing)


def _terms(table: pd.DataFrame) -> dict[str, Floats]:
    """What each fact adds to each mean."""
    scores = {str(name): column.to_numpy() for name, column in fact_scores(table).items()}
    plain = {name: scores[name] for name in ("g", "u", "ccta", "aw_ccta")}
    return plain | {"sa": semantic_agreement(scores)[0], "aw_sa": scores["outcome/same_correct"]}
