"""What each fact adds to each metric. Every formula on a single fact is here, once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sgcore.errors import SgevalError
from sgcore.fact_table import SIDES, check_scores
from sgcore.facts import PASS_SCORE
from sgcore.plugins import call_plugin, package_of
from sgcore.protocols import Floats, Mask
from sgcore.run import FactCounts
from sgeval.metrics.registry import PLUGINS

QUADRANTS = ("AC", "AH", "GD", "UD")
OUTCOMES = ("same_correct", "same_wrong", "different_wrong", "one_sided", "missing")
# Both answers are wrong, and nothing says whether they mean the same.
UNCOMPARED = "uncompared"

# The objects were drawn, but the drawing holds no answer to the question.
SILENT_CAUSES = ("missing_attribute", "missing_relation", "no_response")
# All that `fact_scores` and `count_facts` read. Taking rows of these alone spares copying every answer.
SCORED_COLUMNS = (
    *("fact", "scene", "kind", "pairing", "question", "same_answer"),
    *(side + part for side in SIDES for part in ("", "_status", "_cause")),
)


def agreement(g: Floats, u: Floats) -> Floats:
    return 1 - np.abs(g - u)


def weighted_agreement(g: Floats, u: Floats) -> Floats:
    return agreement(g, u) * (g + u) / 2


def _in_quadrants(g: Floats, u: Floats) -> list[Mask]:
    high_g, high_u = g >= PASS_SCORE, u >= PASS_SCORE
    return [high_g & high_u, ~high_g & ~high_u, high_g & ~high_u, ~high_g & high_u]


def pair_scores(g: Floats, u: Floats) -> dict[str, Floats]:
    """The metrics that need nothing but the two scores. NaN in either gives NaN."""
    lacking = np.where(np.isnan(g + u), np.nan, 0)
    classes = zip(QUADRANTS, _in_quadrants(g, u), strict=True)
    plugged = {name: _plugin_scores(name, g, u) for name in PLUGINS}
    return (
        plugged
        | {
            "ccta": agreement(g, u),
            "aw_ccta": weighted_agreement(g, u),
            "g_paired": g + lacking,
            "u_paired": u + lacking,
        }
        | {f"quadrant/{name}": np.where(holds, 1, 0) + lacking for name, holds in classes}
    )


def _plugin_scores(name: str, g: Floats, u: Floats) -> Floats:
    g, u = np.broadcast_arrays(g, u)
    scores, paired = np.full(g.shape, np.nan), ~np.isnan(g + u)
    if paired.any():
        given = np.asarray(call_plugin(PLUGINS[name], g[paired], u[paired]))
        if given.shape != (paired.sum(),) or given.dtype.kind not in "fiub" or not ((given >= 0) & (given <= 1)).all():
            raise SgevalError(f"{package_of(PLUGINS[name])}: {name} must give a number from 0 to 1 for each fact.")
        scores[paired] = given
    return scores


def is_paired(table: pd.DataFrame) -> pd.Series:
    return table["pairing"].isin(("native", "derived")) & table["g"].notna() & table["u"].notna()


def is_proxy(table: pd.DataFrame) -> pd.Series:
    """Its two scores are not about one statement, so it enters no pooled metric."""
    return table["pairing"] == "proxy"


def is_matched(table: pd.DataFrame) -> pd.Series:
    """The drawing has every object that the fact is about."""
    return (table["g_status"] == "scored") & ~is_proxy(table)


def has_responded(table: pd.DataFrame, side: str) -> pd.Series:
    return (table[f"{side}_status"] == "scored") & ~table[f"{side}_cause"].isin(SILENT_CAUSES)


def has_failed(table: pd.DataFrame, sides: Sequence[str] = SIDES) -> pd.Series:
    """A side with no score has not failed."""
    return (table[list(sides)] < PASS_SCORE).any(axis=1)


def has_two_wrong_answers(table: pd.DataFrame) -> pd.Series:
    responded = has_responded(table, "g") & has_responded(table, "u")
    return is_paired(table) & responded & (table["g"] < PASS_SCORE) & (table["u"] < PASS_SCORE)


def outcomes(table: pd.DataFrame) -> pd.Categorical:
    """Null for a fact that is not paired."""
    right = (table[list(SIDES)] >= PASS_SCORE).sum(axis=1)
    same = table["same_answer"]
    first_that_holds = {
        "missing": ~(has_responded(table, "g") & has_responded(table, "u")),
        "same_correct": right == 2,
        "one_sided": right == 1,
        UNCOMPARED: same.isna(),
        "same_wrong": same.fillna(False).astype(bool),
    }
    codes = np.select(list(first_that_holds.values()), range(len(first_that_holds)), len(first_that_holds))
    return pd.Categorical.from_codes(np.where(is_paired(table), codes, -1), [*first_that_holds, "different_wrong"])


def quadrants(table: pd.DataFrame) -> pd.Categorical:
    """Null for a fact that is not paired."""
    holds = _in_quadrants(*(table[side].to_numpy(dtype=float) for side in SIDES))
    return pd.Categorical.from_codes(np.where(is_paired(table), np.select(holds, range(len(holds))), -1), QUADRANTS)


def with_classes(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the text columns `quadrant` and `outcome`, which are null for a fact that is not paired."""
    return table.assign(quadrant=_as_text(quadrants(table)), outcome=_as_text(outcomes(table)))


def _as_text(classes: pd.Categorical) -> "pd.api.extensions.ExtensionArray":
    return classes.categories.array.take(classes.codes, allow_fill=True)


def fact_scores(table: pd.DataFrame) -> pd.DataFrame:
    """A column for each metric that is a mean, with NaN where a fact does not enter it; and the units of averaging."""
    check_scores(table)
    counted = np.where(is_proxy(table), np.nan, 0)
    g, u = (table[side].to_numpy(dtype=float) + counted for side in SIDES)
    unpaired = np.where(is_paired(table), 0, np.nan)
    outcome = outcomes(table)
    return pd.DataFrame(
        {"g": g, "u": u, "coverage": np.where(np.isnan(g), np.nan, has_responded(table, "g"))}
        | {"paired": ~np.isnan(unpaired) + counted}
        | pair_scores(g + unpaired, u)
        | {f"outcome/{name}": (outcome == name) + unpaired for name in (*OUTCOMES, UNCOMPARED)}
        # Sorted, so that the order of the rows cannot change an interval.
        | {unit: pd.factorize(table[unit], sort=True)[0] for unit in ("scene", "kind")},
        copy=False,
    )


def count_facts(table: pd.DataFrame) -> FactCounts:
    return FactCounts(
        total=len(table),
        paired=is_paired(table).sum(),
        unscored=((table["g_status"] == "unscored") | (table["u_status"] == "unscored")).sum(),
        unasked=(table["question"].isna() & (table["u_status"] == "not_measured")).sum(),
        g_measured=table["g"][~is_proxy(table)].count(),
        u_measured=table["u"][~is_proxy(table)].count(),
        matched=is_matched(table).sum(),
        proxies=is_proxy(table).sum(),
        scenes=table["scene"].nunique(),
    )
