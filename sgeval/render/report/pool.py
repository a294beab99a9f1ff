"""The page's data holds each value once, and refers to it by number."""

from collections.abc import Hashable, Iterable


class Pool:
    """Number 0 is null."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {None: 0}

    def add(self, value: Hashable) -> int:
        return self._numbers.setdefault(value, len(self._numbers))

    def add_all(self, values: Iterable[Hashable]) -> list[int]:
        return list(map(self.add, values))

    def values(self) -> list[Hashable]:
        return list(self._numbers)
