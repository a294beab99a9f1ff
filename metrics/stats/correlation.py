"""Spearman's rank correlation."""

import numpy as np

from sgcore.protocols import Floats

# Without rounding, float noise in a difference would split ties.
_DECIMALS = 9


def unit_ranks(vectors: Floats) -> Floats:
    """Each row's ranks, centred and scaled so that the product of two rows is their correlation."""
    from scipy.stats import rankdata  # slow to load

    ranks = rankdata(np.round(vectors, _DECIMALS), axis=1)
    centred = ranks - ranks.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return np.asarray(centred / np.where(lengths > 0, lengths, np.nan))


def spearman(vectors: Floats) -> Floats:
    """Between every two rows. A constant row has no correlation (NaN)."""
    units = unit_ranks(vectors)
    return np.asarray(np.clip(units @ units.T, -1, 1))


# Two points always correlate by 1 or -1, and a few say little.
FEWEST_POINTS, FEW_POINTS = 3, 10
