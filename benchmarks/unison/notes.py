"""Warnings that count the items they touch."""

from collections import defaultdict

from sgcore.wording import count_of, some_of


class Notes:
    def __init__(self) -> None:
        self._items: dict[str, dict[str, None]] = defaultdict(dict)
        self._general: dict[str, None] = {}

    def add(self, task: str, item: int, fault: str) -> None:
        self._items[fault][f"{task} {item}"] = None

    def say(self, warning: str) -> None:
        self._general[warning] = None

    def warnings(self) -> list[str]:
        counted = (
            f"{count_of(len(items), 'item')} ({some_of(list(items), 3)}): {fault}"
            for fault, items in self._items.items()
        )
        return [*self._general, *counted]
