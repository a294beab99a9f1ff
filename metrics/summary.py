"""A fact table, summarised."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sgcore.fact_table import SIDES
from sgcore.facts import PASS_SCORE
from sgcore.run import Cost, Estimate, Slice, Summary, read_signature
from sgcore.wording import count_of, some_of
from sgeval.metrics.bootstrap import METHOD, SceneMeans, Weighting, estimate, resample
from sgeval.metrics.estimates import break_down, estimate_all_views, estimate_mean
from sgeval.metrics.registry import PLUGINS
from sgeval.metrics.scores import (
    UNCOMPARED,
    count_facts,
    fact_scores,
    is_paired,
    is_proxy,
    outcomes,
    weighted_agreement,
)

# What each cause of failure costs. The costs of all causes add up to what a score lacks of 1.

_PARTLY_RIGHT = {"g": "partly_drawn", "u": "partly_answered"}


def causes_of(table: pd.DataFrame, side: str) -> pd.Series:
    """Null where the side lost nothing."""
    return table[f"{side}_cause"].fillna(_PARTLY_RIGHT[side]).where(table[side] < 1)


def attribute_losses(table: pd.DataFrame) -> list[Cost]:
    """The dearest first."""
    scores = fact_scores(table)
    g, u = (scores[f"{side}_paired"].to_numpy() for side in SIDES)
    # Where both sides failed, mending either alone gains little or nothing. So each is charged its Shapley value:
    # the mean of its gain when it is mended first and when it is mended last.
    lost, perfect = 1 - weighted_agreement(g, u), np.ones_like(g)
    tilt = weighted_agreement(perfect, u) - weighted_agreement(g, perfect)
    shares = {"g": (lost + tilt) / 2, "u": (lost - tilt) / 2}
    columns, counts = {}, {}
    for side in SIDES:
        score = scores[side].to_numpy()
        causes = causes_of(table, side).where(score < 1)
        codes, names = pd.factorize(causes, sort=True)
        for code, cause in enumerate(names):
            counts[side, cause] = int((codes == code).sum())
            columns[f"{side}/{cause}/{side}"] = (codes == code) * (1 - score)
            columns[f"{side}/{cause}/aw_ccta"] = (codes == code) * shares[side]
    if not columns:
        return []
    size = table["scene"].nunique()
    means = SceneMeans(columns, Weighting(scores["scene"].to_numpy(), size))
    resampled = resample(means, size)
    found = {
        name: estimate(value, resampled[name], int(means.scenes_in[name].sum()))
        for name, [value] in means(np.ones((1, size))).items()
    }
    costs = [
        Cost(
            side=side,
            cause=cause,
            facts=count,
            costs={metric: found[f"{side}/{cause}/{metric}"] for metric in (side, "aw_ccta")},
        )
        for (side, cause), count in counts.items()
    ]
    return sorted(costs, key=lambda cost: [-(cost.costs[name].value or 0) for name in ("aw_ccta", cost.side)])


# What the metrics' own settings add to every signature.
SETTINGS = {"unscored": "left-out", "pass": str(PASS_SCORE), "bootstrap": METHOD}


def summarise(table: pd.DataFrame, benchmark: str, model: str, signature: str, warnings: Sequence[str]) -> Summary:
    counts, metrics = count_facts(table), estimate_all_views(table)
    whole = Slice(facts=counts, metrics={name: value for name, value in metrics.items() if _is_pooled(name)})
    metrics |= estimate_floors(table)
    if read_signature(signature).get("ask") == "generated":
        metrics |= estimate_faithfulness(table)
    by = {
        column: {table[column].iloc[0]: whole} if table[column].nunique() == 1 else break_down(table, column)
        for column in ("kind", "task")
    }
    # A model that says yes to everything is told by the facts whose answer is no.
    keyed = table["gold"].isin(("yes", "no"))
    if keyed.any():
        by["gold"] = break_down(table[keyed], "gold")
    if table["flag"].notna().any():
        by["flag"] = break_down(table.assign(flag=table["flag"].fillna("none")), "flag")
    return Summary(
        benchmark=benchmark,
        model=model,
        signature=signature,
        facts=counts,
        metrics=metrics,
        by=by,
        attribution=attribute_losses(table),
        unpaired={
            task: _why_unpaired(table[table["task"] == task]) for task, s in by["task"].items() if not s.facts.paired
        },
        warnings=[*warnings, *_cautions(table)],
    )


def with_plugin_metrics(summary: Summary, table: pd.DataFrame) -> Summary:
    """A run may be older than the plug-ins that are installed, or than their versions."""
    if not PLUGINS:
        return summary
    fresh = summarise(table, summary.benchmark, summary.model, summary.signature, [])

    def plugged(metrics: dict[str, Estimate]) -> dict[str, Estimate]:
        return {name: value for name, value in metrics.items() if name.rpartition("/")[2] in PLUGINS}

    by = {column: dict(groups) for column, groups in summary.by.items()}
    for column, groups in by.items():
        for name in groups.keys() & fresh.by.get(column, {}).keys():
            metrics = groups[name].metrics | plugged(fresh.by[column][name].metrics)
            groups[name] = groups[name].model_copy(update={"metrics": metrics})
    return summary.model_copy(update={"metrics": summary.metrics | plugged(fresh.metrics), "by": by})


def estimate_floors(table: pd.DataFrame) -> dict[str, Estimate]:
    """What U would be by guessing, and with no image; each on the facts that have both it and a u."""
    floors, answered = {}, table[table["u"].notna()]
    if answered["u_chance"].notna().any():
        floors["floor/chance"] = Estimate(value=answered["u_chance"].fillna(0).mean())
    if len(both := answered[answered["u_no_image"].notna()]):
        u, blind, scenes = both["u"].to_numpy(), both["u_no_image"].to_numpy(), both["scene"].tolist()
        floors["floor/no_image"] = estimate_mean(blind, None, scenes)
        floors["floor/gain"] = estimate_mean(u - blind, None, scenes, (-1, 1))
    return floors


def estimate_faithfulness(table: pd.DataFrame) -> dict[str, Estimate]:
    """How often an answer about a generated image says what is in it, whatever the prompt asked for.

    Where the image lacks a fact and the answer does not claim it, they agree only if both name the same other thing.
    """
    rows = table[is_paired(table) & (table["u_status"] == "scored")]
    drawn, said = rows["g"] >= PASS_SCORE, rows["u"] >= PASS_SCORE
    agrees = (drawn == said).astype(float).where(drawn | said, rows["same_answer"].astype(float)).dropna()
    scenes = rows.loc[agrees.index, "scene"].tolist()
    return {"drawn/agreement": estimate_mean(agrees.to_numpy(), None, scenes)} if len(agrees) else {}


def _why_unpaired(facts: pd.DataFrame) -> str:
    reasons = Counter(reason for side in SIDES for reason in facts[f"{side}_reason"].dropna())
    if not reasons:
        return "its two scores are only proxies" if is_proxy(facts).any() else "one side was not measured"
    return "; ".join(reason for reason, _ in reasons.most_common(2))


def _is_pooled(name: str) -> bool:
    return not name.startswith(("matched/", "balanced/", "proxy/", "unscored_as_zero/"))


def _cautions(table: pd.DataFrame) -> list[str]:
    warnings = []
    for side in SIDES:
        if reasons := Counter(table.loc[table[f"{side}_status"] == "unscored", f"{side}_reason"]):
            listed = some_of([f"{reason} ({count})" for reason, count in reasons.most_common()])
            warnings.append(f"{count_of(reasons.total(), 'fact')} unscored and left out of {side.upper()}: {listed}")
            # Missing outputs need no judge, so they outlast an outage and drag the score down.
            if (
                reasons.total() > (table[f"{side}_status"] == "scored").sum()
                and (table[f"{side}_status"] == "no_output").any()
            ):
                warnings.append(f"most outputs were not judged, so {side.upper()} is too low: missing ones still count")
    if uncompared := int((outcomes(table) == UNCOMPARED).sum()):
        warnings.append(f"SA is null: for {count_of(uncompared, 'fact')}, two wrong answers could not be compared")
    return warnings
