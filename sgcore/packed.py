"""Many records in little memory. As objects they take some twenty times as much."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar, overload

T = TypeVar("T")

# Enough for neighbours to share their field names, and few enough for reading out of order.
_BLOCK = 32


class Packed(Sequence[T]):
    """A list that holds its items compressed, and gives back copies of them. It is quickest when read in order."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._blocks: list[bytes] = []
        self._tail: list[T] = []
        self._open: tuple[int, list[T]] = (-1, [])
        self.extend(items)

    def extend(self, items: Iterable[T]) -> None:
        for item in items:
            self._tail.append(item)
            if len(self._tail) == _BLOCK:
                self._blocks.append(zlib.compress(pickle.dumps(self._tail), 1))
                self._tail = []

    def _block(self, number: int) -> list[T]:
        if number == len(self._blocks):
            return self._tail
        if (opened := self._open)[0] != number:
            opened = self._open = number, pickle.loads(zlib.decompress(self._blocks[number]))
        return opened[1]

    def __len__(self) -> int:
        return _BLOCK * len(self._blocks) + len(self._tail)

    def __iter__(self) -> Iterator[T]:
        for number in range(len(self._blocks) + 1):
            yield from self._block(number)

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        number, offset = divmod(range(len(self))[index], _BLOCK)
        return self._block(number)[offset]
