"""What each cause of failure costs. The costs of all causes add up to what a score lacks of 1."""

import numpy as np
import pandas as pd

from sgcore.fact_table import SIDES
from sgcore.run import Cost
from sgeval.metrics.bootstrap import estimate, resample
from sgeval.metrics.means import SceneMeans, Weighting
from sgeval.metrics.scores import fact_scores, weighted_agreement

_PARTLY_RIGHT = {"g": "partly_drawn", "u": "partly_answered"}


def causes_of(table: pd.DataFrame, side: str) -> pd.Series:
    """Null where the side lost nothing."""
    return table[f"{side}_cause"].fillna(_PARTLY_RIGHT[side]).where(table[side] < 1)


def attribute_losses(table: pd.DataFrame) -> list[Cost]:
    """The dearest first."""
    scores = fact_scores(table)
    g, u = (scores[f"{side}_paired"].to_numpy() for side in SIDES)
    # Where both sides failed, mending either alone gains little or nothing. So each is charged its Shapley value:
    # the mean of its gain when it is mended first and when it is mended last.
    lost, perfect = 1 - weighted_agreement(g, u), np.ones_like(g)
    tilt = weighted_agreement(perfect, u) - weighted_agreement(g, perfect)
    shares = {"g": (lost + tilt) / 2, "u": (lost - tilt) / 2}
    columns, counts = {}, {}
    for side in SIDES:
        score = scores[side].to_numpy()
        causes = causes_of(table, side).where(score < 1)
        codes, names = pd.factorize(causes, sort=True)
        for code, cause in enumerate(names):
            counts[side, cause] = int((codes == code).sum())
            columns[f"{side}/{cause}/{side}"] = (codes == code) * (1 - score)
            columns[f"{side}/{cause}/aw_ccta"] = (codes == code) * shares[side]
    if not columns:
        return []
    size = table["scene"].nunique()
    means = SceneMeans(columns, Weighting(scores["scene"].to_numpy(), size))
    resampled = resample(means, size)
    found = {
        name: estimate(value, resampled[name], int(means.scenes_in[name].sum()))
        for name, [value] in means(np.ones((1, size))).items()
    }
    costs = [
        Cost(
            side=side,
            cause=cause,
            facts=count,
            costs={metric: found[f"{side}/{cause}/{metric}"] for metric in (side, "aw_ccta")},
        )
        for (side, cause), count in counts.items()
    ]
    return sorted(costs, key=lambda cost: [-(cost.costs[name].value or 0) for name in ("aw_ccta", cost.side)])
