"""Tables of text, also as spreadsheets save them: with a title, other delimiters and decimal commas."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sgcore.errors import InputError
from sgcore.ids import without_decimals
from sgcore.io.json_files import MalformedEntry
from sgcore.io.text_files import cut_line, open_text

DELIMITERS = ",;\t|"
_LONGEST_CELL = 1 << 30
# A spreadsheet shows a long number so, and saves what it shows.
ROUNDED_NUMBER = r"\d[.,]\d+[eE]\+\d+"
_REFORMATTED = re.compile(ROUNDED_NUMBER + r"|\d{1,3}([,.\s'\u2019]\d{3})+([.,]\d+)?")


def read_rows(path: Path, needed: Sequence[str], ragged: bool = False) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row by its lower-cased column names, with its place. The header is the first line that has `needed`.

    A short row may have been cut, and is refused. With `ragged` it may end after the needed columns.
    """
    with open_text(path, newline="") as lines:
        start, delimiter, header = find_header(lines, path, needed)
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        least, name = 1 + max(map(header.index, needed if ragged else filter(None, header))), str(path)
        try:
            for cells in rows:
                place = f"{name}, line {start + rows.line_num}"
                if not "".join(cells).strip() or repeats_header(cells, header):
                    continue
                if len(cells) < least or "".join(cells[len(header) :]).strip():
                    raise InputError(
                        f"{place}: has {len(cells)} cells where the header has {len(header)}. "
                        "Complete the row, and put quotes around cells that hold commas."
                    )
                yield place, dict(zip(header, map(str.strip, cells), strict=False))
        except csv.Error as error:
            raise InputError(f"{path}, line {start + rows.line_num}: not valid CSV ({error}). Mend that row.") from None


def find_header(lines: Iterator[str], path: Path, needed: Sequence[str]) -> tuple[int, str, list[str]]:
    """Its line, the delimiter and the column names."""
    csv.field_size_limit(_LONGEST_CELL)
    absent = list(needed)
    for number, line in enumerate(lines, 1):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            names = _names(next(csv.reader([line.lstrip("\ufeff")], delimiter=delimiter, skipinitialspace=True)))
            absent = min(absent, [name for name in needed if name not in names], key=len)
            if not absent:
                if twice := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(f"{path}, line {number}: two columns are named {twice[0]}. Rename one.")
                return number, delimiter, names
    raise InputError(f"{path}: has no {' and '.join(absent)} column. Name the columns so in a header row.")


def repeats_header(cells: list[str], header: list[str]) -> bool:
    """As in files that were joined."""
    return column_name(cells[0]) == header[0] and _names(cells) == header


def column_name(cell: str) -> str:
    return "_".join(cell.strip().strip('"\ufeff').lower().replace("-", " ").split())


def _names(cells: list[str]) -> list[str]:
    return list(map(column_name, cells))


def read_id(row: dict[str, str], column: str, place: str) -> str:
    text = without_decimals(row.get(column, ""))
    if _REFORMATTED.fullmatch(text):
        raise InputError(f"{place}: {column} {text!r} was reformatted as a number. Save the column as plain digits.")
    return text


def salvage_rows(path: Path, needed: Sequence[str]) -> Iterator[tuple[str, dict[str, str] | MalformedEntry]]:
    """Each row of a CSV file by its lower-cased column names, or `MalformedEntry`. Cells are not trimmed."""
    with open_text(path, newline="", may_be_cut=True, on_long_line=cut_line) as file:
        lines = list(file)
    start, delimiter, header = find_header(iter(lines), path, needed)
    # A reply may start with a space, so spaces after delimiters go only if the header has them too.
    is_spaced, lines = f"{delimiter} " in lines[start - 1], lines[start:]
    name, at, in_wreckage = str(path), 0, False
    while at < len(lines):
        reader = csv.reader(
            (lines[n] for n in range(at, len(lines))), delimiter=delimiter, skipinitialspace=is_spaced, strict=True
        )
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        place = f"{name}, line {start + at + 1}"
        if cells is not None and not "".join(cells).strip():
            at += reader.line_num
        elif cells is not None and len(cells) >= len(header) and not "".join(cells[len(header) :]).strip():
            if not repeats_header(cells, header):
                yield place, dict(zip(header, cells, strict=False))
            at, in_wreckage = at + reader.line_num, False
        else:
            # An open quote swallows the rows after it, so reading starts again on the next line.
            if not in_wreckage:
                yield place, MalformedEntry(lines[at].strip())
            at, in_wreckage = at + 1, True
