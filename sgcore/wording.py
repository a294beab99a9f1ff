"""Small pieces of messages."""

import re
from collections.abc import Sequence

import inflection

from sgcore.ids import digest_json

_UNFIT_FOR_A_NAME = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.')
# The library takes these for lice and a louse.
_NO_LOUSE = re.compile(r"[asp]lice$|blouse$", re.IGNORECASE)


def some_of(names: Sequence[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def clipped(text: str | None, most: int = 160) -> str:
    """On one line, for a cell of a table."""
    line = " ".join((text or "").split())
    return line if len(line) <= most else f"{line[: most - 3]}..."


def as_score(value: float | None) -> str:
    return "-" if value is None else f"{value:z.3f}"


def as_file_name(text: str) -> str:
    """Different texts give different names, and none leaves its folder."""
    name = _UNFIT_FOR_A_NAME.sub("_", text)[:100]
    return name if name == text else f"{name}-{digest_json(text)[:8]}"


def plural(noun: str) -> str:
    return f"{noun}s" if _NO_LOUSE.search(noun) else inflection.pluralize(noun)


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else plural(noun)}"


class Notes:
    """Warnings, each said once, with the graphs or other things (`noun`) that it touches."""

    def __init__(self, noun: str = "graph") -> None:
        self._noun = noun
        self._touched: dict[str, dict[str, None]] = {}

    def add(self, message: str, name: str | None = None) -> None:
        names = self._touched.setdefault(message, {})
        if name is not None:
            names[name] = None

    def messages(self) -> list[str]:
        return [
            f"{message} ({count_of(len(names), self._noun)}: {some_of(list(names))})" if names else message
            for message, names in self._touched.items()
        ]
