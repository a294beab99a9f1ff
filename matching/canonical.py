"""An order of a scene's objects that follows from its content, so that no result depends on ids or input order."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from sgeval.matching.scene import Links, Scene

# For each object, the kind of link to each neighbour.
_Neighbours = list[dict[int, int]]


def canonical_order(scene: Scene) -> list[int]:
    """Objects are told apart by their own facts, then by their neighbours', and only then by their boxes."""
    objects = scene.objects
    colors = _ranks([(item.concept, item.traits, scene.links.get((n, n), ())) for n, item in enumerate(objects)])
    count = Counter(colors)
    if len(count) == len(colors):
        return sorted(range(len(colors)), key=colors.__getitem__)
    # One look at the neighbours settles most ties.
    around: list[list[tuple[Links, int]]] = [[] for _ in objects]
    for (first, second), links in scene.links.items():
        around[first].append((links, colors[second]))
    keys = [
        (color, *sorted(near)) if count[color] > 1 else (color,) for color, near in zip(colors, around, strict=True)
    ]
    if len(set(keys)) == len(keys):
        return sorted(range(len(keys)), key=keys.__getitem__)
    neighbours: _Neighbours = [{} for _ in objects]
    for (first, second), kind in zip(scene.links, _ranks(list(scene.links.values())), strict=True):
        if first != second:
            neighbours[first][second] = kind
    boxes = [item.node.box or () for item in objects]
    parts = []
    for members in _components(neighbours):
        local = {member: index for index, member in enumerate(members)}
        near = [{local[other]: kind for other, kind in neighbours[member].items()} for member in members]
        rank = _individual_ranks([colors[m] for m in members], near, [boxes[m] for m in members])
        order = sorted(range(len(members)), key=rank.__getitem__)
        shape = [(colors[members[n]], sorted((rank[other], kind) for other, kind in near[n].items())) for n in order]
        parts.append((shape, [boxes[members[n]] for n in order], [members[n] for n in order]))
    return [member for _, _, members in sorted(parts) for member in members]


def _ranks(keys: Sequence[Any]) -> list[int]:
    rank = {key: index for index, key in enumerate(sorted(set(keys)))}
    return [rank[key] for key in keys]


def _components(neighbours: _Neighbours) -> list[list[int]]:
    seen: set[int] = set()
    components = []
    for start in range(len(neighbours)):
        if start not in seen:
            seen.add(start)
            members = [start]
            for member in members:
                members += (fresh := neighbours[member].keys() - seen)
                seen |= fresh
            components.append(members)
    return components


def _refined(colors: list[int], neighbours: _Neighbours) -> list[int]:
    """Split objects of one colour whose neighbours differ, until none do."""
    while True:
        count = Counter(colors)
        if len(count) == len(colors):
            return _ranks(colors)
        finer = _ranks(
            [
                (color, *sorted([(kind, colors[other]) for other, kind in near.items()]))
                if count[color] > 1
                else (color,)
                for color, near in zip(colors, neighbours, strict=True)
            ]
        )
        if max(finer) + 1 == len(count):
            return finer
        colors = finer


def _individual_ranks(colors: list[int], neighbours: _Neighbours, boxes: Sequence[tuple[float, ...]]) -> list[int]:
    colors, measured = _refined(colors, neighbours), False
    while max(colors) + 1 < len(colors):
        tied = min((count, color) for color, count in Counter(colors).items() if count > 1)[1]
        cell = sorted((n for n, color in enumerate(colors) if color == tied), key=boxes.__getitem__)
        marks: Sequence[Any]
        if _interchangeable(cell, neighbours):
            place = {member: index for index, member in enumerate(cell)}
            marks = [place.get(n, 0) for n in range(len(colors))]
        elif not measured:
            # Neighbours alone cannot tell apart the objects of a regular graph; distances mostly can.
            marks, measured = _distance_profiles(neighbours), True
        else:
            marks = [n != cell[0] for n in range(len(colors))]
        colors = _refined(_ranks(list(zip(colors, marks, strict=True))), neighbours)
    return colors


def _interchangeable(cell: list[int], neighbours: _Neighbours) -> bool:
    """Whether swapping any two leaves the scene as it was."""
    members = set(cell)
    inside = [kind for member in cell for other, kind in neighbours[member].items() if other in members]
    if inside and (len(inside) < len(cell) * (len(cell) - 1) or len(set(inside)) > 1):
        return False
    outside = ({other: kind for other, kind in neighbours[member].items() if other not in members} for member in cell)
    first = next(outside)
    return all(other == first for other in outside)


def _distance_profiles(neighbours: _Neighbours) -> list[bytes]:
    ends = np.array([(n, other) for n, near in enumerate(neighbours) for other in near], dtype=np.int32).T
    distances = shortest_path(sparse.csr_array((np.ones(ends.shape[1]), tuple(ends))), method="D", unweighted=True)
    return [np.bincount(row).astype(">u4").tobytes() for row in distances.astype(int)]
