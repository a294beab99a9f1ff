"""Benchmarks and metrics that other packages register. None is imported until it is used."""

import re
import warnings
from collections.abc import Container
from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from typing import Any

from sgcore.errors import SgevalError


@cache
def _all() -> EntryPoints:
    return entry_points()  # type: ignore[return-value, unused-ignore]


def registered(group: str, taken: Container[str]) -> dict[str, EntryPoint]:
    """One package's mistake must not stop the commands that do not use it."""
    found = dict[str, EntryPoint]()
    for entry in sorted(_all().select(group=group), key=lambda entry: (entry.name, entry.value)):
        if entry.name in taken or entry.name in found or not re.fullmatch(r"[a-z][a-z0-9_-]*", entry.name):
            warnings.warn(
                f"{package_of(entry)}: its entry point {entry.name!r} in {group} is left out. "
                "Give it a lower-case name that is not in use.",
                stacklevel=2,
            )
        else:
            found[entry.name] = entry
    return found


def package_of(entry: EntryPoint) -> str:
    return f"{entry.dist.name}@{entry.dist.version}" if entry.dist else entry.value


def call_plugin(entry: EntryPoint, *arguments: Any) -> Any:
    try:
        return entry.load()(*arguments)
    except SgevalError:
        raise
    except Exception as error:
        raise SgevalError(
            f"{package_of(entry)}: {entry.name} failed ({type(error).__name__}: {error}). "
            "Correct or uninstall that package; sgeval --debug shows where."
        ) from error
