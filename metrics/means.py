"""Means over facts, held as sums for each scene, so that resampling scenes is one matrix product."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from sgcore.protocols import Floats, Mask

Codes = NDArray[np.intp]


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0))


class Weighting:
    """Facts weigh equally or, given their `kinds`, so that scenes do, and the kinds within each scene."""

    def __init__(self, scenes: Codes, size: int, kinds: Codes | None = None) -> None:
        self.scenes, self.size = scenes, size
        self._cells = None if kinds is None else np.unique(kinds * size + scenes, return_inverse=True)[1]

    def weights(self, entering: Mask) -> Floats:
        weights = entering.astype(float)
        if self._cells is not None:
            for units in (self._cells, self.scenes):
                weights = np.nan_to_num(ratio(weights, np.bincount(units, weights).astype(float)[units]))
        return weights

    def per_scene(self, values: Floats) -> Floats:
        return np.bincount(self.scenes, values, self.size).astype(float)


class SceneMeans:
    """Of each column's values, NaN apart."""

    def __init__(self, columns: Mapping[str, Floats], weighting: Weighting) -> None:
        self._names = list(columns)
        sums, counts = [], []
        for values in columns.values():
            entering = ~np.isnan(values)
            weights = weighting.weights(entering)
            sums.append(weighting.per_scene(np.where(entering, values, 0) * weights))
            counts.append(weighting.per_scene(weights))
        # Most columns are means over the same facts, and their counts need resampling only once.
        distinct = {count.tobytes(): count for count in counts}
        self._count_of = [len(sums) + list(distinct).index(count.tobytes()) for count in counts]
        self._totals = np.column_stack([*sums, *distinct.values()])
        self.sums, self.weights = (dict(zip(columns, parts, strict=True)) for parts in (sums, counts))
        self.scenes_in = {name: weights > 0 for name, weights in self.weights.items()}

    def __call__(self, draws: Floats) -> dict[str, Floats]:
        """Each row of `draws` says how often each scene is taken."""
        totals = draws @ self._totals
        sums, counts = totals[:, : len(self._names)], totals[:, self._count_of]
        return dict(zip(self._names, ratio(sums, counts).T, strict=True))
