"""The TOML tables that ship inside our packages."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def packaged_table(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / "data" / f"{name}.toml").read_text(encoding="utf-8"))
