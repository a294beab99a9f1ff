"""The metrics of some of a run's facts."""

import pandas as pd

from metrics.estimates import GROUPINGS, break_down, estimate_metrics
from metrics.scores import count_facts, is_matched
from sgcore.errors import InputError
from sgcore.run import Slice

ALL = "all"


def slices(table: pd.DataFrame, by: str | None, matched: bool, balanced: bool) -> dict[str, Slice]:
    if by is not None and by not in GROUPINGS:
        raise InputError(f"facts cannot be grouped by {by!r}. Choose from {', '.join(GROUPINGS)}.")
    table = table[is_matched(table)] if matched else table
    if by is None:
        return {ALL: Slice(facts=count_facts(table), metrics=estimate_metrics(table, balanced))}
    return break_down(table, by, balanced)


def view_signature(signature: str, matched: bool, balanced: bool) -> str:
    return signature + "|facts:matched" * matched + "|weights:balanced" * balanced


def as_frame(groups: dict[str, Slice], by: str | None, signature: str) -> pd.DataFrame:
    """A row for each group and metric."""
    rows = [
        (group, name, estimate.value, estimate.low, estimate.high, found.facts.behind(name), found.facts.scenes)
        for group, found in groups.items()
        for name, estimate in found.metrics.items()
    ]
    frame = pd.DataFrame(rows, columns=[by or ALL, "metric", "value", "low", "high", "facts", "scenes"])
    frame = frame.astype(dict.fromkeys(("value", "low", "high"), float)).assign(signature=signature)
    return frame if by else frame.drop(columns=ALL)
