"""Facts in an order, and the ids and words by which they are shown."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgeval.drill.filters import values_of
from sgeval.metrics.means import Codes
from sgeval.metrics.scores import is_paired, pair_scores

Sort = str | Sequence[str] | None

_OF_PAIRS = ("gap", "ccta", "aw_ccta")
_SHORT_ID = 8


def in_order(keys: Sequence[str], values: Callable[[str], pd.Series], size: int, limit: int | None) -> Codes:
    """Positions. A key that starts with a minus descends. Nulls come last, and ties keep their order."""
    if limit is not None and limit < 0:
        raise InputError(f"the limit cannot be {limit}. Give a count, or 0 for no limit.")
    if not keys:
        return np.arange(size)[: limit or None]
    frame = pd.DataFrame({n: _sortable(values(key.removeprefix("-"))).array for n, key in enumerate(keys)})
    ordered = frame.sort_values(list(frame), ascending=[not key.startswith("-") for key in keys], kind="stable")
    return np.asarray(ordered.index[: limit or None])


def _sortable(values: pd.Series) -> pd.Series:
    """Item 2 comes before item 10, and rounding noise breaks no tie."""
    if pd.api.types.is_float_dtype(values):
        return values.round(12)
    is_numbered = pd.api.types.is_string_dtype(values.dtype) and values.dropna().str.fullmatch("[0-9]{1,15}").all()
    return values.astype(float) if is_numbered else values


def sort_keys(sort: Sort, allowed: Sequence[str], what: str) -> list[str]:
    keys = [key.strip() for text in ([sort] if isinstance(sort, str) else sort or ()) for key in text.split(",")]
    if unknown := [key for key in keys if key.removeprefix("-") not in allowed]:
        raise InputError(f"{what} cannot be sorted by {unknown[0]!r}. Choose from {', '.join(allowed)}.")
    return keys


def first_facts(table: pd.DataFrame, rows: Codes, sort: Sort, limit: int | None) -> pd.DataFrame:
    """Only the rows that are kept get copied, which is what keeps a large run quick."""
    keys = sort_keys(sort, [*_OF_PAIRS, "quadrant", "outcome", *table.columns], "facts")
    kept = rows[in_order(keys, lambda key: _fact_values(table, key).iloc[rows], len(rows), limit)]
    wanted = np.zeros(len(table), bool)
    wanted[kept] = True
    # Taking by position would first join each column's chunks; a mask does not.
    return table[wanted].iloc[np.searchsorted(np.flatnonzero(wanted), kept)]


def _fact_values(table: pd.DataFrame, key: str) -> pd.Series:
    if key not in _OF_PAIRS:
        return table[key] if key in table else values_of(table, key)[0]
    g, u = (table[side].where(is_paired(table)).to_numpy(dtype=float) for side in "gu")
    return pd.Series(g - u if key == "gap" else pair_scores(g, u)[key])


def item_name(row: Mapping[str, Any]) -> str:
    """With its task, as in IC/3, where a benchmark numbers each task's items anew."""
    return str(row["scene"] if row["scene"].endswith(f"/{row['item']}") else row["item"])


def subject_matter(row: Mapping[str, Any]) -> str:
    return str(row["statement"] or row["question"] or row["gold"])


def why_of(row: Mapping[str, Any], side: str) -> str:
    """Why a side has no score, or else why it failed."""
    return str(row[f"{side}_reason"] or (row[f"{side}_cause"] or "").replace("_", " "))


def short_ids(shown: pd.Series, every: pd.Series) -> list[str]:
    """The start of each hashed id, where no other fact's id starts so. Any other id stays whole."""
    starts, ours = every.str.slice(0, _SHORT_ID), shown.str.slice(0, _SHORT_ID)
    uses = starts[starts.isin(ours)].value_counts()
    return list(ours.where((ours.map(uses) == 1) & shown.str.fullmatch("[0-9a-f]{16,}"), shown))
