"""From a Hungarian assignment to the best one."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sgeval.matching.problem import Ints, Problem, hungarian, inverted
from sgeval.matching.search.bound import comparisons
from sgeval.matching.search.budget import Budget
from sgeval.matching.search.exact import ExactSearch
from sgeval.matching.search.relaxed import graduated_assignment, reassigned
from sgeval.matching.search.repair import repaired

# Raise this with any change that can alter an alignment: it is part of every signature.
REVISION = 1

_WORK = 400_000_000
_WORK_A_ROW = 10_000_000
_QUICK_LOOK = 1_000_000
_TIE_WORK = 20_000_000
_MOST_COMPARISONS = 1_500_000
_SMALL = 10_000
_TRIES = 8


def solve(problem: Problem, tie_gain: Ints | None = None) -> tuple[Ints, bool]:
    """The assignment, and whether it is proven the best. `tie_gain` only chooses among assignments of equal value."""
    assignment, proven = _best(problem, _start(problem), Budget(_WORK))
    if tie_gain is not None and _has_choices(problem).any():
        scale = int(tie_gain.max()) * min(tie_gain.shape) + 1
        node_gain = np.where(problem.node_gain > 0, problem.node_gain * scale + tie_gain, 0)
        tied = replace(problem, node_gain=node_gain, link_gain=problem.link_gain * scale)
        settled, _ = _best(tied, assignment, Budget(_TIE_WORK))
        # A second search may chance on more facts, and boxes must not change the score even for the better.
        assignment = settled if problem.value(settled) == problem.value(assignment) else assignment
    return assignment, proven


def _start(problem: Problem) -> Ints:
    """Scenes come in canonical order, so the diagonal aligns a copy however symmetric it is."""
    rows, columns = problem.node_gain.shape
    if rows == columns and problem.node_gain.diagonal().all():
        return np.arange(rows)
    return hungarian(problem.node_gain)


def _has_choices(problem: Problem) -> np.ndarray:
    allowed = problem.node_gain > 0
    return np.asarray(allowed @ allowed.sum(axis=0) > 1)


def _is_perfect(problem: Problem, assignment: Ints) -> bool:
    """Every row has its best column, and every link its best counterpart."""
    best_links = problem.link_gain.max(axis=1)[problem.wanted.kind].sum() // 2
    return bool(problem.value(assignment) == problem.node_gain.max(axis=1, initial=0).sum() + best_links)


def _best(problem: Problem, assignment: Ints, budget: Budget) -> tuple[Ints, bool]:
    if not problem.node_gain.any() or _is_perfect(problem, assignment):
        return assignment, True
    if comparisons(problem) <= _SMALL:
        assignment, proven = ExactSearch(problem).improve(assignment, budget.share(_QUICK_LOOK // 10))
        if proven:
            return assignment, True
    # A row with one possible column that no other wants is matched to it, and anchors its neighbours.
    sure = ~_has_choices(problem) & problem.node_gain.any(axis=1)
    assignment = np.where(sure, problem.node_gain.argmax(axis=1), assignment)
    proven = True
    groups = _independent_groups(problem)
    for number, rows in enumerate(groups):
        part, columns = problem.part(rows, assignment)
        now = np.where(assignment[rows] >= 0, np.searchsorted(columns, assignment[rows]), -1)
        fair = budget.left * len(rows) // sum(map(len, groups[number:]))
        found, exact = _best_in_group(part, now, budget.share(min(fair, _WORK_A_ROW * len(rows))))
        assignment[rows] = np.where(found >= 0, columns[found], -1)
        proven &= exact
    return assignment, proven


def _independent_groups(problem: Problem) -> list[Ints]:
    """Rows with a choice, joined where they want one column or are related. The smallest group comes first."""
    choosing = _has_choices(problem)
    rows, columns = np.nonzero(problem.node_gain * choosing[:, None])
    first, second, _ = problem.wanted
    related = choosing[first] & choosing[second]
    ends = np.concatenate([rows, first[related]]), np.concatenate([columns + len(choosing), second[related]])
    joined = sparse.coo_array((np.ones(len(ends[0])), ends), (sum(problem.node_gain.shape),) * 2)
    group = connected_components(joined, directed=False)[1][: len(choosing)]
    return sorted((np.flatnonzero(group == number) for number in np.unique(group[choosing])), key=len)


def _best_in_group(problem: Problem, assignment: Ints, budget: Budget) -> tuple[Ints, bool]:
    rows, columns = problem.node_gain.shape
    # The search prunes best when the sparser graph chooses, since each of its links should find a place.
    if (len(problem.offered.first), columns) < (len(problem.wanted.first), rows):
        found, proven = _best_in_group(problem.transposed(), inverted(assignment, columns), budget)
        return inverted(found, rows), proven
    search = ExactSearch(problem) if comparisons(problem) <= _MOST_COMPARISONS else None

    def searched(start: Ints, work: int, flawless: bool = False) -> tuple[Ints, bool]:
        return search.improve(start, budget.share(work), flawless) if search else (start, _is_perfect(problem, start))

    assignment, proven = searched(assignment, _QUICK_LOOK)
    if not proven:
        starts = assignment, graduated_assignment(problem, budget.share(budget.left // 3))
        assignment = max((reassigned(problem, start, budget) for start in starts), key=problem.value)
    # A wrong early choice can hold a search for ever, so several short ones go before a long one.
    for work in [budget.left // (2 * _TRIES)] * _TRIES:
        if not proven:
            assignment, proven = searched(assignment, work, flawless=True)
    if not proven:
        assignment, proven = searched(assignment, budget.left // 2)
    if not proven:
        assignment, proven = searched(repaired(problem, assignment, budget), budget.left)
    return assignment, proven
