"""Reading and writing JSON, whether a file holds one object, a list, or one object a line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from sgcore.atomic import atomic_write
from sgcore.errors import InputError
from sgcore.records import Record

R = TypeVar("R", bound=Record)

_SPACE = re.compile(r"[\s\ufeff]*")  # joining files with cat leaves byte-order marks between entries


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def decode_text(content: bytes, path: Path) -> str:
    """UTF-8, -16 or -32, with or without a byte-order mark."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None


def parse_entries(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """Each entry, with its place in the file for error messages."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, counted, position = 1, 0, 0
    while (start := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines, an entry that was cut short is only noticed at the start of a later line.
            begun = f", in the entry that starts on line {line}" if error.lineno != line else ""
            raise InputError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}{begun}). "
                "Mend or remove that entry."
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: {error}. Mend or remove that entry.") from None
        if isinstance(value, list):
            yield from ((f"{path}, entry {number}", entry) for number, entry in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        names = [name for name, _ in pairs]
        raise ValueError(f"the key {next(name for name in names if names.count(name) > 1)!r} appears twice")
    return fields


def read_entries(path: Path) -> Iterator[tuple[str, Any]]:
    return parse_entries(decode_text(read_bytes(path), path), path)


def read_records(path: Path, kind: type[R]) -> list[R]:
    return [kind.parse(entry, place) for place, entry in read_entries(path)]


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


def write_record(path: Path, record: Record) -> None:
    with atomic_write(path) as file:
        file.write(record.model_dump_json(indent=2).encode() + b"\n")
