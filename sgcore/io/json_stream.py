"""One large list or object inside a JSON document, read a member at a time."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from sgcore.errors import InputError
from sgcore.io.json_files import past_space, read_entries
from sgcore.io.text_files import BoundedDecoder, open_text

_CHUNK = 1 << 20
_DECODE = BoundedDecoder().raw_decode


def read_members(path: Path, key: str) -> Iterator[tuple[str, Any]]:
    """Each member of the document's `key`, with its name or position. A document that is a list is taken whole."""
    with open_text(path) as file:
        reader, found = _Reader(file), False
        try:
            if reader.peek() == "[":
                found = True
                yield from reader.members()
            else:
                for name in reader.names():
                    if name != key:
                        reader.value()
                    elif found:
                        raise ValueError("the key is repeated")
                    else:
                        found = True
                        yield from reader.members()
            if reader.peek():
                raise ValueError("more follows the document")
        except UnicodeError:
            raise
        except (ValueError, RecursionError):
            for _ in read_entries(path):  # if the JSON is at fault, this names the line
                pass
            found = False
    if not found:
        raise InputError(
            f"{path}: is not one JSON object with a list or object {key!r}. Check that it is the right file."
        )


class _Reader:
    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._at = file, "", 0

    def _extend(self) -> bool:
        """Doubles what is held, so that a value of any size is read in linear time."""
        more = self._file.read(max(_CHUNK, len(self._text) - self._at))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def peek(self) -> str:
        while True:
            self._at = past_space(self._text, self._at)
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def _take(self, allowed: str) -> str:
        mark = self.peek()
        if not mark or mark not in allowed:
            raise ValueError(f"expected one of {allowed}")
        self._at += 1
        return mark

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODE(self._text, self._at)
            except json.JSONDecodeError:
                if not self._extend():
                    raise
            else:
                # A number may go on in the next chunk, also after a "." or an "e+" that was left unread.
                if end + 2 < len(self._text) or not self._extend():
                    self._at = end
                    return value

    def names(self) -> Iterator[str]:
        """The caller reads each member's value before it asks for the next name."""
        closing = "]" if self._take("[{") == "[" else "}"
        if self.peek() == closing:
            self._take(closing)
            return
        position = 0
        while True:
            name = position if closing == "]" else self.value()
            if closing == "}":
                self._take(":")
            yield str(name)
            position += 1
            if self._take("," + closing) == closing:
                return

    def members(self) -> Iterator[tuple[str, Any]]:
        return ((name, self.value()) for name in self.names())
