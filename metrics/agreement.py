"""How far two raters of the same things agree beyond chance."""

from collections.abc import Sequence

import numpy as np

from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.metrics.bootstrap import estimate_statistic
from sgeval.metrics.chance import ChanceAgreement, beyond_chance
from sgeval.metrics.means import SceneMeans, Weighting
from sgeval.metrics.scores import agreement


def estimate_kappa(first: Floats, second: Floats, scenes: Sequence[str]) -> Estimate:
    """Cohen's kappa, with linear weights where marks lie between 0 and 1."""
    present, codes = np.unique(scenes, return_inverse=True)
    weighting = Weighting(codes, len(present))
    observed = SceneMeans({"agreement": agreement(first, second)}, weighting)
    expected = ChanceAgreement(first, second, np.zeros_like(codes), weighting)
    kappa = estimate_statistic(
        lambda draws: beyond_chance(observed(draws)["agreement"], expected(draws)), len(present), (-1, 1)
    )
    # Against a rater who never varies, kappa is 0 in every draw, which would pass for certainty.
    return kappa if min(len(np.unique(marks)) for marks in (first, second)) > 1 else Estimate(value=kappa.value)
