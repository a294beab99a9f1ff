"""A table's cells, checked and made into facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from sgcore.csv_files import ROUNDED_NUMBER
from sgcore.errors import InputError
from sgcore.fact_table import COLUMNS, SIDES, from_columns
from sgcore.facts import PASS_MARK, Pairing, Status
from sgcore.hashing import fact_id
from sgcore.ids import WHOLE_NUMBER
from sgcore.lexicon import Lexicon
from sgeval.benchmarks.table import BENCHMARK
from sgeval.benchmarks.table.cells import Cells
from sgeval.benchmarks.xtc.marks import NO_ANSWER
from sgeval.benchmarks.xtc.rows import FAILED_CALL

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
        defaults = {"model": self.default_model, "task": BENCHMARK, "kind": "fact", "statement": "", "gold": ""}
        given = given.fillna(defaults | {"pairing": "native"}).assign(benchmark=BENCHMARK)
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
            cause = cause.mask(cause.isna() & (status == "scored") & (score < PASS_MARK) & silent, "no_response")
        return {
            side: score,
            f"{side}_status": status,
            f"{side}_cause": cause.mask(cause.isna() & (status == "no_output"), "no_output").mask(
                cause.isna() & (status == "scored") & (score < PASS_MARK), _FAULTS[side]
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
