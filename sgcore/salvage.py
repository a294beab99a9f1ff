"""The names that release 0.1 gave to the readers of result files with cut lines."""

from functools import partial

from sgcore.io.csv_files import salvage_rows
from sgcore.io.json_files import MalformedEntry as Broken
from sgcore.io.json_files import read_entries, salvage_object

__all__ = ["Broken", "salvage_entries", "salvage_object", "salvage_rows"]

salvage_entries = partial(read_entries, on_error="keep")
