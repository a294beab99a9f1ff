"""Where the name of each point goes. All is in points, and a box or a segment is x0, y0, x1, y1."""

import numpy as np

from sgcore.protocols import Floats, Mask

# From a point to its name. Beyond the first, a line leads from one to the other.
_GAPS = np.array([4.5, 9, 14, 21, 30, 42, 58])
_ANGLES = np.arange(24) * np.pi / 12
# What each fault costs, beside a point of distance at 1.
_OVERLAP, _STRUCK, _PASSES_MARK, _ON_LINE, _CROSSING, _AMBIGUOUS = 5000, 600, 60, 40, 25, 30
_TRIES, _SWEEPS = 24, 6


def arrange(spots: Floats, sizes: Floats, frame: Floats, taken: Floats, lines: Floats) -> tuple[Floats, Floats]:
    """A box for each name, and its leader, which has no length where the name is right beside its point.

    `taken` are boxes to keep clear of, the points' own marks first. `lines` are segments, better not written over.
    """
    places = [_places(spot, size) for spot, size in zip(spots, sizes, strict=True)]
    boxes, leaders = (np.array(part) for part in zip(*places, strict=True))
    alone = np.array([_cost_alone(at, boxes[at], leaders[at], frame, taken, lines) for at in range(len(spots))])
    every, random = np.arange(len(spots)), np.random.default_rng(0)

    def costs(at: int, chosen: np.ndarray) -> Floats:
        others = every[(every != at) & (chosen >= 0)]
        beside = _cost_beside(boxes[at], leaders[at], boxes[others, chosen[others]], leaders[others, chosen[others]])
        return np.asarray(alone[at] + beside)

    def settle() -> tuple[float, list[int]]:
        """Each name in turn takes its best place, until none moves. The order decides where that ends."""
        chosen, order = np.full(len(spots), -1), random.permutation(every).tolist()
        for _ in range(_SWEEPS):
            before = chosen.copy()
            for at in order:
                chosen[at] = costs(at, chosen).argmin()
            if (chosen == before).all():
                break
        return sum(costs(at, chosen)[chosen[at]] for at in order), list(chosen)

    _, best = min(settle() for _ in range(min(_TRIES, 2 * len(spots))))
    return boxes[every, best], leaders[every, best]


def _places(spot: Floats, size: Floats) -> tuple[Floats, Floats]:
    ways = np.tile(np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1), (len(_GAPS), 1))
    gaps = np.repeat(_GAPS, len(_ANGLES))[:, None]
    ends = spot + ways * gaps
    centres = ends + np.clip(2 * ways, -1, 1) * size / 2
    starts = np.broadcast_to(spot, ends.shape)
    leaders = np.hstack([starts, np.where(gaps > _GAPS[0], ends, starts)])
    return np.hstack([centres - size / 2, centres + size / 2]), leaders


def _cost_alone(at: int, boxes: Floats, leaders: Floats, frame: Floats, taken: Floats, lines: Floats) -> Floats:
    outside = (boxes[:, :2] < frame[:2]).any(axis=1) | (boxes[:, 2:] > frame[2:]).any(axis=1)
    others, length = np.delete(taken, at, axis=0), np.hypot(*(leaders[:, 2:] - leaders[:, :2]).T)
    # A name is read as that of any mark that it is close to, and all the more with no leader.
    close = _overlaps(boxes + np.array([-5, -3, 5, 3]), others).any(axis=1) * np.where(length == 0, 2, 1)
    return np.asarray(
        _OVERLAP * (outside + _overlaps(boxes, taken).sum(axis=1))
        + _PASSES_MARK * _cuts(leaders, others).sum(axis=1)
        + _ON_LINE * _cuts(lines, boxes).any(axis=0)
        + _AMBIGUOUS * close
        + length
        + np.abs(boxes[:, 1] + boxes[:, 3] - 2 * leaders[:, 1]) / 20  # level with its point reads best
    )


def _cost_beside(boxes: Floats, leaders: Floats, other_boxes: Floats, other_leaders: Floats) -> Floats:
    struck = _cuts(leaders, other_boxes).sum(axis=1) + _cuts(other_leaders, boxes).sum(axis=0)
    crossed = _straddles(leaders, other_leaders) & _straddles(other_leaders, leaders).T
    return np.asarray(
        _OVERLAP * _overlaps(boxes, other_boxes).sum(axis=1) + _STRUCK * struck + _CROSSING * crossed.sum(axis=1)
    )


def _overlaps(boxes: Floats, others: Floats) -> Mask:
    ours = boxes[:, None]
    return np.asarray(((ours[..., :2] < others[:, 2:]) & (ours[..., 2:] > others[:, :2])).all(axis=2))


def _cuts(segments: Floats, boxes: Floats) -> Mask:
    """Whether each segment enters each box."""
    start, way = segments[:, None, :2], segments[:, None, 2:] - segments[:, None, :2]
    one, other = ((edge - start) / np.where(way == 0, 1e-12, way) for edge in (boxes[:, :2], boxes[:, 2:]))
    enters, leaves = np.minimum(one, other).max(axis=2), np.maximum(one, other).min(axis=2)
    return np.asarray(np.maximum(enters, 0) < np.minimum(leaves, 1))


def _straddles(segments: Floats, others: Floats) -> Mask:
    """Whether each of the others has an end on either side of each segment's line."""
    start, way = segments[:, None, :2], segments[:, None, 2:] - segments[:, None, :2]
    one, other = (
        way[..., 0] * end[..., 1] - way[..., 1] * end[..., 0] for end in (others[:, :2] - start, others[:, 2:] - start)
    )
    return np.asarray(one * other < 0)
