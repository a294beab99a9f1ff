"""How two boxes lie towards each other. Each layout reads "the subject is ... the target", and holds above a half."""

from collections.abc import Callable
from math import hypot, sqrt
from typing import NamedTuple

from sgcore.graph import lead_of
from sgcore.protocols import Box
from sgeval.extractors.relations.proposals import ramp


class PlacedBox(NamedTuple):
    """`is_cut_off` by the lower edge of the image. A region is such as the sky, and a ground a road."""

    box: Box
    is_cut_off: bool = False
    is_region: bool = False
    is_worn: bool = False
    is_part: bool = False
    is_ground: bool = False

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    @property
    def bottom(self) -> float:
        return self.box[3]


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def share_inside(box: Box, other: Box) -> float:
    return max(_shared(box, other, 0), 0) * max(_shared(box, other, 1), 0) / area(box)


def union(first: Box, second: Box) -> Box:
    return min(first[0], second[0]), min(first[1], second[1]), max(first[2], second[2]), max(first[3], second[3])


def _shared(first: Box, second: Box, axis: int) -> float:
    """The length that both cover along x (0) or y (1), or minus the gap between them."""
    return min(first[axis + 2], second[axis + 2]) - max(first[axis], second[axis])


def _before(s: PlacedBox, t: PlacedBox, axis: int) -> float:
    return lead_of(s.box, t.box, axis)


def _gap(s: PlacedBox, t: PlacedBox) -> float:
    return hypot(*(min(_shared(s.box, t.box, axis), 0) for axis in (0, 1)))


def _across(s: PlacedBox, t: PlacedBox) -> float:
    return _shared(s.box, t.box, 0) / min(s.width, t.width)


def left(s: PlacedBox, t: PlacedBox) -> float:
    return ramp(_before(s, t, 0), 0, 0.2)


def touching(s: PlacedBox, t: PlacedBox) -> float:
    return ramp(_gap(s, t) / sqrt(min(area(s.box), area(t.box))), 0.5, 0)


def near(s: PlacedBox, t: PlacedBox) -> float:
    return ramp(_gap(s, t) / sqrt(max(area(s.box), area(t.box))), 2, 0)


def higher(s: PlacedBox, t: PlacedBox) -> float:
    return ramp(_before(s, t, 1), 0, 0.16)


def beside(s: PlacedBox, t: PlacedBox) -> float:
    level = _shared(s.box, t.box, 1) / min(s.height, t.height)
    stacked = 0 if s.is_region or t.is_region else min(ramp(_across(s, t), 0.7, 1), ramp(level, 0.6, 0))
    return min(near(s, t), 1 - stacked)


def larger(s: PlacedBox, t: PlacedBox) -> float:
    return ramp(area(s.box) / area(t.box), 0.9, 1.5)


def taller(s: PlacedBox, t: PlacedBox) -> float:
    return ramp(s.height / t.height, 0.9, 1.3)


def _within(s: PlacedBox, t: PlacedBox) -> float:
    return min(ramp(share_inside(s.box, t.box), 0.3, 0.9), ramp(area(t.box) / area(s.box), 0.8, 1.2))


def _rests(s: PlacedBox, t: PlacedBox) -> float:
    if t.is_worn or (s.is_region and not t.is_region):
        return 0
    if t.is_ground and not s.is_ground:
        return min(ramp((s.bottom - t.box[1]) / s.height, -0.4, 0), ramp((t.bottom - s.bottom) / s.height, -1, 0))
    # A board is no lower than the feet on it, but anything taller must reach further down than what it bears.
    is_flat = t.is_region or t.is_cut_off or t.height < 0.5 * s.height
    lower = t.bottom - s.bottom
    bears = ramp(lower / s.height, -0.3, 0) if is_flat else ramp(lower / t.height, 0, 0.15)
    return min(touching(s, t), ramp(_across(s, t), 0.2, 0.7), ramp(_before(s, t, 1), 0, 0.1), bears)


def on(s: PlacedBox, t: PlacedBox) -> float:
    """On top of the target, or on its face. What is at its foot is under it or before it, unless it belongs there."""
    if s.is_ground and not t.is_region and area(s.box) > 0.5 * area(t.box):
        return 0
    belongs = s.is_worn or s.is_part or t.is_region or t.is_cut_off
    at_foot = min(ramp((t.bottom - s.bottom) / t.height, 0.2, 0), ramp(_before(t, s, 1), 0.05, 0.15))
    return max(_rests(s, t), min(_within(s, t), 1 if belongs else 1 - at_foot))


def over(s: PlacedBox, t: PlacedBox) -> float:
    in_line = ramp(_shared(s.box, t.box, 0) / max(s.width, t.width), -0.6, 0)
    return max(min(higher(s, t), in_line), min(on(s, t), ramp(_before(s, t, 1), -0.1, 0)))


def inside(s: PlacedBox, t: PlacedBox) -> float:
    """It may stick out at the top, as a spoon does from a bowl."""
    sunk = 1 if t.is_region else ramp(_shared(s.box, t.box, 1) / s.height, 0, 0.3)
    return max(_within(s, t), min(_rests(s, t), sunk))


def wears(s: PlacedBox, t: PlacedBox) -> float:
    return min(ramp(share_inside(t.box, s.box), 0, 0.6), ramp(area(s.box) / area(t.box), 0.8, 1.2))


def has(s: PlacedBox, t: PlacedBox) -> float:
    return min(touching(s, t), ramp(area(s.box) / area(t.box), 0.8, 1.2))


def hanging(s: PlacedBox, t: PlacedBox) -> float:
    return min(touching(s, t), max(_within(s, t), ramp(_before(t, s, 1), 0, 0.1)))


def in_front(s: PlacedBox, t: PlacedBox) -> float:
    """On common ground, what reaches lower is nearer. Of two that overlap, the smaller shows because it is nearer."""
    lower = (s.bottom - t.bottom) / max(s.height, t.height)
    return ramp(lower + 0.2 * (share_inside(s.box, t.box) - share_inside(t.box, s.box)), -0.3, 0.3)


class BoxLayout(NamedTuple):
    """`predicate` tells of it in a graph, if it has a direction. Within `doubt` of a half, it cannot be told."""

    measure: Callable[[PlacedBox, PlacedBox], float]
    predicate: str | None = None
    doubt: float = 0


LAYOUTS = {
    "left": BoxLayout(left, "left of"),
    "over": BoxLayout(over, "over"),
    "higher": BoxLayout(higher, "higher than"),
    "top": BoxLayout(lambda s, t: min(has(t, s), higher(s, t)), "at the top of"),
    "bottom": BoxLayout(lambda s, t: min(has(t, s), higher(t, s)), "at the bottom of"),
    "on": BoxLayout(on, "on"),
    "in": BoxLayout(inside, "in"),
    "in_front": BoxLayout(in_front, "in front of", doubt=0.04),
    "wears": BoxLayout(wears, "has"),
    "has": BoxLayout(has, "has"),
    "part": BoxLayout(lambda s, t: has(t, s), "attached to"),
    "hanging": BoxLayout(hanging, "attached to"),
    "larger": BoxLayout(larger, "larger than"),
    "taller": BoxLayout(taller, "taller than"),
    "beside": BoxLayout(beside),
    "near": BoxLayout(near),
    "touching": BoxLayout(touching),
    "outside": BoxLayout(lambda s, t: 1 - inside(s, t)),
    "far": BoxLayout(lambda s, t: 1 - near(s, t)),
    "anywhere": BoxLayout(lambda s, t: 1),
    "undecided": BoxLayout(lambda s, t: 0.5, doubt=1),
}
