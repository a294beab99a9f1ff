"""A named point for each model, with its intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.benchmarks.synergy import Entry
from sgeval.plots.entries import MARK
from sgeval.plots.style import BLUE, INK, MUTED, SMALL, width_of

SIZE = SMALL + 0.5
_LEADER = {"arrowstyle": "-", "color": MUTED, "lw": 0.4, "shrinkA": 0, "shrinkB": 3.5}
Limits = tuple[float, float]
WHOLE = (-0.02, 1.02)

_LEAST_SPAN = 0.08
# In points: half a marker, and the gaps from its centre to its name that are tried.
_MARKER, _GAPS = 3, (5, 12, 22)
_WAYS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])
# In points: the widest name, and all names together, that a column has room for.
_WIDEST_NAME, _ALL_NAMES = 105, 800


class Point(NamedTuple):
    entry: Entry
    x: Estimate
    y: Estimate


class PointLabels(Artist):
    """Names beside points. They are placed once the size and the limits are known, by `place_labels`."""

    def __init__(self, ax: Axes, points: Floats, names: Sequence[str]) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._ax, self._points, self._fixed = ax, points, list(ax.texts)
        style: dict[str, Any] = {"size": SIZE, "color": INK, "ha": "center", "va": "center", "zorder": 6}
        self._labels = [
            ax.text(x, y, name, in_layout=False, **style) for name, (x, y) in zip(names, points, strict=True)
        ]
        self._leaders: list[Artist] = []

    def place(self) -> None:
        from adjustText import adjust_text

        for leader in self._leaders:
            leader.remove()
        unit = self._ax.figure.dpi / 72
        spots = self._ax.transData.transform(self._points)
        markers = [Bbox([spot - _MARKER * unit, spot + _MARKER * unit]) for spot in spots]
        self._start_apart(spots, [*markers, *(text.get_window_extent() for text in self._fixed)], unit)
        _, self._leaders = adjust_text(
            self._labels,
            objects=[*(text.get_window_extent() for text in self._fixed), *markers],
            target_x=self._points[:, 0],
            target_y=self._points[:, 1],
            avoid_self=False,
            prevent_crossings=False,
            ax=self._ax,
            iter_lim=200,
            expand=(1, 1),
            force_static=(0.4, 0.6),
            force_text=(0.4, 0.6),
            force_explode=(0, 0),
            force_pull=(0, 0),
            min_arrow_len=8 * unit,
            arrowprops=_LEADER | {"in_layout": False},
        )

    def _start_apart(self, spots: Floats, taken: list[Bbox], unit: float) -> None:
        """The library only nudges, so each name starts at the nearest free place around its point."""
        ax, nearness = self._ax, np.linalg.norm(spots[:, None] - spots, axis=2).sum(axis=1)
        lines = [line.get_path().transformed(ax.transData) for line in ax.lines if np.size(line.get_xdata()) > 1]
        for at in np.argsort(nearness):
            half = self._labels[at].get_window_extent().size / 2
            places = [spots[at] + way * (half + gap * unit) for gap in _GAPS for way in _WAYS]

            def cost(box: Bbox) -> float:
                is_inside = ax.bbox.contains(*box.min) and ax.bbox.contains(*box.max)
                return 9 * (box.count_overlaps(taken) + (not is_inside)) + sum(
                    line.intersects_bbox(box, False) for line in lines
                )

            taken.append(min((Bbox([place - half, place + half]) for place in places), key=cost))
            self._labels[at].set_position(ax.transData.inverted().transform(taken[-1].min + half))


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
