"""Facts as text for other programs."""

import csv
import io
import json

import pandas as pd

from sgcore.fact_table import as_rows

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
