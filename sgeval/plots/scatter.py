"""A named point for each model, with its intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from scipy.spatial.distance import pdist

from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.benchmarks.synergy import Entry
from sgeval.plots.entries import MARK
from sgeval.plots.labels import arrange
from sgeval.plots.style import BLUE, INK, MUTED, POINTS, SMALL, width_of

SIZE = SMALL + 0.5
Limits = tuple[float, float]
WHOLE = (-0.02, 1.02)

_LEAST_SPAN = 0.08
# In points: the width of a mark, and the space kept around marks and names.
_MARK_WIDTH, _CLEARANCE = 5.7, 1.0
_LEAST_SCALE = 0.55
# Scores this close give marks that touch, on an axis from 0 to 1.
_TOUCHING = 0.03
# In points: the widest name, and all names together, that a column has room for.
_WIDEST_NAME, _ALL_NAMES = 105, 800


class Point(NamedTuple):
    entry: Entry
    x: Estimate
    y: Estimate


class PointLabels(Artist):
    """Names beside points. They are placed once the size and the limits are known, by `place_labels`."""

    def __init__(self, ax: Axes, marks: Sequence[Line2D], names: Sequence[str]) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._ax, self._marks, self._fixed = ax, marks, list(ax.texts)
        self._sizes = [mark.get_markersize() for mark in marks]
        self._lines = [line for line in ax.lines if line not in marks]
        style: dict[str, Any] = {"size": SIZE, "color": INK, "ha": "center", "va": "center", "zorder": 6}
        style["bbox"] = {"fc": "white", "alpha": 0.7, "lw": 0, "pad": 0.3}  # for a name that must cross a line
        self._labels = [ax.text(0, 0, name, in_layout=False, **style) for name in names]
        self.leaders = LineCollection([], colors=MUTED, linewidths=0.4, zorder=4, in_layout=False)
        ax.add_collection(self.leaders, autolim=False)

    def place(self) -> None:
        ax, unit = self._ax, self._ax.figure.dpi / POINTS
        to_points = ax.transData + Affine2D().scale(1 / unit)
        spots = to_points.transform(np.concatenate([mark.get_xydata() for mark in self._marks]))
        self._part_marks(spots)
        paths = [to_points.transform(line.get_xydata()) for line in self._lines]
        ticks = [line for line, path in zip(self._lines, paths, strict=True) if len(path) == 1]
        taken = np.array([own.get_window_extent().extents for own in (*self._marks, *ticks, *self._fixed)]) / unit
        sizes = np.array([label.get_window_extent().size for label in self._labels]) / unit + _CLEARANCE
        lines = np.concatenate([np.empty((0, 4)), *(np.hstack([path[:-1], path[1:]]) for path in paths)])
        boxes, leaders = arrange(spots, sizes, np.array(ax.bbox.extents) / unit, taken, lines)
        back = to_points.inverted()
        for label, box, spot in zip(self._labels, boxes, spots, strict=True):
            # A user may have zoomed past a point.
            label.set(position=back.transform((box[:2] + box[2:]) / 2), visible=ax.bbox.contains(*spot * unit))
        self.leaders.set_segments(
            [
                back.transform(ends)
                for ends, label in zip(leaders.reshape(-1, 2, 2), self._labels, strict=True)
                if label.get_visible() and (ends[0] != ends[1]).any()
            ]
        )

    def _part_marks(self, spots: Floats) -> None:
        """Marks that would touch get smaller, all alike, as a size of its own would seem to mean something."""
        distances = pdist(spots)
        scale = np.clip((distances.min(initial=np.inf) - _CLEARANCE) / _MARK_WIDTH, _LEAST_SCALE, 1)
        for mark, size in zip(self._marks, self._sizes, strict=True):
            mark.set_markersize(size * scale)


def place_labels(figure: Figure) -> None:
    for labels in figure.findobj(PointLabels):
        labels.place()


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
        """Whether the whole range would leave the points in a heap, or two of them touching."""
        is_close = len(self.places) > 1 and pdist(self.places).min() < _TOUCHING
        return bool(is_close or (len(self.places) > 3 and np.ptp(self.places, axis=0).max() < 0.3))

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
        outline: dict[str, Any] = {"mec": INK, "mew": 0.5} if colours else {}
        marks: list[Line2D] = []
        for at, ((entry, across, up), (x, y)) in enumerate(zip(self._points, self.places, strict=True)):
            if across.low is not None:
                ax.plot(np.array([across.low, across.high]), [y, y], **bar)
            if up.low is not None:
                ax.plot([x, x], np.array([up.low, up.high]), **bar)
            colour = colours[at] if colours else "white" if entry.published else BLUE
            marker = _marker(entry.published, colour) | outline
            marks += ax.plot(x, y, zorder=5, label=entry.name, **marker)
        ax.add_artist(PointLabels(ax, marks, self._names))


def _marker(published: bool, colour: Any) -> dict[str, Any]:
    shape = {"marker": "D", "ms": 4, "mec": INK, "mew": 0.8} if published else {"marker": "o", "ms": 5.5, "mew": 0.5}
    return {"ls": "none", "mfc": colour, "mec": "white"} | shape
