"""A JSON Lines file that grows a record at a time and survives being killed in the middle of one."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from sgcore.io.atomic import atomic_write, reporting_write_errors
from sgcore.io.json_files import as_line, is_unfinished, read_entries
from sgcore.io.text_files import read_bytes, read_text
from sgcore.records import Record

R = TypeVar("R", bound=Record)


def read_journal(path: Path, kind: type[R]) -> Iterator[R]:
    """The whole records, one at a time; nothing if the file does not exist yet."""
    for place, entry in read_entries(path, on_error="journal") if path.exists() else ():
        yield kind.parse(entry, place)


class Journal:
    """Appends to a file, having first dropped a last record that was cut short."""

    def __init__(self, path: Path) -> None:
        self._path = path
        text = read_text(path, may_be_cut=True) if path.exists() else ""
        last_line = text.rpartition("\n")[2]
        whole = text.removesuffix(last_line) if is_unfinished(last_line) else text + "\n" * bool(last_line)
        # An editor may also have saved it again in another encoding than ours.
        if not path.exists() or whole.encode() != read_bytes(path):
            with atomic_write(path) as file:
                file.write(whole.encode())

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
