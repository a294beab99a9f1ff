"""Facts as a data frame, and as `facts.parquet`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sgcore.atomic import atomic_write
from sgcore.errors import InputError
from sgcore.facts import Fact, Pairing, Side, Status
from sgcore.records import check_format

FORMAT = "sgeval-facts/1"
SIDES = ("g", "u")

_SIDE_COLUMNS = {
    side if field == "score" else f"{side}_{field}": (side, field) for side in SIDES for field in Side.model_fields
}
_SHARED_COLUMNS = [name for name in Fact.model_fields if name not in SIDES]
_SCHEMA = pa.schema(
    [(name, pa.float64() if name in SIDES else pa.string()) for name in (*_SHARED_COLUMNS, *_SIDE_COLUMNS, "cause")],
    metadata={"format": FORMAT},
)


def as_table(facts: Iterable[Fact]) -> pd.DataFrame:
    rows = [
        {name: getattr(fact, name) for name in _SHARED_COLUMNS}
        | {name: getattr(getattr(fact, side), field) for name, (side, field) in _SIDE_COLUMNS.items()}
        | {"cause": fact.g.cause or fact.u.cause}
        for fact in facts
    ]
    return pa.Table.from_pylist(rows, schema=_SCHEMA).to_pandas()


def write_table(path: Path, table: pd.DataFrame) -> None:
    stored = pa.Table.from_pandas(table, schema=_SCHEMA, preserve_index=False)
    with atomic_write(path) as file:
        pq.write_table(stored.replace_schema_metadata(_SCHEMA.metadata), file)


def read_table(path: Path) -> pd.DataFrame:
    try:
        stored = pq.read_table(path)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({error}). Run sgeval eval again.") from error
    try:
        check_format((stored.schema.metadata or {}).get(b"format", b"").decode(), FORMAT)
        table = stored.to_pandas()
        _check_table(table)
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from None
    return table


def _check_table(table: pd.DataFrame) -> None:
    if absent := [name for name in _SCHEMA.names if name not in table]:
        raise ValueError(f"the column {absent[0]!r} is missing. Run sgeval eval again")
    faults = {
        "an unknown pairing": ~table["pairing"].isin(get_args(Pairing)),
        "the id of an earlier row": table.duplicated(["benchmark", "model", "fact"]),
    }
    for side in SIDES:
        score, status = table[side], table[f"{side}_status"]
        fits = (
            ((status == "scored") & score.between(0, 1))
            | ((status == "no_output") & (score == 0))
            | (status.isin(("unscored", "not_measured")) & score.isna())
        )
        faults[f"an unknown {side}_status"] = ~status.isin(get_args(Status))
        faults[f"a {side} that is outside [0, 1] or does not fit its status"] = ~fits
    for fault, rows in faults.items():
        if rows.any():
            raise ValueError(f"fact {table['fact'][rows].iloc[0]} has {fault}. Run sgeval eval again")


def as_rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain values, with None where the table has NaN."""
    return list(pa.Table.from_pandas(table, preserve_index=False).to_pylist())
