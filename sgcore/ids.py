"""Ids and digests: telling which item a name means, and whether content has changed."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

# Telling which item a name means.

# Not with three zeros: 12,000 and 12.000 are also how spreadsheets write twelve thousand.
WHOLE_NUMBER = r"^(\d+)[.,](?:00?|0{4,})$"
_WHOLE_NUMBER = re.compile(WHOLE_NUMBER)


def without_decimals(name: str) -> str:
    return number[1] if (number := _WHOLE_NUMBER.match(name)) else name


def plain_id(name: str) -> str:
    """One spelling for 7, 007 and 7.0, and for accents as macOS stores them. COCO pads its file names with zeros."""
    name = without_decimals(name.strip())
    return name.lstrip("0") or "0" if name.isdecimal() else unicodedata.normalize("NFC", name)


def item_finder(items: Collection[str]) -> Callable[[str], str | None]:
    """The item, or its sample, that a name means. Items that differ only in spelling must be named exactly."""
    uses = Counter(map(plain_id, items))
    by_plain_id = {plain: item for item in items if uses[plain := plain_id(item)] == 1}

    def scene(name: str) -> str | None:
        return name if name in items else by_plain_id.get(plain_id(name))

    def find(name: str) -> str | None:
        stem, _, number = name.rpartition("~")
        return scene(name) or (f"{item}~{number}" if number.isdecimal() and (item := scene(stem)) else None)

    return find


# Content digests, for fact ids, signatures and resuming.


def digest_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest_each(values: Iterable[object]) -> str:
    """As `digest_json` of their list, which is never held."""
    digest = hashlib.sha256(b"[")
    for number, value in enumerate(values):
        digest.update(b", " * bool(number) + json.dumps(value, sort_keys=True).encode())
    digest.update(b"]")
    return digest.hexdigest()


def fact_id(*content: str) -> str:
    return hashlib.sha256("\x1f".join(content).encode(errors="replace")).hexdigest()[:16]


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
