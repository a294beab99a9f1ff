"""Hungarian assignment on labels, attributes and relations."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from matching.problem import Ints, Problem

_ROUNDS = 20


def assign(problem: Problem) -> Ints:
    """Assign on the relations that each pairing could keep, then settle on those that it does keep."""
    assignment = _hungarian(problem.node_gain + _possible_gain(problem) // 2)
    for _ in range(_ROUNDS):
        held = assignment[problem.k] == problem.l
        gain = problem.node_gain.copy()
        np.add.at(gain, (problem.i[held], problem.j[held]), problem.gain[held])
        candidate = _hungarian(gain)
        if problem.value(candidate) <= problem.value(assignment):
            break
        assignment = candidate
    return assignment


def _possible_gain(problem: Problem) -> Ints:
    rows, columns = problem.node_gain.shape
    best = np.zeros((problem.pair.max(initial=0) + 1, columns), dtype=np.int64)
    np.maximum.at(best, (problem.pair, problem.j), problem.gain)
    pairs, first = np.unique(problem.pair, return_index=True)
    gain = np.zeros((rows, columns), dtype=np.int64)
    np.add.at(gain, problem.i[first], best[pairs])
    return gain


def _hungarian(gain: Ints) -> Ints:
    rows, columns = linear_sum_assignment(gain, maximize=True)
    assignment = np.full(len(gain), -1)
    assignment[rows] = np.where(gain[rows, columns] > 0, columns, -1)
    return assignment
