"""Which facts are asked for. A fact must pass every filter, by any one of that filter's values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import SIDES
from sgcore.facts import Status
from sgcore.protocols import Mask
from sgcore.wording import some_of
from sgeval.metrics.bootstrap import Codes
from sgeval.metrics.registry import PAIR_MEANS
from sgeval.metrics.scores import (
    OUTCOMES,
    QUADRANTS,
    UNCOMPARED,
    has_failed,
    is_matched,
    is_paired,
    outcomes,
    pair_scores,
    quadrants,
)
from sgeval.metrics.summary import causes_of

BY_VERDICT = ("quadrant", "outcome", "cause", "status")
FILTERS = (*BY_VERDICT, "kind", "task", "label", "key", "predicate", "item", "flag", "pairing", "text")

_SEARCHED = ("statement", "question", "gold", "g_answer", "u_answer")
_SIDED = ("cause", "status")
# To ask for one of these is no mistake, even where no fact has it.
_KNOWN = {"quadrant": QUADRANTS, "outcome": (*OUTCOMES, UNCOMPARED), "status": get_args(Status)}
_MOST_NAMED = 20


def values_of(table: pd.DataFrame, name: str, sides: Iterable[str] = SIDES) -> list[pd.Series]:
    """A fact has a cause and a status on each side, and one value of anything else."""
    if name in _SIDED:
        return [causes_of(table, side) if name == "cause" else table[f"{side}_status"] for side in sides]
    if name in ("quadrant", "outcome"):
        return [pd.Series((quadrants if name == "quadrant" else outcomes)(table), table.index)]
    return [table[name]]


@dataclass(frozen=True)
class Selection:
    """`failed` lists the sides of which one must have failed."""

    wanted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    failed: tuple[str, ...] = ()
    matched: bool = False

    @classmethod
    def of(cls, *, failed: bool = False, side: str | None = None, matched: bool = False, **given: Any) -> "Selection":
        if unknown := [name for name in given if name not in FILTERS]:
            raise InputError(f"facts have no filter {unknown[0]!r}. Choose from {', '.join(FILTERS)}.")
        if side not in (None, *SIDES):
            raise InputError(f"there is no side {side!r}. Choose g or u.")
        wanted = {name: _as_texts(given[name]) for name in FILTERS if given.get(name) is not None}
        return cls(
            {name: texts for name, texts in wanted.items() if texts}, (side,) if side else SIDES * failed, matched
        )

    @property
    def is_everything(self) -> bool:
        return not (self.wanted or self.failed or self.matched)

    @property
    def signature(self) -> str:
        """What the filters add to a signature; `matched` is a view, and has its own part."""
        failed = {"failed": ("either",) if self.failed == SIDES else self.failed}
        return "".join(f"|{name}:{','.join(values)}" for name, values in (dict(self.wanted) | failed).items() if values)

    def passing_filters(self, table: pd.DataFrame) -> Mask:
        """Whether they failed or not."""
        passing = np.array(is_matched(table)) if self.matched else np.ones(len(table), bool)
        for name, values in self.wanted.items():
            if name != "text":
                passing &= np.logical_or.reduce([_having(table, name, value) for value in values])
        if texts := self.wanted.get("text"):
            # Last, and on what is left, as it is by far the slowest.
            searched = table.loc[passing, list(_SEARCHED)]
            found = [searched[c].str.contains(t, case=False, regex=False, na=False) for c in _SEARCHED for t in texts]
            passing[passing.copy()] = np.logical_or.reduce(found)
        return passing

    def failing(self, table: pd.DataFrame) -> Mask:
        return np.array(has_failed(table, self.failed)) if self.failed else np.ones(len(table), bool)

    def apply(self, table: pd.DataFrame, columns: list[str] | None = None) -> pd.DataFrame:
        kept = table if columns is None else table[columns]
        return kept if self.is_everything else kept[self.passing_filters(table) & self.failing(table)]


def _as_texts(given: object) -> tuple[str, ...]:
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)


def _having(table: pd.DataFrame, name: str, value: str) -> Mask:
    side, colon, rest = value.partition(":")
    one_sided = name in _SIDED and colon and side in SIDES
    value = rest if one_sided else value
    columns = values_of(table, name)
    # Groups of items are named by scene where tasks share ids, and that name must lead back to the facts.
    columns += [table["scene"]] if name == "item" and not (table["item"] == value).any() else []
    hits = [np.array(column == value, bool) for column in columns]
    if not np.any(hits):
        meant = _spelled_as_stored(name, value, columns)
        hits = [np.array(column == meant, bool) for column in columns]
    return hits[SIDES.index(side)] if one_sided else np.logical_or.reduce(hits)


def _spelled_as_stored(name: str, value: str, columns: list[pd.Series]) -> str:
    """Tables print `wrong_attribute` as "wrong attribute", and `same_wrong` as "same-wrong"."""
    present = _KNOWN.get(name) or sorted({text for column in columns for text in column.dropna().unique()})
    fitting = [text for text in present if _plain(text) == _plain(value)]
    if len(fitting) == 1:
        return str(fitting[0])
    choices = f"Choose from {some_of(present, _MOST_NAMED)}." if present else f"No fact here has a {name}."
    raise InputError(f"no fact has the {name} {value!r}. {choices}")


def _plain(text: str) -> str:
    return text.casefold().replace("-", " ").replace("_", " ")


# Facts in an order, and the ids and words by which they are shown.

Sort = str | Sequence[str] | None

_OF_PAIRS = ("gap", *PAIR_MEANS)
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
