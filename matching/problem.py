"""Alignment as numbers: what each pairing of nodes gains, alone and together with another.

Rows are reference nodes and columns are generated ones. An assignment gives each row a column, or -1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Ints = NDArray[np.int64]


class Pairs(NamedTuple):
    """The related pairs of one graph, each in both orders, sorted by `first`. `kind` indexes the link gains."""

    first: Ints
    second: Ints
    kind: Ints

    def among(self, nodes: Ints, size: int) -> "Pairs":
        """Those within the sorted `nodes`, renumbered."""
        number = np.full(size, -1)
        number[nodes] = np.arange(len(nodes))
        first, second = number[self.first], number[self.second]
        inside = (first >= 0) & (second >= 0)
        return Pairs(first[inside], second[inside], self.kind[inside])


@dataclass(frozen=True)
class Problem:
    """`node_gain` is 0 where the labels cannot match. The last column of `link_gain`, all 0, is for unrelated pairs."""

    node_gain: Ints
    wanted: Pairs
    offered: Pairs
    link_gain: Ints

    @cached_property
    def _offered_kind(self) -> NDArray[np.int32]:
        """With a spare row and column, so that -1 finds no link."""
        kind = np.full((self.node_gain.shape[1] + 1,) * 2, -1, dtype=np.int32)
        kind[self.offered.first, self.offered.second] = self.offered.kind
        return kind

    def transposed(self) -> "Problem":
        """The same problem, with the generated nodes choosing."""
        return Problem(
            self.node_gain.T.copy(), self.offered, self.wanted, np.pad(self.link_gain[:, :-1].T, ((0, 0), (0, 1)))
        )

    def links_kept(self, assignment: Ints) -> Ints:
        """The gain of each wanted pair."""
        first, second, kind = self.wanted
        return self.link_gain[kind, self._offered_kind[assignment[first], assignment[second]]]

    def value(self, assignment: Ints) -> int:
        rows = np.flatnonzero(assignment >= 0)
        return int(self.node_gain[rows, assignment[rows]].sum() + self.links_kept(assignment).sum() // 2)

    def gain_given(self, assignment: Ints, rows: Ints) -> Ints:
        """What each of the sorted `rows` would gain from each column, with all its neighbours where they are now."""
        first, second, kind = self.wanted
        used = np.isin(first, rows) & (assignment[second] >= 0)
        gain = self.node_gain[rows]
        if used.any():
            links = self.link_gain[kind[used, None], self._offered_kind[:-1, assignment[second[used]]].T]
            owners, starts = np.unique(first[used], return_index=True)
            gain[np.searchsorted(rows, owners)] += np.add.reduceat(links, starts)
        return np.where(self.node_gain[rows] > 0, gain, 0)

    def part(self, rows: Ints, assignment: Ints) -> tuple["Problem", Ints]:
        """The problem of the sorted `rows` alone while all others stay put, and the columns that it ranges over."""
        others = assignment.copy()
        others[rows] = -1
        gain = self.gain_given(others, rows)
        gain[:, others[others >= 0]] = 0
        columns = np.flatnonzero(gain.any(axis=0))
        wanted, offered = self.wanted.among(rows, len(others)), self.offered.among(columns, gain.shape[1])
        return Problem(gain[:, columns], wanted, offered, self.link_gain), columns


def inverted(assignment: Ints, columns: int) -> Ints:
    inverse = np.full(columns, -1)
    inverse[assignment[assignment >= 0]] = np.flatnonzero(assignment >= 0)
    return inverse


def hungarian(gain: NDArray[np.number]) -> Ints:
    """The best assignment when gains simply add up. A gain of 0 is no match."""
    rows, columns = linear_sum_assignment(gain, maximize=True)
    assignment = np.full(len(gain), -1)
    assignment[rows] = np.where(gain[rows, columns] > 0, columns, -1)
    return assignment
