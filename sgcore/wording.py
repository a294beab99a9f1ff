"""Small pieces of messages."""

from collections.abc import Sequence

import inflection

_SHOWN = 5


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else inflection.pluralize(noun)}"
