"""Which facts of a run a person can label, and the labels that they gave."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import SIDES, digest_table
from sgcore.facts import PASS_SCORE
from sgcore.ids import digest_json
from sgcore.io.csv_files import read_rows
from sgcore.io.json_files import read_record
from sgcore.protocols import Floats, Mask
from sgcore.records import check_format
from sgcore.run import RunFolder, RunRecord
from sgeval.metrics.scores import is_proxy

# Which facts of a run a person can label, and which of them are on a sheet.

_NAME = re.compile(r"sgeval-marks/1:([0-9a-f]{12}):(\d{1,18}):(\d{1,18})")


class SheetName(NamedTuple):
    """Every saved row carries it, so that its sample can be drawn again, whatever became of the other rows."""

    run: str
    seed: int
    size: int

    def __str__(self) -> str:
        return f"sgeval-marks/1:{self.run}:{self.seed}:{self.size}"

    @classmethod
    def parse(cls, text: str, place: str) -> Self:
        if text.startswith("sgeval-marks/"):
            try:
                check_format(text.partition(":")[0], "sgeval-marks/1")
            except ValueError as error:
                raise InputError(f"{place}: {error}.") from None
        if not (found := _NAME.fullmatch(text)):
            raise InputError(f"{place}: {text!r:.60} names no sheet. Keep the sheet column as the sheet saved it.")
        return cls(found[1], int(found[2]), int(found[3]))


@dataclass(frozen=True)
class Reviewable:
    """`doubtful` says, for each side, where the score is our judgement. That a model gave nothing is not."""

    path: Path
    key: str
    signature: str
    table: pd.DataFrame
    doubtful: dict[str, Mask]

    @classmethod
    def of(cls, path: Path) -> Self:
        folder = RunFolder(path)
        table = folder.read_facts().sort_values("fact", ignore_index=True)
        record = read_record(folder.record, RunRecord)
        doubtful = {side: _is_doubtful(table, side) for side in SIDES}
        if not np.any(list(doubtful.values())):
            raise InputError(f"{path}: no fact here was judged, so there is nothing to review. Pass another run.")
        key = digest_json([digest_table(table), record.inputs])[:12]
        return cls(path, key, str(record.settings.get("signature")), table, doubtful)

    def draw(self, seed: int, size: int) -> list[int]:
        """Rows of the table, in a random order: any start of the list is a random sample too."""
        rows = np.flatnonzero(self.doubtful["g"] | self.doubtful["u"]).tolist()
        facts = self.table["fact"].tolist()
        return sorted(rows, key=lambda row: digest_json([seed, facts[row]]))[:size]


def _is_doubtful(table: pd.DataFrame, side: str) -> Mask:
    status = table[f"{side}_status"]
    overlooked = (status == "no_output") & (table[f"{side}_cause"] == "missing_object")
    return np.asarray(((status == "scored") | overlooked) & ~is_proxy(table), dtype=bool)


# The CSV files that a sheet saves, also after a spreadsheet has sorted, cut or rewritten them.

COLUMNS = {"g": "drawing", "u": "answer"}
# A spreadsheet would turn a bare id such as 12e45 into a number.
ID_PREFIX = "id:"

_SCORES = {
    **dict.fromkeys(("right", "yes", "true"), 1.0),
    "close": PASS_SCORE,
    **dict.fromkeys(("wrong", "no", "false"), 0.0),
    **dict.fromkeys(("unsure", "n/a", ""), np.nan),
}


@dataclass(frozen=True)
class ReviewLabels:
    """`scores` has, for each side, the person's score of every fact of the run, or NaN. `samples` lists table rows."""

    scores: dict[str, Floats]
    samples: dict[SheetName, list[int]]

    def passed_over(self, run: Reviewable) -> int:
        """Sides without a label that come before a sheet's last one. Stopping early passes over none."""
        gaps: set[tuple[int, str]] = set()
        for rows in self.samples.values():
            cells = [(row, side) for row in rows for side in SIDES if run.doubtful[side][row]]
            empty = [np.isnan(self.scores[side][row]) for row, side in cells]
            last = max((place for place, lacks in enumerate(empty) if not lacks), default=0)
            gaps.update(cell for cell, lacks in zip(cells[:last], empty, strict=False) if lacks)
        return len(gaps)


def read_review_labels(files: Sequence[Path], run: Reviewable) -> ReviewLabels:
    labels = ReviewLabels({side: np.full(len(run.table), np.nan) for side in SIDES}, {})
    rows_of: dict[SheetName, dict[str, int]] = {}
    for file in files:
        for place, cells in read_rows(file, ("sheet", "fact", *COLUMNS.values()), ragged=True):
            name = SheetName.parse(cells["sheet"], place)
            if name.run != run.key:
                raise InputError(
                    f"{place}: these labels are for another run than {run.path}, or it has been scored anew since. "
                    "Pass the run that the sheet was drawn from."
                )
            if name not in rows_of:
                rows = labels.samples[name] = run.draw(name.seed, name.size)
                rows_of[name] = dict(zip(ID_PREFIX + run.table["fact"].iloc[rows], rows, strict=True))
            if (row := rows_of[name].get(cells["fact"])) is None:
                raise InputError(
                    f"{place}: fact {cells['fact']!r:.60} is not on this sheet, and only a random sample can correct "
                    "a score. Restore the id or remove the row."
                )
            for side, column in COLUMNS.items():
                _enter(labels.scores[side], row, cells[column], run.doubtful[side][row], f"{place}, column {column}")
    if all(np.isnan(scores).all() for scores in labels.scores.values()):
        raise InputError(
            f"{', '.join(map(str, files))}: nothing is labelled. Label some facts, and save the sheet again."
        )
    return labels


def _enter(scores: Floats, row: int, text: str, is_asked: bool, place: str) -> None:
    if (score := _SCORES.get(text.lower())) is None:
        raise InputError(f"{place}: {text!r:.40} is no label. Write right, close, wrong or unsure, or leave it empty.")
    if np.isnan(score):
        return
    if not is_asked:
        raise InputError(
            f"{place}: the sheet did not ask for this label. Write n/a, and check that no cells have moved."
        )
    if not np.isnan(scores[row]) and scores[row] != score:
        raise InputError(f"{place}: an earlier row labels this fact otherwise. Keep one of the two labels.")
    scores[row] = score
