"""The most that each pairing could gain, once some rows are decided."""

import numpy as np
from numpy.typing import NDArray

from sgeval.matching.problem import Ints, Problem

Flags = NDArray[np.bool_]


def comparisons(problem: Problem) -> int:
    """The size of the table that a bound needs."""
    return len(problem.wanted.first) * len(problem.offered.first)


class Bound:
    """Each link is credited with the best counterpart that is still open to it, whatever the other links take."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        wanted, offered = problem.wanted, problem.offered
        allowed = problem.node_gain > 0
        gain = problem.link_gain[wanted.kind][:, offered.kind]
        possible = (gain > 0) & allowed[wanted.first][:, offered.first] & allowed[wanted.second][:, offered.second]
        ours, theirs = np.nonzero(possible)
        width = allowed.shape[1]
        # A term is one wanted pair laid on one offered pair. Its ends are cells of the flattened gain matrix.
        self._gain = gain[ours, theirs]
        self._rows = wanted.first[ours], wanted.second[ours]
        self._cells = self._rows[0] * width + offered.first[theirs], self._rows[1] * width + offered.second[theirs]
        self._groupings = [
            self._grouped(ours * width + offered.first[theirs]),
            self._grouped(theirs * len(allowed) + self._rows[0]),
        ]
        self.cost = 4 * (len(ours) + allowed.size)

    def _grouped(self, keys: Ints) -> tuple[Ints, Ints, Ints]:
        """The order that sorts the terms by key, where each group starts in it, and each group's cell."""
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        return order, starts, self._cells[0][order[starts]]

    def doubled(self, open_cells: Flags, decided: Flags) -> NDArray[np.float64]:
        """Twice the bound of each cell: a link is shared by its ends, unless one is decided and the other takes all."""
        total = 2.0 * self._problem.node_gain.ravel()
        if len(self._gain):
            flat = open_cells.ravel()
            share = 1 + decided[self._rows[1]].view(np.int8) - decided[self._rows[0]].view(np.int8)
            gain = self._gain * (share * (flat[self._cells[0]] & flat[self._cells[1]]))
            # Links pair off one to one, so the tighter of the two sides' counts holds.
            total += np.minimum(
                *(
                    np.bincount(cells, np.maximum.reduceat(gain[order], starts), len(total))
                    for order, starts, cells in self._groupings
                )
            )
        return total.reshape(open_cells.shape) * open_cells
