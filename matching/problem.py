"""Alignment as numbers: what each pairing of nodes gains, alone and together with another."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from matching.grading import grade_attribute, grade_link, links_by_pair
from matching.scene import Scene
from sgcore.facts import PASS_GRADE
from sgcore.lexicon import Lexicon

Ints = NDArray[np.int64]
T = TypeVar("T", bound=Hashable)

# One more preserved fact outweighs closer wording of the others.
_FACT = 10_000


@dataclass(frozen=True)
class Problem:
    """`node_gain[i, j]` is 0 where the labels cannot match.

    Each term says that reference pair `pair`, which is (i, k), gains `gain` if i goes to j and k goes to l.
    Terms are listed from both ends.
    """

    node_gain: Ints
    pair: Ints
    i: Ints
    j: Ints
    k: Ints
    l: Ints  # noqa: E741
    gain: Ints

    def value(self, assignment: Ints) -> int:
        """`assignment[i]` is a generated node, or -1."""
        rows = np.flatnonzero(assignment >= 0)
        held = (assignment[self.i] == self.j) & (assignment[self.k] == self.l)
        return int(self.node_gain[rows, assignment[rows]].sum() + self.gain[held].sum() // 2)


def _gain(grade: int) -> int:
    return _FACT + grade if grade >= PASS_GRADE else 0


def _table(rows: Sequence[T], columns: Sequence[T], gain: Callable[[T, T], int]) -> Ints:
    """`gain` is called once for each distinct row and column."""
    row_ids = {row: index for index, row in enumerate(dict.fromkeys(rows))}
    column_ids = {column: index for index, column in enumerate(dict.fromkeys(columns))}
    distinct = np.array([gain(row, column) for row in row_ids for column in column_ids], dtype=np.int64)
    distinct = distinct.reshape(len(row_ids), len(column_ids))
    return distinct[[row_ids[row] for row in rows]][:, [column_ids[column] for column in columns]]


def pose_problem(reference: Scene, generated: Scene, lexicon: Lexicon) -> Problem:
    wanted, offered = links_by_pair(reference), links_by_pair(generated)
    label_gain = _table(
        [item.concept for item in reference.objects],
        [item.concept for item in generated.objects],
        lambda gold, given: _gain(lexicon.labels.grade(gold, given)),
    )
    own_gain = _table(
        [(item.attributes, wanted.get((n, n), ())) for n, item in enumerate(reference.objects)],
        [(item.attributes, offered.get((n, n), ())) for n, item in enumerate(generated.objects)],
        lambda gold, given: (
            sum(_gain(grade_attribute(attribute, given[0], lexicon)) for attribute in gold[0])
            + sum(_gain(grade_link(link, given[1], lexicon)) for link in gold[1])
        ),
    )
    allowed = label_gain > 0
    pairs = [[pair for pair in links if pair[0] != pair[1]] for links in (wanted, offered)]
    link_gain = _table(
        [wanted[pair] for pair in pairs[0]],
        [offered[pair] for pair in pairs[1]],
        lambda gold, given: sum(_gain(grade_link(link, given, lexicon)) for link in gold),
    )
    (i, k), (j, l) = (np.array(side, dtype=np.int64).reshape(-1, 2).T for side in pairs)  # noqa: E741
    pair, other = np.nonzero((link_gain > 0) & allowed[i][:, j] & allowed[k][:, l])
    node_gain = np.where(allowed, label_gain + own_gain, 0)
    return Problem(node_gain, pair, i[pair], j[other], k[pair], l[other], link_gain[pair, other])
