"""The facts that are right in one run and wrong in another."""

import numpy as np
import pandas as pd

from sgcore.fact_table import SIDES
from sgcore.facts import PASS_MARK
from sgeval.metrics.scores import is_proxy
from sgeval.metrics.significance import shared_facts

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
        parts.append(first[_ABOUT].assign(**columns)[(before >= PASS_MARK) != (after >= PASS_MARK)])
    flips = pd.concat(parts)
    flips["size"] = (flips["second_score"] - flips["first_score"]).abs().round(12)
    flips = flips.sort_values(["change", "size", "scene", "fact"], ascending=[False, False, True, True])
    return flips.drop(columns="size").reset_index(drop=True), compared
