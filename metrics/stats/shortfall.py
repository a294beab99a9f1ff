"""How far a slice of facts drags a mean down, and whether that is more than the choice of scenes could do."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.metrics.bootstrap import Codes, SceneMeans, Weighting, estimate, ratio, resample


def shortfall(values: Floats, sums: Floats, counts: Floats) -> Floats:
    """For slices with these sums and counts: how much higher the mean of `values` is without each."""
    return ratio(values.sum() - sums, len(values) - counts) - float(values.mean())


def estimate_shortfalls(
    values: Floats, scenes: Codes, slices: Sequence[Codes]
) -> list[tuple[Estimate, Estimate, float | None]]:
    """For each slice, given by its rows: its mean, its shortfall, and the one-sided p of a shortfall that large."""
    present, scenes = np.unique(scenes, return_inverse=True)
    columns = {"all": values}
    for n, rows in enumerate(slices):
        inside = np.zeros(len(values), bool)
        inside[rows] = True
        columns |= {f"in/{n}": np.where(inside, values, np.nan), f"out/{n}": np.where(inside, np.nan, values)}
    means = SceneMeans(columns, Weighting(scenes, len(present)))
    found, resampled = means(np.ones((1, len(present)))), resample(means, len(present))
    results = []
    for n, rows in enumerate(slices):
        own, rest = f"in/{n}", f"out/{n}"
        # A contrast is only as sure as its smaller half.
        size = min(int(means.scenes_in[name].sum()) for name in (own, rest))
        cost, costs = (drawn[rest] - drawn["all"] for drawn in (found, resampled))
        p = None
        if size > 1:
            # A few facts that all fail have no spread, so it is at least that of as many facts picked at random.
            least = values.std() * np.sqrt(1 / len(rows) + 1 / (len(values) - len(rows)))
            spread = max(np.nanstd(resampled[rest] - resampled[own]) * np.sqrt(size / (size - 1)), least)
            p = float(stdtr(size - 1, (found[own][0] - found[rest][0]) / spread))
        mean = estimate(found[own][0], resampled[own], int(means.scenes_in[own].sum()))
        # Whatever a slice scores, it moves the mean only by its share of the facts.
        least, most = len(rows) / len(values) * (found[rest][0] - np.array([1, 0]))
        results.append((mean, estimate(cost[0], costs, size, (-1, 1), (least, most)), p))
    return results
