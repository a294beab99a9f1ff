"""Branch and bound. It proves an assignment the best, or stops at the budget with the best that it has seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sgeval.matching.problem import FACT, Ints, Problem, hungarian

# Work is counted, never timed, so that a result repeats on any machine.

# What one step costs before it has touched a single array element.
_STEP = 15_000


@dataclass
class Budget:
    """In array elements. What a share spends is also spent by the budget that it came from."""

    left: int
    parent: "Budget | None" = None

    def spend(self, elements: int) -> None:
        self.left -= elements + _STEP
        if self.parent:
            self.parent.spend(elements)

    def share(self, most: int) -> "Budget":
        return Budget(min(most, self.left), self)

    @property
    def spent(self) -> bool:
        return self.left <= 0


# The most that each pairing could gain, once some rows are decided.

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


# The cells that are still open, and the rows that are decided.
_State = tuple[Flags, Flags]


class ExactSearch:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._bound = Bound(problem)
        self._start: _State = problem.node_gain > 0, np.zeros(len(problem.node_gain), dtype=bool)
        self._unpaid = comparisons(problem)
        # Seeded, so results repeat; it runs on from call to call, so a second try breaks ties another way.
        self._random = np.random.default_rng(0)

    def improve(self, assignment: Ints, budget: Budget, flawless: bool = False) -> tuple[Ints, bool]:
        """The best assignment found, and whether it is proven. At least the first bound is always tried.

        `flawless` seeks only an assignment that reaches the first bound, which prunes far sooner. Where one graph is
        the other with parts missing, there is one.
        """
        budget.spend(self._unpaid)
        self._unpaid = 0
        best, best_value = assignment, self._problem.value(assignment)
        stack: list[tuple[float, Iterator[_State]]] = [(np.inf, iter([self._start]))]
        floor = 0.0
        while stack:
            parent_limit, states = stack[-1]
            state = next(states, None) if parent_limit > best_value else None
            if state is None:
                stack.pop()
                continue
            if budget.spent and len(stack) > 1:
                return best, False
            budget.spend(self._bound.cost)
            doubled = self._bound.doubled(*state)
            candidate = hungarian(doubled)
            hoped = np.where(candidate >= 0, doubled[np.arange(len(candidate)), candidate], 0)
            limit = hoped.sum() // 2
            if limit > best_value and (value := self._problem.value(candidate)) > best_value:
                best, best_value = candidate, value
            if limit > best_value:
                floor = floor or flawless * (limit - FACT // 2)
            if limit > max(best_value, floor):
                stack.append((limit, self._branches(state, doubled, candidate)))
        return best, not floor

    def _branches(self, state: _State, doubled: NDArray[np.float64], candidate: Ints) -> Iterator[_State]:
        open_cells, decided = state
        row = self._next_row(decided, doubled, candidate)
        now_decided = decided.copy()
        now_decided[row] = True
        columns = np.flatnonzero(open_cells[row])
        # First the columns as good as the Hungarian choice; of those, the one that leaves the fewest loose ends.
        hoped, offered = doubled[row, columns], self._problem.offered
        loose = np.bincount(offered.first, (~decided @ open_cells)[offered.second], open_cells.shape[1])
        keys = self._random.random(len(columns)), loose[columns], -hoped, hoped != doubled[row, candidate[row]]
        ranked = columns[np.lexsort(keys)].tolist()
        unlike = {self._twin[column]: column for column in reversed(ranked)}
        choices = [column for column in ranked if unlike[self._twin[column]] == column]
        for column in [-1, *choices] if candidate[row] < 0 else [*choices, -1]:
            cells = open_cells.copy()
            cells[row] = False
            if column >= 0:
                cells[:, column] = False
                cells[row, column] = True
            yield cells, now_decided

    def _next_row(self, decided: Flags, doubled: NDArray[np.float64], candidate: Ints) -> int:
        """Grow from what is decided, where a wrong choice shows at once; else start where the choice is clearest."""
        first, second, _ = self._problem.wanted
        size = len(decided)
        waiting = ~decided & (np.bincount(first, ~decided[second], size) > 0) & doubled.any(axis=1)
        anchored = np.bincount(first, decided[second] & (candidate[second] >= 0), size) > 0
        top = doubled.max(axis=1)
        ties = (doubled == top[:, None]).sum(axis=1)
        keys = self._random.random(size), -top, ties, -self._company, candidate < 0, ~anchored, ~waiting, decided
        return int(np.lexsort(keys)[0])

    @cached_property
    def _company(self) -> Ints:
        """The size of each row's connected part. The largest is the hardest to place, so it goes first."""
        first, second, _ = self._problem.wanted
        related = sparse.coo_array((np.ones(len(first)), (first, second)), (len(self._problem.node_gain),) * 2)
        part = connected_components(related, directed=False)[1]
        return np.asarray(np.bincount(part)[part])

    @cached_property
    def _twin(self) -> list[int]:
        """Columns with the same gains and the same neighbours are interchangeable, so one of them is tried."""
        gains = self._problem.node_gain.T
        neighbours: list[list[tuple[int, int]]] = [[] for _ in gains]
        for first, second, kind in zip(*(part.tolist() for part in self._problem.offered), strict=True):
            neighbours[first].append((second, kind))
        classes: dict[object, int] = {}
        return [
            classes.setdefault((g.tobytes(), tuple(n)), len(classes)) for g, n in zip(gains, neighbours, strict=True)
        ]
