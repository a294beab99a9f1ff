"""From a user's file to text, however it was saved."""

import io
import json
import math
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from charset_normalizer import from_bytes

from sgcore.errors import InputError
from sgcore.limits import JSON_FILE, LINE, NESTING, OverLimitError

# Is told of an over-long line, and gives the text that stands for it. The line's start is its second argument.
OnLongLine = Callable[[str, str], str]

_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_PIECE = 1 << 20
_START = 10_000


class BoundedDecoder(json.JSONDecoder):
    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        try:
            value, end = super().raw_decode(s, idx)
        except RecursionError:
            raise OverLimitError(NESTING.refusal("the nesting")) from None
        if isinstance(value, dict | list):
            _check_nesting(s[idx:end])
        return value, end


def _check_nesting(text: str) -> None:
    """On the brackets of valid JSON, since walking the values would take longer than parsing them did."""
    most = NESTING.value
    if text.count("[") + text.count("{") <= most:
        return
    marks = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    brackets = b"".join(marks.translate(_AS_SQUARE, _NOT_STRUCTURE).replace(b'""', b"").split(b'"')[::2])
    for _ in range(most):
        if not (brackets := brackets.replace(b"[]", b"")):
            return
    raise OverLimitError(NESTING.refusal("the nesting"))


def refuse_line(message: str, start: str) -> str:
    raise InputError(f"{message}. Shorten or remove that line.")


def cut_line(message: str, start: str) -> str:
    """For readers to which a cut line is one broken entry."""
    return start + "\n"


def passing_over(warnings: list[str]) -> OnLongLine:
    """For answers: one that ran away must not cost the others."""

    def pass_over(message: str, start: str) -> str:
        warnings.append(f"{message}. Its answer counts as missing")
        return "\n"

    return pass_over


class BoundedText(io.TextIOWrapper):
    """A .json file is often one line, so its size is limited and its lines are not."""

    def __init__(
        self, file: BinaryIO, path: Path, encoding: str, errors: str, newline: str | None, on_long_line: OnLongLine
    ) -> None:
        super().__init__(file, encoding, errors, newline)
        self._path, self._on_long_line, self._lines = path, on_long_line, 0
        is_document = path.suffix.strip().lower() == ".json"
        self._longest = JSON_FILE.value if is_document else LINE.value
        if is_document and path.stat().st_size > self._longest:
            raise InputError(f"{path}: {JSON_FILE.refusal('the file')}. Split it, or save it as .jsonl.")

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]  # typeshed's base class gives bytes
        """Iteration calls this too."""
        line = super().readline(self._longest + 2 if size < 0 else size)
        self._lines += 1
        if len(line) <= self._longest or len(line.rstrip("\r\n")) <= self._longest:
            return line
        place = f"{self._path}, line {self._lines}"
        stand_in = self._on_long_line(f"{place}: {LINE.refusal('the line')}", line[: min(_START, self._longest)])
        while line and not line.endswith(("\n", "\r")):
            line = super().readline(_PIECE)
        return stand_in


_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\x1f\x8b": "compressed. Unpack it with gunzip",
    b"{\\rtf": "rich text. Save it as plain text",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull",
}
_NARROW, _WIDE, _WIDE_BYTES = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be", "utf_32"], 256
# The encoding must fit this much of a file. More would let memory grow with the file.
_HEAD_BYTES = 1 << 24
_NOT_ASCII = bytes(range(128, 256))


def _encoding(head: bytes, is_cut: bool) -> str:
    """UTF-8 wherever it fits: left to choose by how much a text looks like a language, the library misreads replies."""
    if b"\0" in head[:_WIDE_BYTES]:
        sample, tried = head[: min(_WIDE_BYTES, len(head) // 4 * 4)] if is_cut else head, _WIDE
    else:
        sample, tried = head.rstrip(_NOT_ASCII) if is_cut else head, _NARROW
    found = from_bytes(sample, threshold=math.inf, cp_isolation=tried, preemptive_behaviour=False)
    best = found.best()
    return "utf_8_sig" if not best or any("utf_8" in fit.could_be_from_charset for fit in found) else best.encoding


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be read ({error.strerror}). Check the path.")


@contextmanager
def open_text(
    path: Path, newline: str | None = None, may_be_cut: bool = False, on_long_line: OnLongLine = refuse_line
) -> Iterator[TextIO]:
    """In UTF-8, -16 or -32, or Windows-1252. A file that `may_be_cut` by a kill can end inside a character."""
    try:
        with io.BufferedReader(io.FileIO(path), _HEAD_BYTES) as file:
            head = file.peek()
            if kind := next((kind for start, kind in _NOT_TEXT.items() if head.startswith(start)), None):
                raise InputError(f"{path}: is {kind}.")
            encoding = _encoding(head, may_be_cut or len(head) == _HEAD_BYTES)
            del head
            yield BoundedText(file, path, encoding, "replace" if may_be_cut else "strict", newline, on_long_line)
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise unreadable(path, error) from error


def read_text(path: Path, may_be_cut: bool = False) -> str:
    with open_text(path, may_be_cut=may_be_cut) as file:
        return file.read()


# TOML tables: those that ship inside our packages, and the user's.

_ESCAPE_FAULT = re.compile("Unescaped|hex value")


@cache
def packaged_table(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except ValueError as error:
        hint = " Put a Windows path in 'single quotes'." if _ESCAPE_FAULT.search(str(error)) else ""
        raise InputError(f"{path}: not valid TOML ({error}). Mend that line.{hint}") from None
