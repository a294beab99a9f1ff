"""Many continuations of one prompt, laid out as a single sequence.

The sequences form a prefix tree. A token attends to its ancestors only and takes its depth as its position, so it
sees exactly what it would see alone, while whatever the sequences share is computed once.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class TokenTree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self._parents: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, sequence: Sequence[int]) -> list[int]:
        """Insert a sequence, and return the slot of each of its tokens."""
        slots = []
        parent = -1
        for position, token in enumerate(sequence):
            slot = self._children.setdefault((parent, token), len(self.tokens))
            if slot == len(self.tokens):
                self.tokens.append(token)
                self.positions.append(position)
                self._parents.append(parent)
            slots.append(slot)
            parent = slot
        return slots

    def visibility(self, width: int) -> NDArray[np.bool_]:
        """Row i marks what slot i attends to. Padding up to `width` sees itself alone."""
        visible = np.eye(width, dtype=bool)
        for slot, parent in enumerate(self._parents):
            if parent >= 0:
                visible[slot] |= visible[parent]
        return visible
