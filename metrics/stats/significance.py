"""Whether two runs differ by more than noise, on the facts that both scored."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import ceil

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import SIDES
from sgcore.facts import PASS_SCORE
from sgcore.protocols import Floats
from sgcore.records import Record
from sgcore.run import Estimate
from sgeval.metrics.bootstrap import RISK, SceneMeans, Weighting, allow_for_unseen, ratio, simulate
from sgeval.metrics.estimates import CHANCE_CORRECTED, Metrics, semantic_agreement
from sgeval.metrics.registry import COMPARED, MEANS, limits_of
from sgeval.metrics.scores import fact_scores, is_paired, is_proxy

# What runs could have scored on the facts that any of them scored.
#
# A score on a run's own facts rises when it crashes on the hard ones. So does its place on the facts that all runs
# share, as its crashes choose them. The least that it could have scored can only fall.

_DECIMALS = 9


class Bounds(Record):
    """A run's score with the `missing` facts, which only other runs scored, all wrong and all right."""

    least: float
    most: float
    missing: int

    def is_above(self, other: "Bounds") -> bool:
        """Whatever the missing facts would have scored."""
        return round(self.least - other.most, _DECIMALS) > 0

    def is_open_against(self, other: "Bounds") -> bool:
        """Whether the missing facts decide the order of the two."""
        return bool(self.missing or other.missing) and not self.is_above(other) and not other.is_above(self)


def bound_scores(tables: Sequence[pd.DataFrame], balanced: bool = False) -> list[dict[str, Bounds]]:
    """For each table, the bounds of each mean that it has."""
    every = pd.concat([table[["benchmark", "fact", "scene", "kind"]] for table in tables])
    places = every.groupby(["benchmark", "fact"], sort=False).ngroup().to_numpy()
    facts = every.iloc[np.unique(places, return_index=True)[1]]
    scenes, kinds = (pd.factorize(facts[unit])[0] for unit in ("scene", "kind"))
    weighting = Weighting(scenes, int(scenes.max(initial=0)) + 1, kinds if balanced else None)
    rows = np.split(places, np.cumsum([len(table) for table in tables])[:-1])
    terms = list(map(_terms, tables))
    found: list[dict[str, Bounds]] = [{} for _ in tables]
    for metric in terms[0]:
        values = np.full((len(tables), len(facts)), np.nan)
        for n, own in enumerate(terms):
            values[n, rows[n]] = own[metric]
        lacking = np.isnan(values)
        is_scored = ~lacking.all(axis=0)
        for n in np.flatnonzero(~lacking.all(axis=1)).tolist():
            missing = is_scored & lacking[n]
            filled = {"least": np.where(missing, 0, values[n]), "most": np.where(missing, 1, values[n])}
            [least], [most] = SceneMeans(filled, weighting)(np.ones((1, weighting.size))).values()
            found[n][metric] = Bounds(least=least, most=most, missing=missing.sum())
    return found


def bounds_of(metric: str, value: float | None, means: Mapping[str, Bounds]) -> Bounds | None:
    """`means` is the run's entry in `bound_scores`, and `value` its score on its own facts."""
    if value is None:
        return None
    if metric != CHANCE_CORRECTED:
        return means.get(metric)
    # It is no mean of its facts, so nothing narrower than its limits is known.
    missing = means["ccta"].missing
    least, most = limits_of(metric) if missing else (value, value)
    return Bounds(least=least, most=most, missing=missing)


def _terms(table: pd.DataFrame) -> dict[str, Floats]:
    """What each fact adds to each mean."""
    scores = {str(name): column.to_numpy() for name, column in fact_scores(table).items()}
    plain = {name: scores[name] for name in MEANS}
    return plain | {"sa": semantic_agreement(scores)[0], "aw_sa": scores["outcome/same_correct"]}


# Holm's correction multiplies p by the number of pairs, so the least p must be far below 0.05.
PERMUTATIONS = 10_000


FIRST_HIGHER, SECOND_HIGHER = "first is higher", "second is higher"
UNCLEAR = "no clear difference"
UNCLEAR_AMONG_MANY = "no clear difference among so many pairs"
TOO_FEW = "too few scenes to tell"
HANGS_ON_MISSING = "depends on the missing facts"

_ROUNDING, _NO_SPREAD = 1e-12, 1e-9


class PairedTest(Record):
    """`difference` is the first run's value less the second's. `p_holm` is corrected over all pairs, for one metric."""

    first: str
    second: str
    metric: str
    facts: int
    first_value: float | None
    second_value: float | None
    difference: Estimate
    p: float | None
    p_holm: float | None = None
    scenes: int = 0
    verdict: str | None = None


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(np.minimum(adjusted, 1)[np.argsort(order)].tolist())


def compare_runs(tables: Mapping[str, pd.DataFrame], balanced: bool = False) -> list[PairedTest]:
    tests = [test for pair in combinations(tables, 2) for test in _compare(tables, pair, balanced)]
    bounds = dict(zip(tables, bound_scores(list(tables.values()), balanced), strict=True)) if tests else {}
    for metric in COMPARED:
        family = {n: test.p for n, test in enumerate(tests) if test.metric == metric and test.p is not None}
        for n, adjusted in zip(family, holm(list(family.values())), strict=True):
            verdict = _verdict(tests[n], adjusted, len(family), bounds)
            tests[n] = tests[n].model_copy(update={"p_holm": adjusted, "verdict": verdict})
    return tests


def _verdict(test: PairedTest, p_holm: float, pairs: int, bounds: Mapping[str, Mapping[str, Bounds]]) -> str:
    if p_holm >= RISK:
        # Of all the ways to exchange scenes, two always give the whole difference.
        if pairs * 2.0 ** (1 - test.scenes) >= RISK:
            return TOO_FEW
        return UNCLEAR_AMONG_MANY if test.p is not None and test.p < RISK else UNCLEAR
    first = bounds_of(test.metric, test.first_value, bounds[test.first])
    second = bounds_of(test.metric, test.second_value, bounds[test.second])
    is_first = (test.difference.value or 0) > 0
    # A run's crashes choose the facts that are shared, so a lead on those must also hold on the others.
    if not (first and second and (first.is_above(second) if is_first else second.is_above(first))):
        return HANGS_ON_MISSING
    return FIRST_HIGHER if is_first else SECOND_HIGHER


def shared_facts(first: pd.DataFrame, second: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Row for row. A side that either run lacks is blanked in both."""
    first, second = (table.set_index(["benchmark", "fact"]) for table in (first, second))
    shared = first.index.intersection(second.index)
    first, second = (table.loc[shared].reset_index() for table in (first, second))
    for column in ("item", "question"):
        clashes = first[column].notna() & second[column].notna() & (first[column] != second[column])
        if clashes.any():
            ours, theirs = (table[clashes].iloc[0] for table in (first, second))
            raise InputError(
                f"fact {ours['fact']} has the {column} {ours[column]!r} in one run and {theirs[column]!r} in another, "
                "so it is not one fact. Compare runs of the same data, with ids that do not depend on position."
            )
    second[["scene", "kind"]] = first[["scene", "kind"]]
    unpaired = ~(is_paired(first) & is_paired(second))
    lacking = {side: first[side].isna() | second[side].isna() for side in SIDES}
    for table in (first, second):
        table.loc[unpaired, "pairing"] = "none"
        for side, rows in lacking.items():
            table.loc[rows, side] = np.nan
            table.loc[rows, f"{side}_status"] = "not_measured"
    return first, second


def _compare(tables: Mapping[str, pd.DataFrame], names: tuple[str, str], balanced: bool) -> list[PairedTest]:
    """A permutation test: if the runs are alike, it does not matter which of the two each scene came from."""
    first, second = map(fact_scores, shared_facts(tables[names[0]], tables[names[1]]))
    size = first["scene"].nunique()
    scenes = np.concatenate([first["scene"], second["scene"] + size])
    metrics = Metrics(pd.concat([first, second]), scenes, 2 * size, balanced)
    weights = {name: metrics.weights(name)[:size] for name in COMPARED}

    def exchanged(kept: Floats) -> dict[str, Floats]:
        ours, theirs = metrics(np.hstack([kept, 1 - kept])), metrics(np.hstack([1 - kept, kept]))
        shares = {f"kept/{name}": ratio(kept @ weights[name], np.asarray(weights[name].sum())) for name in COMPARED}
        return shares | {name: ours[name] - theirs[name] for name in COMPARED}

    every, none = np.ones((1, size)), np.zeros((1, size))
    values = metrics(np.block([[every, none], [none, every]]))
    width = max(size, metrics.width)
    swapped = simulate(exchanged, lambda random, count: np.rint(random.random((count, size))), PERMUTATIONS, width)
    tests = []
    for name in COMPARED:
        one, other = (None if np.isnan(value) else value for value in values[name])
        count, span = int(np.count_nonzero(weights[name])), np.ptp(limits_of(name))
        difference, p = Estimate(), None
        if one is not None and other is not None:
            difference, p = _invert(one - other, swapped[name], swapped[f"kept/{name}"], count, span)
        tests.append(
            PairedTest(
                first=names[0],
                second=names[1],
                metric=name,
                facts=first[name if name in SIDES else "ccta"].count(),
                first_value=one,
                second_value=other,
                difference=difference,
                p=p,
                scenes=count,
            )
        )
    return tests


def _invert(found: float, swapped: Floats, kept: Floats, scenes: int, span: float) -> tuple[Estimate, float]:
    """p, and the interval of the differences that the same test would not reject. So the two cannot disagree.

    `swapped` is the difference after each exchange, and `kept` the share of the facts that it left in place. With a
    supposed difference taken off every fact, an exchange gives as large a result as the real split just if that
    difference lies between those of the scenes kept and of the scenes exchanged (Hartigan, 1969).
    """
    halves = ratio(found + swapped, 2 * kept.round(12)), ratio(found - swapped, 2 * (1 - kept).round(12))
    # Ties count, and so does the observed split itself: a run against itself gives p = 1.
    ends = np.where(np.abs(halves) < _ROUNDING, 0, halves)
    lows, highs = np.nan_to_num(ends.min(axis=0), nan=-span), np.nan_to_num(ends.max(axis=0), nan=span)
    p = (np.count_nonzero((lows <= 0) & (highs >= 0)) + 1) / (len(swapped) + 1)
    if scenes < 2:
        return Estimate(value=found), p
    needed = ceil(RISK * (len(swapped) + 1)) - 1
    low, high = np.clip([np.sort(lows)[needed - 1], np.sort(highs)[-needed]], -span, span)
    if high - low > _NO_SPREAD:
        return Estimate(value=found, low=min(low, found), high=max(high, found)), p
    # Every scene differs alike. The test has then ruled out the other sign, unless none differs at all.
    return allow_for_unseen(found, low, high, scenes, (0 if low > 0 else -span, 0 if high < 0 else span)), p


# The facts that are right in one run and wrong in another.

_ABOUT = ["benchmark", "fact", "task", "item", "scene", "kind", "statement", "question", "gold"]


def flipped_facts(first: pd.DataFrame, second: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """A row for each fact and side that crossed the pass mark; and for each side, how many facts both runs scored.

    `lost` is right in the first run and wrong in the second. Losses come first, and large changes before small ones.
    """
    first, second = shared_facts(first[~is_proxy(first)], second[~is_proxy(second)])
    parts, compared = [], {}
    for side in SIDES:
        before, after = first[side], second[side]
        compared[side] = int(before.count())
        columns = {"side": side, "change": np.where(after < before, "lost", "gained")} | {
            f"{run}_{field}": table[side if field == "score" else f"{side}_{field}"]
            for run, table in (("first", first), ("second", second))
            for field in ("score", "answer", "cause")
        }
        parts.append(first[_ABOUT].assign(**columns)[(before >= PASS_SCORE) != (after >= PASS_SCORE)])
    flips = pd.concat(parts)
    flips["size"] = (flips["second_score"] - flips["first_score"]).abs().round(12)
    flips = flips.sort_values(["change", "size", "scene", "fact"], ascending=[False, False, True, True])
    return flips.drop(columns="size").reset_index(drop=True), compared
