"""Every metric of a fact table, with its interval."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from sgcore.fact_table import SIDES
from sgcore.protocols import Floats
from sgcore.run import Estimate, Slice
from sgeval.metrics.bootstrap import Codes, SceneMeans, Weighting, estimate, estimate_statistic, ratio, resample
from sgeval.metrics.registry import MEANS, limits_of
from sgeval.metrics.scores import SCORED_COLUMNS, UNCOMPARED, count_facts, fact_scores, is_matched, is_proxy

# The CCTA that two sides would reach by chance: with their own scores, but paired at random within each kind.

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


GROUPINGS = ("kind", "task", "label", "key", "predicate", "item", "gold", "flag", "pairing", "g_judge")
CHANCE_CORRECTED = "chance_corrected"

# The ratios that are of only some of the paired facts.
_AMONG = {
    "integrity": ("quadrant/AC", "quadrant/AH"),
    "contradicted": ("outcome/same_wrong", "outcome/different_wrong"),
}


def integrity_ratio(both_right: Floats, both_wrong: Floats) -> Floats:
    return ratio(both_right, both_right + both_wrong)


def semantic_agreement(means: Mapping[str, Floats]) -> tuple[Floats, Floats, Floats]:
    """From the shares of the outcomes: SA, and the shares that are wrong alike and wrong differently."""
    # Leaving out the pairs that could not be compared would raise SA, and guessing them would invent it.
    unknown = np.where(means[f"outcome/{UNCOMPARED}"] > 0, np.nan, 0)
    same, different = (means[f"outcome/{name}"] + unknown for name in ("same_wrong", "different_wrong"))
    return means["outcome/same_correct"] + same, same, different


class Metrics:
    """Every metric, as a function of how often each scene is taken. `scenes` numbers each fact's scene from 0."""

    def __init__(self, scores: pd.DataFrame, scenes: Codes, size: int, balanced: bool) -> None:
        kinds = scores["kind"].to_numpy()
        columns = {name: scores[name].to_numpy() for name in scores.columns.drop(["scene", "kind"])}
        weighting = Weighting(scenes, size, kinds if balanced else None)
        self._means = SceneMeans(columns, weighting)
        self._chance = ChanceAgreement(columns["g_paired"], columns["u_paired"], kinds, weighting)
        self.width = self._chance.most_levels

    def weights(self, name: str) -> Floats:
        """How much each scene counts in a metric."""
        if name in _AMONG:
            return np.asarray(np.sum([self._means.sums[share] for share in _AMONG[name]], axis=0))
        return self._means.weights.get(name, self._means.weights["ccta"])

    def scenes_behind(self, name: str) -> int:
        """Scenes that are all right, or all wrong, say little of agreement beyond chance."""
        weights = self.weights(name)
        scenes = int(np.count_nonzero(weights))
        if name != CHANCE_CORRECTED:
            return scenes
        mixed = min(np.count_nonzero(~np.isclose(self._means.sums[share], weights)) for share in _AMONG["integrity"])
        return max(int(mixed), min(scenes, 2))

    def __call__(self, draws: Floats) -> dict[str, Floats]:
        means, expected = self._means(draws), self._chance(draws)
        sa, same, different = semantic_agreement(means)
        del means[f"outcome/{UNCOMPARED}"]
        derived = {
            "sa": sa,
            "aw_sa": means["outcome/same_correct"],
            "expected_ccta": expected,
            CHANCE_CORRECTED: beyond_chance(means["ccta"], expected),
            "integrity": integrity_ratio(means["quadrant/AC"], means["quadrant/AH"]),
            "contradicted": ratio(different, same + different),
        }
        shares = {name: means.pop(name) for name in list(means) if "/" in name}
        return means | derived | shares | {"outcome/same_wrong": same, "outcome/different_wrong": different}


def estimate_scores(scores: pd.DataFrame, balanced: bool = False) -> dict[str, Estimate]:
    """`scores` is `fact_scores` of a table, or some of its rows."""
    present, scenes = np.unique(scores["scene"], return_inverse=True)
    metrics = Metrics(scores, scenes, len(present), balanced)
    resampled = resample(metrics, len(present), metrics.width)
    return {
        name: estimate(value, resampled[name], metrics.scenes_behind(name), limits_of(name))
        for name, [value] in metrics(np.ones((1, len(present)))).items()
    }


def estimate_metrics(table: pd.DataFrame, balanced: bool = False) -> dict[str, Estimate]:
    return estimate_scores(fact_scores(table), balanced)


def estimate_all_views(table: pd.DataFrame) -> dict[str, Estimate]:
    """Pooled over all facts, and again under `matched/` and `balanced/`; and proxies apart, under `proxy/`."""
    scores = fact_scores(table)
    views = {
        "": estimate_scores(scores),
        "matched/": estimate_scores(scores[is_matched(table).to_numpy()]),
        "balanced/": estimate_scores(scores, balanced=True),
    }
    for side in SIDES:
        if (lost := ((table[f"{side}_status"] == "unscored") & ~is_proxy(table)).to_numpy()).any():
            strict = np.where(lost, 0, scores[side])
            kept = ~np.isnan(strict)
            views.setdefault("unscored_as_zero/", {})[side] = estimate_mean(strict[kept], None, scores["scene"][kept])
    if is_proxy(table).any():
        proxies = estimate_metrics(table[is_proxy(table)].assign(pairing="derived"))
        views["proxy/"] = {name: proxies[name] for name in MEANS}
    return {prefix + name: value for prefix, metrics in views.items() for name, value in metrics.items()}


def estimate_mean(
    values: Floats,
    weights: Floats | None = None,
    scenes: Sequence[str] | None = None,
    limits: tuple[float, float] = (0, 1),
) -> Estimate:
    """Of any values, such as the differences between two runs on each item. By default each is a scene of its own."""
    codes = np.arange(len(values)) if scenes is None else np.unique(scenes, return_inverse=True)[1]
    weights = np.ones(len(values)) if weights is None else weights
    sums, totals = (np.bincount(codes, parts).astype(float) for parts in (values * weights, weights))
    return estimate_statistic(lambda draws: ratio(draws @ sums, draws @ totals), len(sums), limits)


def item_column(table: pd.DataFrame) -> str:
    """Items of several tasks that share an id stay apart."""
    return "scene" if table["scene"].nunique() > table["item"].nunique() else "item"


def break_down(table: pd.DataFrame, by: str, balanced: bool = False) -> dict[str, Slice]:
    """Facts with no value in the column belong to no group."""
    by = item_column(table) if by == "item" else by
    scored = table[list(SCORED_COLUMNS)]
    scores = fact_scores(scored)
    return {
        str(name): Slice(facts=count_facts(scored.iloc[rows]), metrics=estimate_scores(scores.iloc[rows], balanced))
        for name, rows in sorted(table.groupby(by).indices.items())
    }


def estimate_slice(table: pd.DataFrame, balanced: bool = False) -> Slice:
    return Slice(facts=count_facts(table), metrics=estimate_metrics(table, balanced))
