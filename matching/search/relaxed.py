"""Good assignments for groups too large to search, by passing evidence between neighbours."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sgeval.matching.problem import Ints, Problem, hungarian
from sgeval.matching.search.budget import Budget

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
