"""Our scores against a person's labels: their agreement, and the correction."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from sgcore.protocols import Floats, Mask
from sgcore.run import Estimate
from sgeval.metrics.bootstrap import UPPER, Codes, SceneMeans, Weighting, allow_for_unseen, estimate_statistic, ratio
from sgeval.metrics.estimates import ChanceAgreement, beyond_chance
from sgeval.metrics.registry import MEANS, METRICS
from sgeval.metrics.scores import agreement, pair_scores

# Prediction-powered inference: our score over all facts, plus its mean error on a sample that a person labelled.

SIDES_OF = {name: METRICS[name].sides for name in MEANS}


def correct_metrics(
    ours: Mapping[str, ArrayLike], doubtful: Mapping[str, Mask], labels: Mapping[str, Floats]
) -> dict[str, Estimate]:
    """`ours` is `fact_scores`. By side, `labels` has the person's score or NaN, and `doubtful` where we can err."""
    theirs = {side: np.where(doubtful[side], labels[side], ours[side]) for side in doubtful}
    theirs |= pair_scores(theirs["g"], theirs["u"])
    metrics = {}
    for name, sides in SIDES_OF.items():
        scores = np.asarray(ours[name])
        judged = {side: doubtful[side] & ~np.isnan(scores) for side in sides}
        # With no label on one side, only the pairs that lack that output would be known, and they are no sample.
        if any(rows.any() and np.isnan(labels[side][rows]).all() for side, rows in judged.items()):
            metrics[name] = Estimate()
        else:
            either = np.logical_or.reduce(list(judged.values()))
            metrics[name] = correct_mean(scores, theirs[name], either, np.asarray(ours["scene"]))
    return metrics


def correct_mean(ours: Floats, theirs: Floats, doubtful: Mask, scenes: Codes) -> Estimate:
    """`ours` is NaN for a fact outside the mean. The variance is the jackknife's, leaving out one scene at a time."""
    counted = ~np.isnan(ours)
    ours, errors, doubtful, scenes = ours[counted], (theirs - ours)[counted], doubtful[counted], scenes[counted]
    labelled = doubtful & ~np.isnan(errors)
    if not counted.any() or (doubtful.any() and not labelled.any()):
        return Estimate()
    parts = np.ones(len(ours)), ours, doubtful, labelled, np.where(labelled, errors, 0)
    sums = np.array([np.bincount(scenes, part) for part in parts], dtype=float)
    sums = sums[:, sums[0] > 0]
    totals = sums.sum(axis=1, keepdims=True)
    value = float(np.clip(_corrected(totals)[0], 0, 1))
    labels_by_scene = sums[3][sums[3] > 0]
    seen = len(labels_by_scene) or sums.shape[1]
    if seen < 2:
        return Estimate(value=value)
    left_out = _corrected(totals - sums)
    # A sample can miss rare errors altogether, and its spread then says that there are none. So, as in Agresti and
    # Coull's interval, the variance allows for unseen ones: one on a single fact, and one on a whole scene's.
    unseen = np.array([1 / labelled.sum(), np.square(labels_by_scene / labelled.sum()).sum()] if labelled.any() else [])
    variance = (len(left_out) - 1) * left_out.var() + np.square(doubtful.mean() * unseen).sum()
    margin = float(stdtrit(seen - 1, UPPER) * np.sqrt(variance))
    return allow_for_unseen(value, max(value - margin, 0), min(value + margin, 1), sums.shape[1], (0, 1))


def _corrected(sums: Floats) -> Floats:
    facts, scores, doubtful, labelled, errors = sums
    return ratio(scores + doubtful * np.nan_to_num(ratio(errors, labelled)), facts)


# How far two raters of the same things agree beyond chance.


def estimate_kappa(first: Floats, second: Floats, scenes: Sequence[str]) -> Estimate:
    """Cohen's kappa, with linear weights where labels lie between 0 and 1."""
    present, codes = np.unique(scenes, return_inverse=True)
    weighting = Weighting(codes, len(present))
    observed = SceneMeans({"agreement": agreement(first, second)}, weighting)
    expected = ChanceAgreement(first, second, np.zeros_like(codes), weighting)
    kappa = estimate_statistic(
        lambda draws: beyond_chance(observed(draws)["agreement"], expected(draws)), len(present), (-1, 1)
    )
    # Against a rater who never varies, kappa is 0 in every draw, which would pass for certainty.
    return kappa if min(len(np.unique(labels)) for labels in (first, second)) > 1 else Estimate(value=kappa.value)
