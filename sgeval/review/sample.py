"""Which facts of a run a person can mark, and which of them are on a sheet."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import SIDES, digest_table
from sgcore.hashing import digest_json
from sgcore.json_files import read_record
from sgcore.protocols import Mask
from sgcore.records import check_format
from sgcore.run import RunFolder, RunRecord
from sgeval.metrics.scores import is_proxy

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
