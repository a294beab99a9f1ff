"""95% intervals. Facts of one scene fail together, so the bootstrap draws scenes."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

from sgcore.protocols import Floats, Mask
from sgcore.run import Estimate

RESAMPLES = 1000
SEED = 0
# With fewer scenes an interval is only a rough guide.
FEW_SCENES = 10
# With fewer facts, a score earns no rank.
FEWEST_FACTS = 10
# How intervals are made, as signatures name it.
METHOD = f"{RESAMPLES}x{SEED}+unseen"

# How often an interval may miss the truth, and a test find a difference that is not there.
RISK = 0.05
UPPER = 1 - RISK / 2
_BLOCK = 1 << 20

Statistic = Callable[[Floats], Mapping[str, Floats]]


def simulate(
    statistic: Statistic, draw: Callable[[np.random.Generator, int], ArrayLike], count: int, width: int
) -> dict[str, Floats]:
    """The statistic on `count` seeded draws, a block at a time. `width` is how many numbers one draw needs."""
    random = np.random.default_rng(SEED)
    step = max(1, _BLOCK // max(width, 1))
    blocks = [
        statistic(np.asarray(draw(random, min(step, count - done)), dtype=float)) for done in range(0, count, step)
    ]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def resample(statistic: Statistic, scenes: int, width: int = 0) -> dict[str, Floats]:
    def draw(random: np.random.Generator, count: int) -> ArrayLike:
        drawn = random.integers(scenes or 1, size=(count, scenes)) + scenes * np.arange(count)[:, None]
        return np.bincount(drawn.ravel(), minlength=count * scenes).reshape(count, scenes)

    return simulate(statistic, draw, RESAMPLES, max(scenes, width))


def unseen_share(scenes: int) -> float:
    """One sample in twenty misses a sort of scene that makes up this share, which is about 3 / n."""
    return float(1 - RISK ** (1 / scenes))


def allow_for_unseen(value: float, low: float, high: float, scenes: int, extremes: tuple[float, float]) -> Estimate:
    """Scenes that happen to score alike have no spread, which would pass for certainty.

    So an interval reaches at least as far as the unseen share would move the value by scoring either of the `extremes`.
    """
    least, most = value + unseen_share(scenes) * (np.array(extremes) - value)
    return Estimate(value=value, low=min(low, least, value), high=max(high, most, value))


def estimate(
    value: float,
    resampled: Floats,
    scenes: int,
    limits: tuple[float, float] = (0, 1),
    extremes: tuple[float, float] | None = None,
) -> Estimate:
    """Percentiles alone are too narrow on few scenes, so they are widened as Student's t widens a normal interval.

    `extremes` are the values that other scenes could have given, where these are narrower than the `limits`.
    """
    if np.isnan(value):
        return Estimate()
    value = float(np.clip(value, *limits))  # of rounding only
    defined = resampled[~np.isnan(resampled)]
    if scenes < 2 or not len(defined):
        return Estimate(value=value)
    widening = np.sqrt(scenes / (scenes - 1)) * stdtrit(scenes - 1, UPPER) / ndtri(UPPER)
    low, high = np.clip(value + widening * (np.quantile(defined, (1 - UPPER, UPPER)) - value), *limits)
    return allow_for_unseen(value, low, high, scenes, extremes or limits)


def estimate_statistic(
    statistic: Callable[[Floats], Floats], scenes: int, limits: tuple[float, float] = (0, 1), width: int = 0
) -> Estimate:
    """`statistic` gives a value for each row of draws, which says how often each scene is taken."""
    [value] = statistic(np.ones((1, scenes)))
    return estimate(value, resample(lambda draws: {"": statistic(draws)}, scenes, width)[""], scenes, limits)


def estimate_ratios(sums: Floats, statistic: Statistic) -> dict[str, Estimate]:
    """`sums` has an array for each scene. `statistic` takes a stack of their totals, and gives shares."""

    def of_draws(draws: Floats) -> Mapping[str, Floats]:
        return statistic(np.tensordot(draws, sums, 1))

    resampled = resample(of_draws, len(sums), sums[0].size)
    whole = of_draws(np.ones((1, len(sums))))
    # A share says nothing of the scenes that have none of what it counts.
    scenes = {name: int(np.count_nonzero(~np.isnan(alone))) for name, alone in statistic(sums).items()}
    return {name: estimate(value, resampled[name], scenes[name]) for name, [value] in whole.items()}


# Means over facts, held as sums for each scene, so that resampling scenes is one matrix product.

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
