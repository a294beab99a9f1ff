"""TOML tables: those that ship inside our packages, and the user's."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.json_files import decode_text, read_bytes


@cache
def packaged_table(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode_text(read_bytes(path), path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML ({error}). Mend that line.") from None
