"""FACTUAL's tables, with a graph a row as tuples: `( shirt , is , pink ) , ( woman , wear , shirt )`."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sgcore.errors import InputError
from sgcore.formats.reading import Drafts, Fields, Source
from sgcore.json_files import decode_text, read_bytes

SUFFIXES = (".csv", ".tsv")

_COLUMN = "scene_graph"
_TUPLE = re.compile(r"\(([^()]*)\)")
_INSTANCE = re.compile(r"(?<=\D):\d+$")  # man:1 is a second man, and 10:30 is a time
_WHOLE_NUMBER = re.compile(r"^(\d+)[.,]0+$")


def read(source: Source) -> Drafts:
    uses: Counter[str] = Counter()
    for number, (place, row) in enumerate(_rows(source.path), 1):
        region, image = (_id(row, column, place) for column in ("region_id", "image_id"))
        name = region or _id(row, "id", place) or image
        if not name:
            name = str(number)
            source.notes.add(f"{source.path}: rows with no region_id are named by their number", name)
        uses[name] += 1
        if uses[name] > 1:
            source.notes.add(f"{source.path}: repeated ids got -2, -3 and so on, in the order of the rows", name)
            name = f"{name}-{uses[name]}"
        head = {"id": name, "image": source.image(image and f"{image}.jpg")}
        caption = {"caption": row["caption"]} if row.get("caption") else {}
        yield place, head | caption | _graph(row[_COLUMN], f"{place}, graph {name!r}")


def _id(row: dict[str, str], column: str, place: str) -> str:
    text = _WHOLE_NUMBER.sub(r"\1", row.get(column, ""))
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+|\d{1,3}([,.\s'’]\d{3})+([.,]\d+)?", text):  # noqa: RUF001
        raise InputError(f"{place}: {column} {text!r} was reformatted as a number. Save the column as plain digits.")
    return text


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    lines = io.StringIO(decode_text(read_bytes(path), path), newline="")
    start, delimiter, header = _header(lines, path)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            place = f"{path}, line {start + rows.line_num}"
            if not "".join(cells).strip() or _column_names(cells) == header:
                continue
            if len(cells) <= header.index(_COLUMN) or "".join(cells[len(header) :]).strip():
                raise InputError(
                    f"{place}: has {len(cells)} cells where the header has {len(header)}. "
                    "Complete the row, and put quotes around cells that hold commas."
                )
            yield place, dict(zip(header, map(str.strip, cells), strict=False))
    except csv.Error as error:
        raise InputError(f"{path}, line {start + rows.line_num}: not valid CSV ({error}). Mend that row.") from None


def _header(lines: Iterator[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that names the graph column; titles may come before it."""
    for number, line in enumerate(lines, 1):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            names = _column_names(line.split(delimiter))
            if names.count(_COLUMN) > 1:
                raise InputError(f"{path}, line {number}: two columns are named {_COLUMN}. Rename one.")
            if _COLUMN in names:
                return number, delimiter, names
    raise InputError(f"{path}: has no {_COLUMN} column, as FACTUAL's tables do. Name the column of tuples so.")


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().strip('"\ufeff').strip().lower()) for cell in cells]


def _graph(text: str, place: str) -> Fields:
    if stray := re.sub(r"^[\s,]+|[\s,]+$", "", _TUPLE.sub("", text)):
        raise InputError(f"{place}: {stray!r:.60} is outside any tuple. Write ( subject , predicate , object ).")
    nodes: dict[str, Fields] = {}
    edges = []

    def node(name: str) -> Fields:
        return nodes.setdefault(name, {"id": name, "label": _INSTANCE.sub("", name), "attributes": []})

    for inside in _TUPLE.findall(text):
        match [" ".join(part.split()) for part in inside.split(",")]:
            case [name] if name:
                node(name)
            case [name, value] | [name, "is" | "Is" | "IS", value] if name and value:
                node(name)["attributes"].append(value)
            case [subject, predicate, target] if subject and predicate and target:
                edges.append({"source": node(subject)["id"], "target": node(target)["id"], "relation": predicate})
            case _:
                raise InputError(f"{place}: ({inside}) is not a tuple of one to three words or phrases. Mend it.")
    return {"nodes": list(nodes.values()), "edges": edges}
