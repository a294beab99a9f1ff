"""From a user's file to text, however it was saved."""

import codecs
import io
import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from sgcore.errors import InputError
from sgcore.limits import JSON_FILE, LINE, NESTING, OverLimitError

# Text and JSON readers that keep to the limits.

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


# No Western word has so many accented letters in a row, and few words of other scripts have fewer bytes.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\x1f\x8b": "compressed. Unpack it with gunzip",
    b"{\\rtf": "rich text. Save it as plain text",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull",
}
_HEAD_BYTES = max(map(len, _NOT_TEXT))


def _as_western(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are Windows-1252, which Excel and Python write by default on Western Windows."""
    if not isinstance(error, UnicodeDecodeError) or _OTHER_SCRIPT.match(error.object, error.start):
        raise error
    try:
        return error.object[error.start : error.start + 1].decode("cp1252"), error.start + 1
    except UnicodeDecodeError:
        raise error from None


def _as_western_or_replaced(error: UnicodeError) -> tuple[str | bytes, int]:
    try:
        return _as_western(error)
    except UnicodeError:
        return codecs.replace_errors(error)


codecs.register_error("western-strict", _as_western)
codecs.register_error("western-replace", _as_western_or_replaced)


def _codec(head: bytes, path: Path, errors: str) -> tuple[str, str]:
    if kind := next((kind for mark, kind in _NOT_TEXT.items() if head.startswith(mark)), None):
        raise InputError(f"{path}: is {kind}.")
    encoding = json.detect_encoding(head)
    return encoding, f"western-{errors}" if encoding == "utf-8" else errors


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be read ({error.strerror}). Check the path.")


def decode_text(content: bytes, path: Path) -> str:
    """UTF-8, -16 or -32, with or without a byte-order mark, or Windows-1252."""
    try:
        return content.decode(*_codec(content[:_HEAD_BYTES], path, "strict"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None


@contextmanager
def open_text(
    path: Path, newline: str | None = None, errors: str = "strict", on_long_line: OnLongLine = refuse_line
) -> Iterator[TextIO]:
    """In the encodings of `decode_text`. `errors` is "strict" or "replace"."""
    try:
        with path.open("rb") as file:
            encoding, handler = _codec(file.peek(_HEAD_BYTES)[:_HEAD_BYTES], path, errors)
            yield BoundedText(file, path, encoding, handler, newline, on_long_line)
    except UnicodeError:
        if path.is_file():
            decode_text(read_bytes(path), path)  # names the line
        raise InputError(f"{path}: not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise unreadable(path, error) from error


def read_text(path: Path, errors: str = "strict") -> str:
    with open_text(path, errors=errors) as file:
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
