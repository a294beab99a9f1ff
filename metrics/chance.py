"""The CCTA that two sides would reach by chance: with their own scores, but paired at random within each kind."""

import numpy as np
from scipy import sparse

from sgcore.protocols import Floats
from sgeval.metrics.means import Codes, Weighting, ratio

# Graded scores have a handful of values, and for those a dense product is several times faster.
_MOST_DENSE_LEVELS = 32
_ROUNDING = 1e-12


def beyond_chance(observed: Floats, expected: Floats) -> Floats:
    """NaN where chance alone gives full agreement."""
    return ratio(observed - expected, np.where(1 - expected > _ROUNDING, 1 - expected, 0))


class ChanceAgreement:
    """Exact, in time linear in the facts: the mean of |g - u| over all pairs is an integral over their two CDFs."""

    def __init__(self, g: Floats, u: Floats, kinds: Codes, weighting: Weighting) -> None:
        paired = ~np.isnan(g + u)
        weights = weighting.weights(paired)
        self._kinds = []
        for kind in np.unique(kinds[paired]):
            rows = np.flatnonzero(paired & (kinds == kind))
            levels = np.union1d(g[rows], u[rows])
            histograms = [
                sparse.csc_array(
                    (weights[rows], (weighting.scenes[rows], np.searchsorted(levels, side[rows]))),
                    shape=(weighting.size, len(levels)),
                )
                for side in (g, u)
            ]
            if len(levels) <= _MOST_DENSE_LEVELS:
                histograms = [histogram.toarray() for histogram in histograms]
            self._kinds.append((np.diff(levels), histograms))
        self.most_levels = max((len(gaps) + 1 for gaps, _ in self._kinds), default=0)

    def __call__(self, draws: Floats) -> Floats:
        distance, facts = np.zeros((2, len(draws)))
        for gaps, histograms in self._kinds:
            below_g, below_u = (np.cumsum(draws @ histogram, axis=1) for histogram in histograms)
            total = below_g[:, -1:]
            straddling = below_g * (total - below_u) + below_u * (total - below_g)
            distance += np.nan_to_num(ratio(straddling[:, :-1] @ gaps, total[:, 0]))
            facts += total[:, 0]
        return 1 - ratio(distance, facts)
