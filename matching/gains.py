"""Two scenes, posed as a problem whose value counts the reference facts that an alignment preserves."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np

from sgcore.facts import PASS_GRADE, TOP_GRADE
from sgeval.matching.grading import Grader
from sgeval.matching.problem import Ints, Pairs, Problem
from sgeval.matching.scene import Links, Scene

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
