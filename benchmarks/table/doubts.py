"""Rows of a table that may be no facts of their own: repeats, and a spreadsheet's summaries."""

import re

import numpy as np
import pandas as pd

from sgcore.fact_table import COLUMNS, SIDES
from sgcore.wording import some_of
from sgeval.benchmarks.table.facts import IDENTITY, TableFacts

_DESCRIPTIONS = ["statement", "question", "gold", "label", "predicate"]
_NAMES = ["model", "task", "item", "scene", "fact", "kind"]
_SUMMARY = re.compile(
    r"(?:(?:grand|sub|overall|macro|micro|weighted)[ _-]?)?"
    r"(?:mean|average|avg|median|total|sum|summary|overall|all|std|stdev)\.?:?",
    re.IGNORECASE,
)
# Half of the last digit of a mean that is shown to two decimals.
_ROUNDING = 0.00501


def doubtful_rows(facts: TableFacts, model: str) -> list[str]:
    """Warnings. The rows still count, since only their author can tell."""
    own = (facts.table["model"] == model).to_numpy()
    given, scores = facts.given[own], facts.table.loc[own, list(SIDES)]
    summaries = _named_as_summary(facts.given)[own] | _is_mean_of_the_rest(given, scores)
    findings = (
        (_repeats(given), "repeat earlier ones, and count again", "Remove them, or tell them apart in a fact column"),
        (summaries, "look like summaries of the others, and count as facts", "If so, remove them"),
    )
    positions, warnings = np.flatnonzero(own), []
    for rows, fault, remedy in findings:
        if places := list(map(facts.cells.row, positions[rows.to_numpy(bool)])):
            warnings.append(f"these rows {fault}: {some_of(places)}. {remedy}")
    return warnings


def _repeats(given: pd.DataFrame) -> pd.Series:
    """An item may well have two facts with equal scores, so equal rows alone say little."""
    repeats = pd.Series(False, index=given.index)
    if "fact" in given:
        return repeats
    # The column with no name is a data frame's index.
    cells = given.drop(columns=["", "unnamed:_0"], errors="ignore").fillna("")
    if "item" in given:
        identity = list(given.columns.intersection([*IDENTITY, "scene"]))
        is_described = given[given.columns.intersection(_DESCRIPTIONS)].notna().any(axis=1)
        repeats = cells.duplicated(identity) & is_described
        if not cells.drop_duplicates().duplicated(identity).any():  # but for the copies, a row for each item
            return repeats | cells.duplicated()
    half = len(cells) // 2
    if half > 1 and cells[:half].reset_index(drop=True).equals(cells[half:].reset_index(drop=True)):
        repeats.iloc[half:] = True
    return repeats


def _named_as_summary(given: pd.DataFrame) -> pd.Series:
    found = pd.Series(False, index=given.index)
    for name in given:
        if name in _NAMES or (name not in COLUMNS and "item" not in given):
            words = [text for text in given[name].dropna().unique() if _SUMMARY.fullmatch(text)]
            # A task that most rows are of may well be called "all".
            if (rows := given[name].isin(words)).mean() <= 0.5:
                found |= rows
    return found


def _is_mean_of_the_rest(given: pd.DataFrame, scores: pd.DataFrame) -> pd.Series:
    """The last row, whatever it is called, if it has a score that no other has."""
    found = pd.Series(False, index=given.index)
    rest, last = scores[:-1], scores.iloc[-1].dropna()
    is_alone = "item" not in given or (given["item"] == given["item"].iloc[-1]).sum() == 1
    if (
        len(rest) > 1
        and is_alone
        and any(0 < score < 1 and score not in rest[side].to_numpy() for side, score in last.items())
    ):
        found.iloc[-1] = bool(((rest.mean()[last.index] - last).abs() <= _ROUNDING).all())
    return found
