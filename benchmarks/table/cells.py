"""A CSV file, a Parquet file or a data frame, as columns of text."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgcore.csv_files import column_name, read_rows
from sgcore.errors import InputError
from sgcore.fact_table import SIDES, read_parquet
from sgcore.records import unless_nan
from sgcore.wording import some_of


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
