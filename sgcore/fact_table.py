"""Facts as a data frame, and as `facts.parquet`."""

import csv
import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import attrgetter
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sgcore.errors import InputError
from sgcore.facts import Fact, Pairing, Side, Status
from sgcore.io.atomic import atomic_write
from sgcore.records import check_format

FORMAT = "sgeval-facts/1"
SIDES = ("g", "u")

_SIDE_COLUMNS = {
    side if field == "score" else f"{side}_{field}": (side, field) for side in SIDES for field in Side.model_fields
}
# A stored table may lack these columns, which then read as null.
_OPTIONAL = ("g_confidence", "u_reply", "u_chance", "u_no_image")
_SHARED_COLUMNS = [name for name in Fact.model_fields if name not in (*SIDES, *_OPTIONAL)]
_TYPES = dict.fromkeys(("g", "u", "g_confidence", "u_chance", "u_no_image"), pa.float64()) | {"same_answer": pa.bool_()}
_SCHEMA = pa.schema(
    [(name, _TYPES.get(name, pa.string())) for name in (*_SHARED_COLUMNS, *_SIDE_COLUMNS, "cause", *_OPTIONAL)],
    metadata={"format": FORMAT},
)
COLUMNS: list[str] = _SCHEMA.names


def as_table(facts: Iterable[Fact]) -> pd.DataFrame:
    listed = list(facts)
    return from_columns(
        {name: [getattr(fact, name) for fact in listed] for name in (*_SHARED_COLUMNS, "g_confidence", "u_chance")}
        | side_columns("g", [fact.g for fact in listed])
        | side_columns("u", [fact.u for fact in listed])
    )


def side_columns(side: str, values: Sequence[object]) -> dict[str, list[Any]]:
    """Of anything that has a `Side`'s fields."""
    return {name: list(map(attrgetter(field), values)) for name, (of, field) in _SIDE_COLUMNS.items() if of == side}


def from_columns(columns: Mapping[str, Any]) -> pd.DataFrame:
    """For sources too large to make a `Fact` of each row. A text stands for a whole column of it."""
    size = len(columns["fact"])
    arrays = [
        pa.repeat(pa.scalar(values, field.type), size)
        if (values := columns.get(field.name)) is None or isinstance(values, str)
        else pa.array(values, field.type, from_pandas=True)
        for field in _SCHEMA
    ]
    table = _as_frame(pa.Table.from_arrays(arrays, schema=_SCHEMA))
    return table.assign(scene=table["scene"].fillna(table["item"]), cause=table["g_cause"].fillna(table["u_cause"]))


def _as_frame(stored: pa.Table) -> pd.DataFrame:
    return stored.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get, ignore_metadata=True)


def write_table(path: Path, table: pd.DataFrame) -> None:
    stored = pa.Table.from_pandas(table, schema=_SCHEMA, preserve_index=False)
    with atomic_write(path) as file:
        pq.write_table(stored.replace_schema_metadata(_SCHEMA.metadata), file)


def read_parquet(path: Path) -> pa.Table:
    try:
        return pq.ParquetFile(path).read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({error}). Write the file again.") from error


def read_versioned(path: Path, expected: str) -> pa.Table:
    stored = read_parquet(path)
    try:
        check_format((stored.schema.metadata or {}).get(b"format", b"").decode(), expected)
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from None
    return stored


def with_optional(stored: pa.Table, field: pa.Field) -> pa.Table:
    is_there = field.name in stored.column_names
    return stored if is_there else stored.append_column(field, pa.nulls(len(stored), field.type))


def read_table(path: Path) -> pd.DataFrame:
    stored = reduce(with_optional, map(_SCHEMA.field, _OPTIONAL), read_versioned(path, FORMAT))
    try:
        if absent := [name for name in COLUMNS if name not in stored.column_names]:
            raise InputError(f"the column {absent[0]!r} is missing.")
        table = _as_frame(stored)
        check_table(table)
    except InputError as error:
        raise InputError(f"{path}: {error} Score the run again.") from None
    return table


def check_table(table: pd.DataFrame) -> None:
    _refuse(table, ~table["pairing"].isin(get_args(Pairing)), "an unknown pairing")
    if len(pa.array(table["fact"]).unique()) < len(table):
        _refuse(table, table.duplicated(["benchmark", "model", "fact"]), "the id of an earlier row")
    check_scores(table)


def check_scores(table: pd.DataFrame) -> None:
    """NaN stands for null in a data frame, so only the status tells a lost score from one that was never due."""
    for side in SIDES:
        score, status = table[side], table[f"{side}_status"]
        fits = (
            ((status == "scored") & score.between(0, 1))
            | ((status == "no_output") & (score == 0))
            | (status.isin(("unscored", "not_measured")) & score.isna())
        )
        if not fits.all():
            _refuse(table, ~status.isin(get_args(Status)), f"an unknown {side}_status")
            _refuse(table, ~fits, f"a {side} that is outside [0, 1] or does not fit its status")


def _refuse(table: pd.DataFrame, rows: pd.Series, fault: str) -> None:
    if rows.any():
        raise InputError(f"fact {table['fact'][rows].iloc[0]} has {fault}.")


def digest_table(table: pd.DataFrame) -> str:
    """Review sheets and stored runs name a table by this, so an empty optional column does not count."""
    table = table.drop(columns=[name for name in _OPTIONAL if name in table and table[name].isna().all()])
    return hashlib.sha256(pd.util.hash_pandas_object(table, index=False).to_numpy().astype("<u8")).hexdigest()


def as_rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain values, with None where the table has NaN."""
    return list(pa.Table.from_pandas(table, preserve_index=False).to_pylist())


# Facts as text for other programs.

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_jsonl(table: pd.DataFrame) -> str:
    return "".join(json.dumps(row) + "\n" for row in as_rows(table))


def as_csv(table: pd.DataFrame) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(table.columns)
    writer.writerows(map(_inert, row.values()) for row in as_rows(table))
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run a model's answer such as "=1+1" as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
