"""Whether two runs differ by more than noise, on the facts that both scored."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from metrics.bootstrap import estimate, resample, simulate
from metrics.estimates import Metrics, limits_of
from metrics.scores import fact_scores, is_paired
from sgcore.errors import InputError
from sgcore.fact_table import SIDES
from sgcore.protocols import Floats
from sgcore.records import Record
from sgcore.run import Estimate

# Holm's correction multiplies p by the number of pairs, so the least p must be far below 0.05.
PERMUTATIONS = 10_000
COMPARED = ("g", "u", "ccta", "aw_ccta", "sa", "aw_sa", "chance_corrected")

_ROUNDING = 1e-12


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


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(np.minimum(adjusted, 1)[np.argsort(order)].tolist())


def compare_runs(tables: Mapping[str, pd.DataFrame], balanced: bool = False) -> list[PairedTest]:
    tests = [test for pair in combinations(tables, 2) for test in _compare(tables, pair, balanced)]
    for metric in COMPARED:
        family = {n: test.p for n, test in enumerate(tests) if test.metric == metric and test.p is not None}
        for n, adjusted in zip(family, holm(list(family.values())), strict=True):
            tests[n] = tests[n].model_copy(update={"p_holm": adjusted})
    return tests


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

    def difference(one: Floats, other: Floats) -> dict[str, Floats]:
        ours, theirs = metrics(np.hstack([one, other])), metrics(np.hstack([other, one]))
        return {name: ours[name] - theirs[name] for name in COMPARED}

    every, none = np.ones((1, size)), np.zeros((1, size))
    values = metrics(np.block([[every, none], [none, every]]))
    resampled = resample(lambda draws: difference(draws, np.zeros_like(draws)), size, metrics.width)
    swapped = simulate(
        lambda kept: difference(kept, 1 - kept),
        lambda random: np.rint(random.random(size)),
        PERMUTATIONS,
        max(size, metrics.width),
    )
    tests = []
    for name in COMPARED:
        found = values[name][0] - values[name][1]
        # Ties count, and so does the observed split itself: a run against itself gives p = 1.
        as_large = np.count_nonzero(~(np.abs(swapped[name]) < abs(found) - _ROUNDING))
        low, high = limits_of(name)
        one, other = (None if np.isnan(value) else value for value in values[name])
        tests.append(
            PairedTest(
                first=names[0],
                second=names[1],
                metric=name,
                facts=first[name if name in SIDES else "ccta"].count(),
                first_value=one,
                second_value=other,
                difference=estimate(
                    found, resampled[name], int(metrics.scenes_in(name)[:size].sum()), (low - high, high - low)
                ),
                p=None if np.isnan(found) else (as_large + 1) / (PERMUTATIONS + 1),
            )
        )
    return tests
