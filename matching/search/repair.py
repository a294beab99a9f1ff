"""Improving a large assignment by solving a few rows at a time exactly."""

import numpy as np

from sgeval.matching.problem import Ints, Problem
from sgeval.matching.search.bound import comparisons
from sgeval.matching.search.budget import Budget
from sgeval.matching.search.exact import ExactSearch

_SIZES = (6, 12, 24, 48)
_EACH = 1_500_000
_MOST_COMPARISONS = 250_000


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
                if not len(columns) or comparisons(part) > _MOST_COMPARISONS:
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
