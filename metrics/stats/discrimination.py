"""How well scores tell true statements from false ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.metrics.bootstrap import estimate_statistic, ratio
from sgeval.metrics.estimates import estimate_mean


class Contrast(NamedTuple):
    """The scores of a true and of a false statement about one scene."""

    scene: str
    true: float
    false: float


def estimate_preference(contrasts: Sequence[Contrast]) -> dict[str, Estimate]:
    """A tie counts as a half."""
    scenes = [contrast.scene for contrast in contrasts]
    true, false = np.array([contrast[1:] for contrast in contrasts], dtype=float).T
    return {
        "pair_accuracy": estimate_mean((np.sign(true - false) + 1) / 2, None, scenes),
        "auroc": _estimate_auroc(true, false, scenes),
    }


def estimate_yes_rates(contrasts: Sequence[Contrast]) -> dict[str, Estimate]:
    """The scores are the log-odds of a yes."""
    scenes = [contrast.scene for contrast in contrasts]
    true, false = (np.array([contrast[1:] for contrast in contrasts]).T > 0).astype(float)
    return {"false_yes": estimate_mean(false, None, scenes), "true_yes": estimate_mean(true, None, scenes)}


def _estimate_auroc(true: Floats, false: Floats, scenes: Sequence[str]) -> Estimate:
    names, codes = np.unique(scenes, return_inverse=True)
    order = np.argsort(false)
    lower, upper = (np.searchsorted(false[order], true, side) for side in ("left", "right"))

    def auroc(draws: Floats) -> Floats:
        weights = draws[:, codes]
        below = np.pad(weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
        wins = (weights * (below[:, lower] + below[:, upper]) / 2).sum(axis=1)
        return ratio(wins, weights.sum(axis=1) ** 2)

    return estimate_statistic(auroc, len(names), width=len(true))
