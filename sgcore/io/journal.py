"""A JSON Lines file that grows a record at a time and survives being killed in the middle of one."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from sgcore.io.atomic import atomic_write, reporting_write_errors
from sgcore.io.json_files import as_line, parse_entries
from sgcore.io.text_files import decode_text, read_bytes
from sgcore.records import Record

R = TypeVar("R", bound=Record)

_OUR_OPENING = b'{"format":"sgeval-'


def read_journal(path: Path, kind: type[R]) -> Iterator[R]:
    """The whole records, one at a time; nothing if the file does not exist yet."""
    if not path.exists():
        return
    content = read_bytes(path)
    for place, entry in parse_entries(decode_text(content[: _whole_length(content)], path), path):
        yield kind.parse(entry, place)


class Journal:
    """Appends to a file, having first dropped a last record that was cut short."""

    def __init__(self, path: Path) -> None:
        self._path = path
        content = read_bytes(path) if path.exists() else b""
        if json.detect_encoding(content).startswith(("utf-16", "utf-32")):  # saved again by an editor
            content = decode_text(content, path).encode()
            with atomic_write(path) as file:
                file.write(content)
        length = _whole_length(content)
        with reporting_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.truncate(length)
                if length and content[length - 1 : length] != b"\n":
                    file.write(b"\n")

    def append(self, *records: Record) -> None:
        with reporting_write_errors(self._path):
            length = self._path.stat().st_size
            try:
                with self._path.open("ab") as file:
                    file.writelines(map(as_line, records))
                    file.flush()
                    os.fsync(file.fileno())
            except BaseException:
                os.truncate(self._path, length)  # other readers do not pass over half a record
                raise


def _whole_length(content: bytes) -> int:
    """Only a line that we began is ever dropped: anything else is the user's, and is reported when it is parsed."""
    start = content.rfind(b"\n") + 1
    tail = content[start:]
    if tail and _OUR_OPENING.startswith(tail[: len(_OUR_OPENING)]):
        try:
            json.loads(tail)
        except ValueError:
            return start
    return len(content)
