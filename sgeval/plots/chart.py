"""A plot that is ready to draw, and its drawing: on the user's axis, or in a figure of the right size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox, IdentityTransform

from sgeval.plots.scatter import place_labels
from sgeval.plots.style import LARGE, MUTED, NORMAL, POINTS, SMALL, plain, room_of, styled, width_of, wrapped

# The legend and the notes, which follow the axis labels wherever a layout puts them.

_GAP = 4
_HANDLE = 3 * NORMAL


class Footer(Artist):
    """It asks a layout for height only: a wide note must not squeeze the plot. `caption` is kept for a text file."""

    zorder = -1  # drawn first, to place the legend and the notes before they are

    def __init__(self, ax: Axes, legend: Mapping[str, Artist], notes: Sequence[str], caption: str = "") -> None:
        super().__init__()
        self.caption = caption
        self.set_clip_on(False)
        self._ax, self._notes = ax, list(map(plain, notes))
        self._legend = _legend(ax, legend) if legend else None
        self._text = ax.text(0, 0, "", transform=IdentityTransform(), va="top", size=SMALL, color=MUTED)
        self._text.set(in_layout=False, linespacing=1.3)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        ax, scale = self._ax, self._ax.figure.dpi / POINTS
        labelled = [ax.bbox, *(child.get_tightbbox(renderer) for child in ax.child_axes)]
        labelled += [axis.get_tightbbox(renderer) for axis in (ax.xaxis, ax.yaxis) if ax.axison]
        frame = Bbox.union([box for box in labelled if box is not None])
        bottom = frame.y0
        if self._legend:
            width = self._legend.get_window_extent(renderer).width
            left = max(frame.x0, min((ax.bbox.x0 + ax.bbox.x1 - width) / 2, frame.x1 - width))
            self._legend.set_bbox_to_anchor((left, bottom - _GAP * scale), IdentityTransform())
            bottom = self._legend.get_window_extent(renderer).y0
        if self._notes:
            room = frame.width / scale // 8 * 8  # in steps, or each pass of a layout would break the lines anew
            self._text.set_text("\n".join(wrapped(note, room, SMALL) for note in self._notes))
            self._text.set_position((frame.x0, bottom - _GAP * scale))
            bottom = self._text.get_window_extent(renderer).y0
        return Bbox.from_extents(ax.bbox.x0, bottom, ax.bbox.x1, ax.bbox.y0)

    def draw(self, renderer: RendererBase) -> None:
        self.get_tightbbox(renderer)


def _legend(ax: Axes, entries: Mapping[str, Artist]) -> Legend:
    room = room_of(ax) - 4 * _GAP
    widths = [width_of(label) + _HANDLE for label in entries]

    def fits(rows: int) -> bool:
        return sum(max(widths[at : at + rows]) for at in range(0, len(widths), rows)) <= room

    rows = next(filter(fits, range(1, len(widths))), len(widths))
    legend = ax.legend(
        list(entries.values()),
        list(entries),
        loc="upper left",
        ncols=-(-len(widths) // rows),
        fontsize=NORMAL,
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.1,
        labelspacing=0.3,
    )
    legend.set_in_layout(False)
    return legend


_DPI = 150
# Room for labels and notes at the first try. What they leave over is then cut off.
_SPARE_INCHES = 6


@dataclass(frozen=True)
class Chart:
    """`width` is the figure's. `height` gives the plotting area's from that area's width. All are in inches.

    A `caption` is not drawn. It holds the notes of a plot that is to show none.
    """

    draw: Callable[[Axes], None]
    width: float
    height: Callable[[float], float]
    legend: Mapping[str, Artist] = field(default_factory=dict)
    notes: Sequence[str] = ()
    caption: str = ""

    def on(self, ax: Axes) -> Axes:
        with styled():
            place_labels(self._fill(ax).figure.figure)
        return ax

    def _fill(self, ax: Axes) -> Axes:
        with styled():
            self.draw(ax)
            ax.add_artist(Footer(ax, self.legend, self.notes, self.caption))
        return ax

    def alone(self, width: float | None = None, title: str | None = None) -> Figure:
        """Made without pyplot, so no back end is chosen and no window opens."""
        width = width or self.width
        with matplotlib.style.context("default"), styled():
            layout = ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.06)
            figure = Figure((width, self.height(width) + _SPARE_INCHES), dpi=_DPI, layout=layout)
            ax = self._fill(figure.add_subplot())
            if title:
                figure.suptitle(wrapped(plain(title), width * 68, LARGE + 1), fontsize=LARGE + 1)
            for _ in range(2):
                layout.execute(figure)
                across, up = ax.get_position().size * figure.get_size_inches()
                figure.set_figheight(figure.get_figheight() + self.height(across) - up)
            place_labels(figure)
        return figure
