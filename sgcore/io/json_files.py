"""Reading and writing JSON, whether a file holds one object, a list, or one object a line."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from sgcore.errors import InputError
from sgcore.io.atomic import atomic_write
from sgcore.io.text_files import BoundedDecoder, OnLongLine, cut_line, open_text, read_text, refuse_line
from sgcore.records import Record

R = TypeVar("R", bound=Record)

_OUR_OPENING = '{"format":"sgeval-'
_SPACE = re.compile(r"[\s\ufeff]*")  # joining files with cat leaves byte-order marks between entries


def past_space(text: str, position: int) -> int:
    return _SPACE.match(text, position).end()  # type: ignore[union-attr]


def parse_entries(text: str, path: Path, first_line: int = 1) -> Iterator[tuple[str, Any]]:
    """Each entry, with its place in the file for error messages."""
    line, counted, position = first_line, 0, 0
    while (start := past_space(text, position)) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines, an entry that was cut short is only noticed at the start of a later line.
            noticed = first_line + error.lineno - 1
            begun = f", in the entry that starts on line {line}" if noticed != line else ""
            raise InputError(
                f"{path}, line {noticed}, column {error.colno}: not valid JSON ({error.msg}{begun}). "
                "Mend or remove that entry."
            ) from None
        except _RepeatedKeyError as error:
            raise InputError(
                f"{path}, line {line}: {error}{_where_repeated(text, start)}. Mend or remove that entry."
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: {error}. Mend or remove that entry.") from None
        if isinstance(value, list):
            yield from ((f"{path}, entry {number}", entry) for number, entry in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value


class _RepeatedKeyError(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise _RepeatedKeyError(f"the key {name!r} appears twice")
    return fields


def _where_repeated(text: str, start: int) -> str:
    """The keys that lead to a repeated one: in a file that is one big object, its line says little."""

    def search(value: object) -> list[str] | None:
        if not isinstance(value, tuple | list):
            return None
        children = value if isinstance(value, tuple) else tuple(enumerate(value))
        for key, child in children:
            if (below := search(child)) is not None:
                return [f"[{key!r}]", *below]
        return [] if len(dict(children)) < len(children) else None

    try:
        keys = search(json.JSONDecoder(object_pairs_hook=tuple).raw_decode(text, start)[0])
    except (ValueError, RecursionError):
        return ""
    return f" in {''.join(keys)}" if keys else ""


_DECODER = BoundedDecoder(object_pairs_hook=_without_repeats)


def read_entries(
    path: Path, on_long_line: OnLongLine = refuse_line, on_error: Literal["raise", "keep", "journal"] = "raise"
) -> Iterator[tuple[str, Any]]:
    """Each entry with its place. It holds one line at a time, for as long as each line is whole JSON.

    A killed job leaves entries cut. With `on_error` as "keep", one costs only itself, and comes as a `MalformedEntry`.
    With "journal", a last line that we began and did not finish is dropped.
    """
    name, keeps, is_first = str(path), on_error == "keep", True
    with open_text(path, None, on_error != "raise", cut_line if keeps else on_long_line) as lines:
        for number, line in enumerate(lines, 1):
            entries: Iterable[tuple[str, Any]]
            if (entry := _whole_object(line)) is not None:
                entries = [(f"{name}, line {number}", entry)]
            elif on_error == "journal" and is_unfinished(line):
                return
            elif keeps and is_first and (line.lstrip().startswith("[") or line.strip() == "{"):
                entries = _salvage_document(line + lines.read(), path, number)
            elif keeps:
                entries = [(f"{name}, line {number}", entry) for entry in _line_entries(line)]
            else:
                try:
                    entries = list(parse_entries(line, path, number))
                except InputError:  # an entry of several lines, or else a fault that is met again
                    entries = parse_entries(line + lines.read(), path, number)
            is_first = is_first and not line.strip()
            yield from entries


def is_unfinished(last_line: str) -> bool:
    """Only a line that we began can be: anything else is the user's, and is reported when it is parsed."""
    is_ours = bool(last_line) and _OUR_OPENING.startswith(last_line[: len(_OUR_OPENING)])
    return is_ours and not last_line.endswith("\n") and _whole_object(last_line) is None


def _whole_object(line: str) -> Any:
    """The usual line, at half the cost of the general case."""
    try:
        entry, end = _DECODER.raw_decode(line) if line.startswith("{") else (None, 0)
    except (ValueError, RecursionError):
        return None
    return None if line[end:].strip() else entry


def iter_records(path: Path, kind: type[R]) -> Iterator[R]:
    return (kind.parse(entry, place) for place, entry in read_entries(path))


def read_records(path: Path, kind: type[R]) -> list[R]:
    return list(iter_records(path, kind))


def read_json(path: Path) -> Any:
    entries = [entry for _, entry in read_entries(path)]
    if len(entries) != 1 or not isinstance(entries[0], dict):
        raise InputError(f'{path}: is not one JSON object. Write it as {{"name": value}}.')
    return entries[0]


def read_record(path: Path, kind: type[R]) -> R:
    records = read_records(path, kind)
    if len(records) != 1:
        raise InputError(
            f"{path}: holds {len(records)} entries where one is needed. Check that this is the right file."
        )
    return records[0]


def as_line(record: Record) -> bytes:
    return record.model_dump_json(exclude_none=True).encode() + b"\n"


def write_records(path: Path, records: Iterable[Record]) -> None:
    with atomic_write(path) as file:
        file.writelines(map(as_line, records))


def write_json(path: Path, document: object) -> None:
    """For another tool's format."""
    with atomic_write(path) as file:
        file.write(json.dumps(document, indent=1, ensure_ascii=False).encode(errors="replace") + b"\n")


def write_json_lines(path: Path, rows: Iterable[object]) -> None:
    with atomic_write(path) as file:
        file.writelines(json.dumps(row, ensure_ascii=False).encode(errors="replace") + b"\n" for row in rows)


def write_record(path: Path, record: Record) -> None:
    with atomic_write(path) as file:
        file.write(record.model_dump_json(indent=2).encode() + b"\n")


# Result files that a killed job left behind: a broken entry costs that entry only.

_GAP = re.compile(r"[\s,\ufeff]*")


_NEXT_ENTRY = re.compile(r"\n([ \t]*)\{")


_DECODE = BoundedDecoder(strict=False).raw_decode


@dataclass(frozen=True)
class MalformedEntry:
    """Stands for an entry that cannot be read. `text` is what is left of it, and may still name its item."""

    text: str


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


def salvage_object(path: Path) -> dict[str, Any]:
    """The JSON object that is the whole file, or an empty one if it is broken."""
    try:
        record = json.loads(read_text(path, may_be_cut=True))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
