"""From a Hungarian assignment to the best one."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sgeval.matching.problem import Ints, Problem, hungarian, inverted
from sgeval.matching.search.exact import Budget, ExactSearch, comparisons

# Good assignments for groups too large to search, by passing evidence between neighbours.

_SHARPNESS = np.geomspace(0.5, 12, 40)
_BALANCING_ROUNDS = 8
_MOST_REASSIGNMENTS = 20


def graduated_assignment(problem: Problem, budget: Budget) -> Ints:
    """A soft assignment that is sharpened step by step, each pairing backed by those of its neighbours.

    After Gold and Rangarajan (1996).
    """
    allowed = problem.node_gain > 0
    unit = max(problem.link_gain.max(initial=0) / 2, problem.node_gain[allowed].min())
    support = _Support(problem)
    soft = _balanced(allowed.astype(float))
    for sharpness in _SHARPNESS:
        budget.spend(support.cost + 2 * _BALANCING_ROUNDS * soft.size)
        score = np.where(allowed, (problem.node_gain + support(soft)) / unit, -np.inf)
        soft = (soft + _balanced(np.exp(sharpness * (score - score.max(axis=1, keepdims=True))))) / 2
        if budget.spent:
            break
    # Rounded, so that the last bits of a sum, which differ between machines, decide nothing.
    return hungarian(np.where(allowed, np.round(soft, 6) + 1, 0))


def _balanced(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scaled until the shorter side's sums are 1 and the longer side's at most 1."""
    short, long = (1, 0) if len(weights) <= weights.shape[1] else (0, 1)
    for _ in range(_BALANCING_ROUNDS):
        weights = weights / np.maximum(weights.sum(axis=short, keepdims=True), 1e-300)
        weights /= np.maximum(weights.sum(axis=long, keepdims=True), 1)
    return weights


class _Support:
    """The link gain that each cell can expect under a soft assignment."""

    def __init__(self, problem: Problem) -> None:
        wanted, offered = problem.wanted, problem.offered
        rows, columns = problem.node_gain.shape
        self._parts = []
        for kind in np.unique(wanted.kind):
            ours, gain = wanted.kind == kind, problem.link_gain[kind, offered.kind].astype(float)
            owners, owner = np.unique(wanted.first[ours], return_inverse=True)
            adjacent = sparse.csr_array((np.ones(ours.sum()), (owner, wanted.second[ours])), (len(owners), rows))
            links = sparse.csr_array(
                (gain[gain > 0], (offered.first[gain > 0], offered.second[gain > 0])), (columns,) * 2
            )
            self._parts.append((owners, adjacent, links))
        self.cost = sum(a.nnz * columns + b.nnz * len(owners) for owners, a, b in self._parts) // 4

    def __call__(self, soft: NDArray[np.float64]) -> NDArray[np.float64]:
        total = np.zeros_like(soft)
        for owners, adjacent, links in self._parts:
            total[owners] += (links @ (adjacent @ soft).T).T
        return total


def reassigned(problem: Problem, assignment: Ints, budget: Budget) -> Ints:
    """Assign all rows again, each given its neighbours' matches, for as long as that gains."""
    rows, value = np.arange(len(assignment)), problem.value(assignment)
    for _ in range(_MOST_REASSIGNMENTS):
        budget.spend((len(problem.wanted.first) + len(rows)) * problem.node_gain.shape[1])
        candidate = hungarian(problem.gain_given(assignment, rows))
        if (candidate_value := problem.value(candidate)) <= value:
            break
        assignment, value = candidate, candidate_value
        if budget.spent:
            break
    return assignment


# Improving a large assignment by solving a few rows at a time exactly.

_SIZES = (6, 12, 24, 48)
_EACH = 1_500_000
_MOST_REPAIR_COMPARISONS = 250_000


def repaired(problem: Problem, assignment: Ints, budget: Budget) -> Ints:
    """Around each link that is lost, free the rows that are in its way. Wider circles follow once none helps."""
    assignment = assignment.copy()
    first, second, _ = problem.wanted
    neighbours = np.split(second, np.searchsorted(first, np.arange(1, len(assignment))))
    everyone = np.arange(len(assignment))
    for size in _SIZES:
        improved = size < len(assignment)
        while improved:
            improved = False
            gain = problem.gain_given(assignment, everyone)
            for seed in _seeds(problem, assignment, gain):
                if budget.spent:
                    return assignment
                rows = _circle(seed, size, assignment, gain, neighbours)
                part, columns = problem.part(rows, assignment)
                budget.spend(len(first) + len(problem.offered.first) + 4 * size * gain.shape[1])
                if not len(columns) or comparisons(part) > _MOST_REPAIR_COMPARISONS:
                    continue
                now = np.where(assignment[rows] >= 0, np.searchsorted(columns, assignment[rows]), -1)
                better, _ = ExactSearch(part).improve(now, budget.share(_EACH))
                if better is not now:
                    assignment[rows] = np.where(better >= 0, columns[better], -1)
                    improved = True
    return assignment


def _seeds(problem: Problem, assignment: Ints, gain: Ints) -> list[int]:
    """Rows that lose a link on either side, or that another column would serve better."""
    first, second, _ = problem.wanted
    kept = problem.links_kept(assignment) > 0
    size, width = gain.shape
    unused = np.bincount(problem.offered.first, minlength=width) - np.bincount(assignment[first[kept]], minlength=width)
    held = np.where(assignment >= 0, gain[np.arange(size), assignment], 0)
    loses = np.bincount(first, ~kept & (assignment[second] >= 0), size) > 0
    urgency = 2 * ((assignment >= 0) & (unused[assignment] > 0)) + (gain.max(axis=1) > held) + loses
    return [int(row) for row in np.argsort(-urgency, kind="stable") if urgency[row]]


def _circle(seed: int, size: int, assignment: Ints, gain: Ints, neighbours: list[Ints]) -> Ints:
    """Breadth first, through a row's neighbours and through the holders of the columns that it likes best."""
    holder = {column: row for row, column in enumerate(assignment.tolist())}
    circle = [seed]
    for row in circle:
        liked = [column for column in np.argsort(-gain[row], kind="stable")[:3].tolist() if gain[row, column]]
        rivals = [holder[column] for column in liked if column in holder]
        circle.extend(
            other for other in dict.fromkeys([*rivals, *neighbours[row][:size].tolist()]) if other not in circle
        )
        if len(circle) >= size:
            break
    return np.sort(circle[:size])


# Raise this with any change that can alter an alignment: it is part of every signature.
REVISION = 2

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
