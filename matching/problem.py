"""Alignment as numbers: what each pairing of nodes gains, alone and together with another."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgeval.matching.grading import Grader
from sgeval.matching.scene import Links, Scene

# Alignment as numbers: what each pairing of nodes gains, alone and together with another.
#
# Rows are reference nodes and columns are generated ones. An assignment gives each row a column, or -1.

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


# Two scenes, posed as a problem whose value counts the reference facts that an alignment preserves.

T = TypeVar("T", bound=Hashable)

# One more preserved fact outweighs any closeness of wording in graphs of up to 30,000 facts.
FACT = 1 << 16
_REMEMBERED_KINDS = 1000


def _gain(grade: int) -> int:
    return FACT + grade - PASS_GRADE if grade >= PASS_GRADE else 0


_GAIN = np.array([_gain(grade) for grade in range(TOP_GRADE + 1)])


def _numbered(items: Sequence[T]) -> tuple[list[T], Ints]:
    """The distinct items, and each item's place among them."""
    places: dict[T, int] = {}
    numbers = [places.setdefault(item, len(places)) for item in items]
    return list(places), np.array(numbers, dtype=np.int64)


def _pairs(scene: Scene) -> tuple[list[Links], Pairs]:
    ends = sorted(pair for pair in scene.links if pair[0] != pair[1])
    kinds, numbers = _numbered([scene.links[pair] for pair in ends])
    first, second = np.array(ends, dtype=np.int64).reshape(-1, 2).T
    return kinds, Pairs(first, second, numbers)


class Gains:
    """Remembers, from pair to pair, what each set of links gains from another."""

    def __init__(self, grader: Grader) -> None:
        self._grader = grader
        self._numbers: dict[Links, int] = {}
        self._link_gains: dict[int, dict[int, int]] = {}

    def pose(self, reference: Scene, generated: Scene) -> Problem:
        (kinds, wanted), (other_kinds, offered) = _pairs(reference), _pairs(generated)
        return Problem(
            self._node_gain(reference, generated), wanted, offered, self._link_table(kinds, [*other_kinds, ()])
        )

    def _node_gain(self, reference: Scene, generated: Scene) -> Ints:
        grader = self._grader
        (ours, rows), (theirs, columns) = (_numbered([o.concept for o in s.objects]) for s in (reference, generated))
        by_label = np.array([grader.label(gold, given) for gold in ours for given in theirs], dtype=np.int64)
        gain = _GAIN[by_label].reshape(len(ours), len(theirs))[rows][:, columns]
        cells = np.nonzero(gain)
        own = []
        for row, column in zip(*(side.tolist() for side in cells), strict=True):
            offered = generated.objects[column].attributes
            grades = (
                [grader.attribute(wanted, offered) for wanted in reference.objects[row].attributes] if offered else []
            )
            if loops := reference.links.get((row, row)):
                grades += grader.links(loops, generated.links.get((column, column), ()))
            own.append(sum(map(_gain, grades)))
        gain[cells] += np.array(own, dtype=np.int64)
        return gain

    def _link_table(self, wanted: Sequence[Links], offered: Sequence[Links]) -> Ints:
        """By number, because hashing the links for every cell would cost more than the search."""
        if len(self._numbers) > _REMEMBERED_KINDS:
            self._numbers, self._link_gains = {}, {}
        rows, columns = (
            [self._numbers.setdefault(kind, len(self._numbers)) for kind in side] for side in (wanted, offered)
        )
        table: list[int] = []
        needed = set(columns)
        for row, ours in zip(rows, wanted, strict=True):
            known = self._link_gains.setdefault(row, {})
            if not needed <= known.keys():
                for column, theirs in zip(columns, offered, strict=True):
                    if column not in known:
                        known[column] = sum(map(_gain, self._grader.links(ours, theirs)))
            table += map(known.__getitem__, columns)
        return np.array(table, dtype=np.int64).reshape(len(rows), len(columns))


def box_gains(reference: Scene, generated: Scene) -> Ints | None:
    """How near each two boxes are, from 0 to 1,000, as shares of their images where both sizes are known."""
    if not all(any(item.node.box for item in scene.objects) for scene in (reference, generated)):
        return None
    scenes = (reference, generated)
    boxes = [np.array([item.node.box or (np.nan,) * 4 for item in scene.objects]) for scene in scenes]
    if reference.size and generated.size:
        boxes = [side / np.tile(size, 2) for side, size in zip(boxes, (reference.size, generated.size), strict=True)]
    distance = sum(np.abs(boxes[0][:, None, corner] - boxes[1][None, :, corner]) for corner in range(4))
    return np.asarray(np.nan_to_num(1000 * (1 - distance / (np.nanmax(distance) or 1))), dtype=np.int64)
