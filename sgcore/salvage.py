"""Result files that a killed job left behind: a broken entry costs that entry only."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.io.csv_files import find_header, repeats_header
from sgcore.io.json_files import parse_entries
from sgcore.io.text_files import BoundedDecoder, cut_line, open_text, read_text

_GAP = re.compile(r"[\s,\ufeff]*")
_NEXT_ENTRY = re.compile(r"\n([ \t]*)\{")
_DECODE = BoundedDecoder(strict=False).raw_decode


@dataclass(frozen=True)
class MalformedEntry:
    """Stands for an entry that cannot be read. `text` is what is left of it, and may still name its item."""

    text: str


def salvage_entries(path: Path) -> Iterator[tuple[str, Any]]:
    """Each entry of a JSON list or of JSON Lines with its place, or `MalformedEntry`."""
    with open_text(path, errors="replace", on_long_line=cut_line) as file:
        name, first = str(path), next(((n, line) for n, line in enumerate(file, 1) if line.strip()), None)
        if first is None:
            return
        number, line = first
        if line.lstrip().startswith("[") or line.strip() == "{":
            yield from _salvage_document(line + file.read(), path, number)
            return
        while line:
            if line.strip("\ufeff \t\r\n"):
                yield from ((f"{name}, line {number}", entry) for entry in _line_entries(line))
            number, line = number + 1, file.readline()


def _line_entries(line: str) -> Iterator[Any]:
    position = 0
    while (start := _GAP.match(line, position).end()) < len(line):  # type: ignore[union-attr]
        try:
            entry, position = _DECODE(line, start)
        except (ValueError, RecursionError):
            yield MalformedEntry(line[start:].strip())
            return
        yield entry


def _salvage_document(text: str, path: Path, first_line: int) -> Iterator[tuple[str, Any]]:
    try:
        yield from list(parse_entries(text, path, first_line))
        return
    except InputError:
        if not text.lstrip().startswith("["):
            raise
    position, number = text.index("[") + 1, 0
    indent = opening[1] if (opening := _NEXT_ENTRY.search(text, position, position + 80)) else None
    while (start := _GAP.match(text, position).end()) < len(text) and text[start] != "]":  # type: ignore[union-attr]
        number += 1
        try:
            entry, position = _DECODE(text, start)
        except (ValueError, RecursionError):
            # In an indented list, the next entry starts a line at the depth of the first.
            following = -1 if indent is None else text.find(f"\n{indent}{{", start)
            position = len(text) if following < 0 else following
            entry = MalformedEntry(text[start:position].strip())
        yield f"{path}, entry {number}", entry


def salvage_rows(path: Path, needed: Sequence[str]) -> Iterator[tuple[str, dict[str, str] | MalformedEntry]]:
    """Each row of a CSV file by its lower-cased column names, or `MalformedEntry`. Cells are not trimmed."""
    with open_text(path, newline="", errors="replace", on_long_line=cut_line) as file:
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


def salvage_object(path: Path) -> dict[str, Any]:
    """The JSON object that is the whole file, or an empty one if it is broken."""
    try:
        record = json.loads(read_text(path, errors="replace"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
