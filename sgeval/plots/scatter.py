"""A named point for each model, with its intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.plots.entries import MARK, Entry
from sgeval.plots.style import BLUE, INK, MUTED, POINTS, SMALL, width_of

# Names beside points. They are placed at each drawing, so they stay apart when the size or the limits change.

SIZE = SMALL + 0.5

# Lengths are in points. Boxes are rows of left, bottom, right and top.
_REACHES = np.array([5, 8, 13, 19, 26, 34, 44, 56, 70, 86])
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_NEEDS_LEADER = 8
_MARKER = 3.5
_COLLISION, _CROSSING, _ON_LINE, _AMBIGUOUS = 5000, 45, 2.5, 25
_SWEEPS = 5


class PointLabels(Artist):
    zorder = -1  # drawn first, to place the labels before they are

    def __init__(self, ax: Axes, points: Floats, names: Sequence[str]) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._ax, self._points = ax, points
        self._sizes = np.array([(width_of(name, SIZE) + 2, SIZE + 1.5) for name in names])
        self._fixed = list(ax.texts)
        leader = {"arrowstyle": "-", "color": MUTED, "lw": 0.4, "shrinkA": 0, "shrinkB": _MARKER, "patchA": None}
        self._labels, self._leaders = [], []
        for name, (x, y) in zip(names, points, strict=True):
            self._leaders.append(ax.annotate("", (x, y), (0, 0), textcoords="offset points", arrowprops=leader))
            self._labels.append(ax.annotate(name, (x, y), (0, 0), textcoords="offset points", size=SIZE, color=INK))
            self._labels[-1].set(ha="center", va="center", zorder=6, in_layout=False)
            self._leaders[-1].set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        ax, scale = self._ax, self._ax.figure.dpi / POINTS
        points, frame = ax.transData.transform(self._points) / scale, np.divide(ax.bbox.extents, scale)
        fixed = [np.divide(text.get_window_extent(renderer).extents, scale) for text in self._fixed]
        paths = [line.get_transform().transform(line.get_xydata()) / scale for line in ax.lines]
        ink = np.concatenate([np.empty((0, 2)), *(_traced(path, frame) for path in paths if len(path) > 1)])
        boxes, ends = place(points, self._sizes, frame, np.reshape(fixed, (-1, 4)), ink)
        for label, leader, point, box, end in zip(self._labels, self._leaders, points, boxes, ends, strict=True):
            label.xyann, leader.xyann = tuple((box[:2] + box[2:]) / 2 - point), tuple(end - point)
            leader.set_visible(bool(np.hypot(*(end - point)) > _NEEDS_LEADER - 1))


def place(points: Floats, sizes: Floats, frame: Floats, fixed: Floats, ink: Floats) -> tuple[Floats, Floats]:
    """Each label's box, and where its leader meets it. Each in turn takes its cheapest place, given the others'."""
    directions = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_REACHES), 1))
    reaches = np.repeat(_REACHES, len(_ANGLES))
    obstacles = np.vstack([fixed, np.hstack([points - _MARKER, points + _MARKER])])
    options = []
    for at, (point, size) in enumerate(zip(points, sizes, strict=True)):
        ends = point + directions * reaches[:, None]
        centres = ends + np.clip(directions * 2, -1, 1) * size / 2
        boxes = np.hstack([centres - size / 2, centres + size / 2])
        outside = (boxes[:, :2] < frame[:2]).any(axis=1) | (boxes[:, 2:] > frame[2:]).any(axis=1)
        others = np.delete(points, at, axis=0)
        # Without a leader, a name belongs to the nearest point.
        close = _overlaps(boxes, np.hstack([others - _NEEDS_LEADER, others + _NEEDS_LEADER])).any(axis=1)
        costs = (
            reaches
            + 2 * np.abs(directions[:, 1])
            + _COLLISION * (outside + _overlaps(boxes, obstacles).sum(axis=1))
            + _ON_LINE * np.minimum(_overlaps(boxes, np.hstack([ink, ink])).sum(axis=1), 16)
            + _AMBIGUOUS * close * np.where(reaches < _NEEDS_LEADER, 1, 0.3)
            + _CROSSING / 3 * _crosses(point, ends, np.delete(obstacles, len(fixed) + at, axis=0)).sum(axis=1)
        )
        options.append((boxes, ends, costs))
    crowding = np.exp(-np.linalg.norm(points[:, None] - points, axis=2) / 20).sum(axis=1)
    placed, tips = np.full((len(points), 4), np.nan), np.full((len(points), 2), np.nan)
    for at in np.tile(np.argsort(-crowding, kind="stable"), _SWEEPS):
        boxes, ends, costs = options[at]
        placed[at] = tips[at] = np.nan
        crossings = _crosses(points[at], ends, placed).sum(axis=1) + _crosses(points, tips, boxes).sum(axis=0)
        crossings = crossings + _intersect(points[at], ends, points, tips).sum(axis=1) / 2
        best = np.argmin(costs + _COLLISION * _overlaps(boxes, placed).sum(axis=1) + 2 * _CROSSING * crossings)
        placed[at], tips[at] = boxes[best], ends[best]
    return placed, tips


def _overlaps(first: Floats, second: Floats) -> Floats:
    one, other = first[:, None], second[None]
    return np.asarray(((one[..., :2] < other[..., 2:]) & (other[..., :2] < one[..., 2:])).all(axis=2), dtype=float)


def _crosses(starts: Floats, ends: Floats, boxes: Floats) -> Floats:
    """For each line and box, whether the line passes through."""
    steps = np.linspace(0.1, 1, 14)[:, None, None]
    along = (starts + steps * (ends - starts)).reshape(-1, 2)
    return np.asarray(_overlaps(np.hstack([along, along]), boxes).reshape(len(steps), len(ends), -1).max(axis=0))


def _intersect(start: Floats, ends: Floats, starts: Floats, tips: Floats) -> Floats:
    """For each line from `start` and each of the others, whether the two cross."""

    def side(origin: Floats, towards: Floats, point: Floats) -> Floats:
        ahead, aside = towards - origin, point - origin
        return np.asarray(ahead[..., 0] * aside[..., 1] - ahead[..., 1] * aside[..., 0])

    end = ends[:, None]
    apart = side(start, end, starts) * side(start, end, tips) < 0
    return np.asarray(apart & (side(starts, tips, start) * side(starts, tips, end) < 0), dtype=float)


def _traced(path: Floats, frame: Floats) -> Floats:
    """A dot every two points along the part of a line that is in view."""
    along = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
    stops = np.arange(0, along[-1], 2)
    dots = np.column_stack([np.interp(stops, along, path[:, axis]) for axis in (0, 1)])
    return dots[((dots > frame[:2]) & (dots < frame[2:])).all(axis=1)]


Limits = tuple[float, float]
WHOLE = (-0.02, 1.02)

_LEAST_SPAN = 0.08
# In points: the widest name, and all names together, that a column has room for.
_WIDEST_NAME, _ALL_NAMES = 105, 800


class Point(NamedTuple):
    entry: Entry
    x: Estimate
    y: Estimate


class Scatter:
    def __init__(self, points: Sequence[Point]) -> None:
        self._points = points
        self.places: Floats = np.array([(point.x.value, point.y.value) for point in points], dtype=float)
        self._names = [point.entry.name for point in points]
        widths = [width_of(name, SIZE) for name in self._names]
        crowded = sum(widths) > _ALL_NAMES
        numbered = [at for at, width in enumerate(widths) if crowded or width > _WIDEST_NAME]
        self.key = [f"{number}: {self._names[at]}" for number, at in enumerate(numbered, 1)]
        for number, at in enumerate(numbered, 1):
            self._names[at] = f"{number}{MARK * points[at].entry.published}"

    @property
    def is_bunched(self) -> bool:
        """Whether the whole range would leave the points in a heap."""
        return len(self.places) > 3 and bool(np.ptp(self.places, axis=0).max() < 0.3)

    def limits(self, axes: str, also: Sequence[float] = ()) -> Limits:
        """Around the points and intervals on `x`, `y` or both, with room for the names."""
        ends = [end for point in self._points for axis in axes for _, end in getattr(point, axis) if end is not None]
        low, high = min(*ends, *also, 1), max(*ends, *also, 0)
        margin = max(0.18 * (high - low), (_LEAST_SPAN - (high - low)) / 2)
        return max(low - margin, WHOLE[0]), min(high + margin, WHOLE[1])

    def legend(self, colour: str = BLUE, hollow: str = "white") -> dict[str, Artist]:
        kinds = {point.entry.published for point in self._points}
        if True not in kinds:
            return {}
        names = {False: "Measured here", True: f"Published{MARK}"}
        return {names[kind]: Line2D([], [], **_marker(kind, hollow if kind else colour)) for kind in sorted(kinds)}

    def draw(self, ax: Axes, x_limits: Limits, y_limits: Limits, colours: Sequence[Any] = ()) -> None:
        """Call it last, as the names keep clear of what is already there."""
        ax.set(xlim=x_limits, ylim=y_limits)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        bar: dict[str, Any] = {"color": MUTED if colours else BLUE, "alpha": 0.5, "lw": 0.8, "zorder": 3}
        outline: dict[str, Any] = {"mec": INK, "mew": 0.5, "ms": 5.5} if colours else {}
        for at, ((entry, across, up), (x, y)) in enumerate(zip(self._points, self.places, strict=True)):
            if across.low is not None:
                ax.plot(np.array([across.low, across.high]), [y, y], **bar)
            if up.low is not None:
                ax.plot([x, x], np.array([up.low, up.high]), **bar)
            colour = colours[at] if colours else "white" if entry.published else BLUE
            marker = _marker(entry.published, colour) | outline
            ax.plot(x, y, zorder=5, label=entry.name, **marker)
        ax.add_artist(PointLabels(ax, self.places, self._names))


def _marker(published: bool, colour: Any) -> dict[str, Any]:
    shape = {"marker": "D", "ms": 4, "mec": INK, "mew": 0.8} if published else {"marker": "o", "ms": 5.5, "mew": 0.5}
    return {"ls": "none", "mfc": colour, "mec": "white"} | shape
