"""G, U, CCTA and AW-CCTA, as functions of the fact table. Each is a mean over facts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sgcore.fact_table import SIDES
from sgcore.facts import PASS_MARK
from sgcore.run import Estimate, FactCounts

RESAMPLES = 1000
SEED = 0
# Resampling a handful of scenes gives an interval that is far too narrow to mean 95%.
MIN_SCENES = 10


def is_paired(table: pd.DataFrame) -> pd.Series:
    return table["pairing"].isin(("native", "derived")) & table["g"].notna() & table["u"].notna()


def fact_scores(table: pd.DataFrame) -> pd.DataFrame:
    """One column a metric; NaN where a fact does not enter it."""
    paired = is_paired(table)
    g, u = table["g"].where(paired), table["u"].where(paired)
    agreement = 1 - (g - u).abs()
    return pd.DataFrame(
        {
            "g": table["g"],
            "u": table["u"],
            "ccta": agreement,
            "aw_ccta": agreement * (g + u) / 2,
            "g_paired": g,
            "u_paired": u,
        }
    )


def estimate_metrics(table: pd.DataFrame) -> dict[str, Estimate]:
    scores = fact_scores(table)
    return {name: _estimate(scores[name], table["item"]) for name in scores}


def _estimate(scores: pd.Series, scenes: pd.Series) -> Estimate:
    """Facts of one scene fail together, so the bootstrap draws scenes."""
    per_scene = scores.dropna().groupby(scenes).agg(["sum", "count"]).to_numpy(dtype=float)
    if not len(per_scene):
        return Estimate()
    total, count = per_scene.sum(axis=0)
    if len(per_scene) < MIN_SCENES:
        return Estimate(value=total / count)
    random = np.random.default_rng(SEED)
    draws = np.array(
        [per_scene[random.integers(len(per_scene), size=len(per_scene))].sum(axis=0) for _ in range(RESAMPLES)]
    )
    low, high = np.percentile(draws[:, 0] / draws[:, 1], (2.5, 97.5))
    return Estimate(value=total / count, low=low, high=high)


def count_facts(table: pd.DataFrame) -> FactCounts:
    return FactCounts(
        total=len(table),
        paired=is_paired(table).sum(),
        unscored=((table["g_status"] == "unscored") | (table["u_status"] == "unscored")).sum(),
        unasked=table["question"].isna().sum(),
        g_measured=table["g"].count(),
        u_measured=table["u"].count(),
    )


def has_failed(table: pd.DataFrame, sides: Sequence[str] = SIDES) -> pd.Series:
    """A side with no score has not failed."""
    return (table[list(sides)] < PASS_MARK).any(axis=1)
