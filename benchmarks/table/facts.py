"""A table's cells, checked and made into facts."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgcore.errors import InputError
from sgcore.fact_table import COLUMNS, SIDES, from_columns, read_parquet
from sgcore.facts import PASS_SCORE, Pairing, Status
from sgcore.ids import WHOLE_NUMBER, fact_id
from sgcore.io.csv_files import ROUNDED_NUMBER, column_name, read_rows
from sgcore.lexicon import Lexicon
from sgcore.records import unless_nan
from sgcore.wording import some_of
from sgeval.benchmarks.table import BENCHMARK
from sgeval.benchmarks.xtc.results import FAILED_CALL, NO_ANSWER

# A CSV file, a Parquet file or a data frame, as columns of text.


@dataclass(frozen=True)
class Cells:
    """Every column as text, with null for an empty cell. `row` names a row by its position, as "line 7"."""

    name: str
    columns: pd.DataFrame
    row: Callable[[int], str]


def read_cells(source: Path | pd.DataFrame) -> Cells:
    if isinstance(source, pd.DataFrame):
        # A data frame has only NaN for an empty number, so a status column must say that it is meant.
        named = [name for name in source.index.names if name is not None and name not in source]
        frame = source.reset_index(named) if named else source
        return _typed_cells("the data frame", ((str(name), _from_frame(column)) for name, column in frame.items()))
    if source.is_file() and source.suffix.lower() in (".parquet", ".pq"):
        stored = read_parquet(source)
        return _typed_cells(str(source), zip(stored.column_names, stored.columns, strict=True))
    lines, columns = list[int](), dict[str, list[str | None]]()
    for place, row in read_rows(source, SIDES):
        for name in row.keys() - columns.keys():
            columns[name] = [None] * len(lines)
        lines.append(int(place.rpartition(" ")[2]))
        for name, cells in columns.items():
            cells.append(normalize("NFC", row.get(name, "")) or None)
    frame = pd.DataFrame({name: pd.array(columns.pop(name), dtype="string") for name in sorted(columns)})
    return Cells(str(source), frame, lambda row: f"line {lines[row]}")


def _from_frame(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f" and column_name(str(column.name)) in SIDES:
        return pa.array(column.to_numpy(), from_pandas=False)
    if column.dtype.kind == "f" and column_name(str(column.name)) == "model":
        return pa.array(column)  # the number 1.0 is "1", as in a Parquet file
    return pa.array(column.map(_as_text, na_action="ignore").astype("string"))


def _as_text(value: object) -> str | None:
    return None if unless_nan(value) is None else str(value)


def _typed_cells(name: str, columns: Iterable[tuple[str, pa.Array]]) -> Cells:
    texts = {}
    for title, values in columns:
        if column_name(title) in texts:
            raise InputError(f"{name}: two columns are named {column_name(title)}. Rename one.")
        with suppress(pa.ArrowException):  # images and lists are no part of a fact
            if pa.types.is_floating(values.type) and column_name(title) not in SIDES:
                values = pc.if_else(pc.is_finite(values), values, None)
            text = values.cast(pa.string()).to_pandas().astype("string").str.strip()
            texts[column_name(title)] = text.where(text != "")
    if absent := [side for side in SIDES if side not in texts]:
        raise InputError(f"{name}: has no {' and '.join(absent)} column (it has {some_of(list(texts))}). Rename them.")
    return Cells(name, pd.DataFrame(texts), lambda row: f"row {row + 1}")


_OTHER_NAMES = {"item": ("image_id", "image", "item_id", "scene", "scene_id"), "fact": ("fact_id",)}
IDENTITY = ["task", "item", "kind", "statement", "question", "gold", "label", "key", "predicate"]
_TRUTHS = {"true": 1, "false": 0}
_FAULTS = {"g": "wrong_drawing", "u": "wrong_answer"}


@dataclass(frozen=True)
class TableFacts:
    """`given` has the user's columns under our names, and `table` is the fact table of all the models."""

    cells: Cells
    default_model: str
    lexicon: Lexicon
    benchmark: str = BENCHMARK

    @cached_property
    def given(self) -> pd.DataFrame:
        given = self.cells.columns
        if given.empty:
            raise InputError(f"{self.cells.name}: has no rows. Add a row for each fact.")
        for ours, others in _OTHER_NAMES.items():
            if ours not in given and (other := next((name for name in others if name in given), None)):
                given = given.rename(columns={other: ours})
        for name in given.columns.intersection(["model", "item", "scene", "fact"]):
            self._refuse(given[name].isna(), name, "Fill the column in every row, or remove it.")
            is_rounded = given[name].str.fullmatch(ROUNDED_NUMBER)
            self._refuse(is_rounded, name, "A spreadsheet has rounded the id. Save the column as text.")
            if name != "model":  # a version, 1.0, is another model than 1
                given = given.assign(**{name: given[name].str.replace(WHOLE_NUMBER, r"\1", regex=True)})
        return given

    @cached_property
    def table(self) -> pd.DataFrame:
        given = self.given.reindex(columns=COLUMNS).astype("string")
        defaults = {"model": self.default_model, "task": self.benchmark, "kind": "fact", "statement": "", "gold": ""}
        given = given.fillna(defaults | {"pairing": "native"}).assign(benchmark=self.benchmark)
        for name in ("kind", "pairing", "g_status", "u_status"):
            given[name] = given[name].str.lower()
        self._refuse_unknown(given["pairing"], "pairing", get_args(Pairing))
        given["item"] = given["item"].fillna((given.groupby("model").cumcount() + 1).astype("string"))
        given["fact"] = self._fact_ids(given)
        for side in SIDES:
            given = given.assign(**self._side(side, given))
        same = self._numbers(given["same_answer"])
        self._refuse(given["same_answer"].notna() & ~same.isin((0, 1)), "same_answer", "Write true or false.")
        confidence = self._numbers(given["g_confidence"])
        given = given.assign(
            same_answer=same.astype("boolean"), g_confidence=confidence.where(confidence.between(0, 1))
        )
        return from_columns(dict(given.items()))

    def _fact_ids(self, given: pd.DataFrame) -> pd.Series:
        """Ids that restart in each item are made whole. Rows that nothing else tells apart go by their order."""
        if "fact" in self.given and not given.duplicated(["model", "fact"]).any():
            return given["fact"]
        content = given[[*IDENTITY, "fact"]].fillna("")
        ids = pd.Series([fact_id(*row) for row in content.itertuples(index=False)], dtype="string")
        repeats = ids.groupby([given["model"], ids]).cumcount()
        if "fact" in self.given:
            self._refuse(repeats > 0, "fact", "An earlier row of the same item has that id. Keep one of them.")
        return ids.where(repeats == 0, ids + "-" + (repeats + 1).astype("string"))

    def _side(self, side: str, given: pd.DataFrame) -> dict[str, pd.Series]:
        score, status = self._numbers(given[side]), given[f"{side}_status"]
        self._refuse_unknown(status, f"{side}_status", get_args(Status))
        has_none = status.isin(("unscored", "not_measured"))
        is_null = given[side].isna() | (has_none & score.isna())
        remedy = f"Scores run from 0 to 1. Where there is none, leave the cell empty or make {side}_status unscored."
        self._refuse(~is_null & ~score.between(0, 1), side, remedy)
        misfits = (
            (has_none & ~is_null) | (status.isin(["scored"]) & is_null) | (status.isin(["no_output"]) & (score != 0))
        )
        remedy = "That does not fit its status: scored takes a score, no_output 0, and the others none."
        self._refuse(misfits, side, remedy)
        # A cut inside a row's last cell leaves the number of cells as it was.
        is_open = given[side].str.fullmatch(r"\d[.,]", na=False)
        if is_open.sum() == 1 and is_open.iloc[-1] and score.iloc[-1] == 0:
            self._refuse(is_open, side, "The file seems to end in the middle of that number. Complete the row.")
        status = status.fillna(is_null.map({True: "not_measured" if is_null.all() else "unscored", False: "scored"}))
        cause, reason = given[f"{side}_cause"], given[f"{side}_reason"]
        if f"{side}_answer" in self.given:
            answers = given[f"{side}_answer"].fillna("")
            silent = answers.isin([text for text in answers.unique() if self._is_no_response(text)])
            cause = cause.mask(cause.isna() & (status == "scored") & (score < PASS_SCORE) & silent, "no_response")
        return {
            side: score,
            f"{side}_status": status,
            f"{side}_cause": cause.mask(cause.isna() & (status == "no_output"), "no_output").mask(
                cause.isna() & (status == "scored") & (score < PASS_SCORE), _FAULTS[side]
            ),
            f"{side}_reason": reason.mask(reason.isna() & (status == "unscored"), "the table has no score"),
        }

    def _is_no_response(self, answer: str) -> bool:
        return (
            answer in ("", NO_ANSWER) or answer.startswith(FAILED_CALL) or not self.lexicon.values.is_evidence(answer)
        )

    def _numbers(self, cells: pd.Series) -> pd.Series:
        """NaN where a cell is empty or no number."""
        plain = cells.str.lower().str.replace(",", ".").replace({name: str(value) for name, value in _TRUTHS.items()})
        return pd.to_numeric(plain, errors="coerce").astype(float)

    def _refuse_unknown(self, cells: pd.Series, column: str, known: Sequence[str]) -> None:
        self._refuse(cells.notna() & ~cells.isin(known), column, f"Write one of {', '.join(known)}.")

    def _refuse(self, rows: pd.Series, column: str, remedy: str) -> None:
        if rows.any():
            row = int(np.argmax(rows))
            names = self.cells.columns.columns
            column = next((name for name in (column, *_OTHER_NAMES.get(column, ())) if name in names), column)
            cell = self.cells.columns[column].iloc[row] if column in names else None
            found = "empty" if pd.isna(cell) else repr(cell)
            raise InputError(f"{self.cells.name}, {self.cells.row(row)}: {column} is {found}. {remedy}")


# Rows of a table that may be no facts of their own: repeats, and a spreadsheet's summaries.

_DESCRIPTIONS = ["statement", "question", "gold", "label", "predicate"]
_NAMES = ["model", "task", "item", "scene", "fact", "kind"]
_SUMMARY = re.compile(
    r"(?:(?:grand|sub|overall|macro|micro|weighted)[ _-]?)?"
    r"(?:mean|average|avg|median|total|sum|summary|overall|all|std(?:[ ._]?dev)?|stdev)\.?:?"
    r"(?: ?\(.*\)| (?:models|items|tasks|scores?))?",
    re.IGNORECASE,
)
# Half of the last digit of a mean that is shown to two decimals.
_ROUNDING = 0.00501
_MOST_COPIES = 10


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
    # A table that was pasted several times.
    for size in (len(cells) // copies for copies in range(_MOST_COPIES, 1, -1) if len(cells) % copies == 0):
        if size > 1 and cells[size:].reset_index(drop=True).equals(cells[:-size].reset_index(drop=True)):
            repeats.iloc[size:] = True
            break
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
