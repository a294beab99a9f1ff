"""Two scenes, posed as a problem whose value counts the reference facts that an alignment preserves."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np

from matching.grading import Grader, Links
from matching.problem import Ints, Pairs, Problem
from matching.scene import Scene, SceneObject
from sgcore.facts import PASS_GRADE

T = TypeVar("T", bound=Hashable)

# One more preserved fact outweighs any closeness of wording in graphs of up to 30,000 facts.
FACT = 1 << 16


def _gain(grade: int) -> int:
    return FACT + grade - PASS_GRADE if grade >= PASS_GRADE else 0


def _numbered(items: Sequence[T]) -> tuple[list[T], Ints]:
    """The distinct items, and each item's place among them."""
    places: dict[T, int] = {}
    numbers = [places.setdefault(item, len(places)) for item in items]
    return list(places), np.array(numbers, dtype=np.int64)


def _table(rows: Sequence[T], columns: Sequence[T], gain: Callable[[T, T], int]) -> Ints:
    return np.array([gain(row, column) for row in rows for column in columns], dtype=np.int64).reshape(
        len(rows), len(columns)
    )


def _pairs(scene: Scene) -> tuple[list[Links], Pairs]:
    ends = sorted(pair for pair in scene.links if pair[0] != pair[1])
    kinds, numbers = _numbered([scene.links[pair] for pair in ends])
    first, second = np.array(ends, dtype=np.int64).reshape(-1, 2).T
    return kinds, Pairs(first, second, numbers)


def pose_problem(reference: Scene, generated: Scene, grader: Grader) -> Problem:
    def link_gain(wanted: Links, offered: Links) -> int:
        return sum(map(_gain, grader.links(wanted, offered)))

    (labels, rows), (other_labels, columns) = (
        _numbered([o.concept for o in s.objects]) for s in (reference, generated)
    )
    node_gain = _table(labels, other_labels, lambda gold, given: _gain(grader.label(gold, given)))[rows][:, columns]
    node_gain[:, _repeats(generated, reference)] = 0
    for row, item in enumerate(reference.objects):
        loops = reference.links.get((row, row))
        if item.attributes or loops:
            for column in np.flatnonzero(node_gain[row]).tolist():
                offered = generated.objects[column].attributes
                gain = (
                    sum(_gain(grader.attribute(attribute, offered)) for attribute in item.attributes) if offered else 0
                )
                node_gain[row, column] += gain + (
                    link_gain(loops, generated.links.get((column, column), ())) if loops else 0
                )
    (kinds, wanted), (other_kinds, offered_pairs) = _pairs(reference), _pairs(generated)
    return Problem(node_gain, wanted, offered_pairs, _table(kinds, [*other_kinds, ()], link_gain))


def _place(item: SceneObject) -> Hashable:
    return item.concept, item.node.box, item.node.mask and str(item.node.mask.counts), item.traits


def _coincident(scene: Scene) -> list[list[int]]:
    places: dict[Hashable, list[int]] = {}
    for position, item in enumerate(scene.objects):
        if item.node.box or item.node.mask:
            places.setdefault(_place(item), []).append(position)
    return [positions for positions in places.values() if len(positions) > 1]


def _repeats(generated: Scene, reference: Scene) -> list[int]:
    """One object listed twice, in the very same place, must not stand in for two, unless the reference does so too."""
    groups = _coincident(generated)
    if not groups or _coincident(reference):
        return []
    degree = np.bincount([first for first, _ in generated.links], minlength=len(generated.objects))
    return [position for group in groups for position in sorted(group, key=lambda position: -degree[position])[1:]]


def box_gains(reference: Scene, generated: Scene) -> Ints | None:
    """How near each two boxes are, from 0 to 1,000, as shares of their images where both sizes are known."""
    if not all(any(item.node.box for item in scene.objects) for scene in (reference, generated)):
        return None
    scenes = (reference, generated)
    boxes = [np.array([item.node.box or (np.nan,) * 4 for item in scene.objects]) for scene in scenes]
    if reference.size and generated.size:
        boxes = [side / np.tile(size, 2) for side, size in zip(boxes, (reference.size, generated.size), strict=True)]
    distance = sum(np.abs(boxes[0][:, None, corner] - boxes[1][None, :, corner]) for corner in range(4))
    return np.nan_to_num(1000 * (1 - distance / (np.nanmax(distance) or 1))).astype(np.int64)
