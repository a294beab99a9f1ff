"""Estimates in labelled rows, as dots or bars, in panels that share their rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sgcore.run import Estimate
from sgeval.benchmarks.synergy import Entry, Panel
from sgeval.plots.chart import Chart
from sgeval.plots.panels import Grid
from sgeval.plots.style import (
    COLUMN,
    INK,
    MUTED,
    NORMAL,
    PAGE,
    POINTS,
    SERIES_COLOURS,
    SERIES_SHAPES,
    SHADE,
    line_count,
    shortened,
    tidy,
    width_of,
    wrapped,
)

# In points.
_LABEL_ROOM, _NARROWEST_PANEL = 120, 58


def row_labels(names: Sequence[str]) -> list[str]:
    return [wrapped(name, _LABEL_ROOM) for name in shortened(names)]


def label_rows(ax: Axes, labels: Sequence[str], shown: bool = True) -> None:
    ax.set_yticks(range(len(labels)) if shown else [], labels if shown else [], linespacing=1.0, parse_math=False)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, pad=3)
    ax.spines["left"].set_visible(False)


def row_height(labels: Sequence[str], least: float) -> float:
    """In inches, of all the rows; `least` is one row's, in points."""
    return len(labels) * max(least, line_count(labels) * NORMAL * 1.1 + 4) / POINTS


def in_rows(
    panels: Sequence[Panel],
    series: Sequence[str],
    notes: Sequence[str],
    entries: Sequence[Entry],
    bars: bool = False,
    columns: int = 4,
) -> Chart:
    """The rows of published entries get hollow marks. A panel with no figures at all is left out."""
    panels = [panel for panel in panels if panel.ends()]
    rows = list(dict.fromkeys(row for panel in panels for row in panel.cells))
    labels, hollow = row_labels(rows), {entry.name for entry in entries if entry.published}
    taken = max(map(width_of, labels)) + 12
    columns = -(-len(panels) // -(-len(panels) // columns))  # no row of panels nearly empty
    width = COLUMN if columns * (_NARROWEST_PANEL + 12) + taken <= COLUMN * POINTS else PAGE
    room = (width * POINTS - taken) / columns - 12
    one_label = len({panel.xlabel for panel in panels}) == 1
    grid = Grid([panel.title for panel in panels], columns, room + 6, below=20 if one_label else 32)
    drawn = [name for name in series if any(_has(row, name) for panel in panels for row in panel.cells.values())]
    most = max(len(row) for panel in panels for row in panel.cells.values())

    def draw(host: Axes) -> None:
        for at, (ax, panel) in enumerate(zip(grid.split(host), panels, strict=True)):
            tidy(ax)
            if grid.is_lowest(at) or not one_label:
                ax.set_xlabel(wrapped(panel.xlabel, room + 8), fontsize=NORMAL)
            label_rows(ax, labels, at % columns == 0)
            _scale(
                ax,
                [end for other in panels if other.xlabel == panel.xlabel for end in other.ends()],
                panel.signed,
                bars,
                room,
            )
            for place, row in enumerate(rows):
                if place % 2 == 0 and not bars:
                    ax.axhspan(place - 0.5, place + 0.5, color=SHADE, alpha=0.6, lw=0, zorder=0)
                cells = {name: found for name, found in panel.cells.get(row, {}).items() if name in drawn}
                for step, (name, found) in enumerate(cells.items()):
                    y = place + (step - (len(cells) - 1) / 2) * 0.78 / len(cells)
                    _mark(ax, found, y, series.index(name), row in hollow, bars)
                if not any(_has(cells, name) for name in cells):
                    ax.text(0.04, place, "n/a", transform=ax.get_yaxis_transform(), va="center", color=MUTED)

    legend: dict[str, Artist] = {
        name: Patch(color=SERIES_COLOURS[at]) if bars else Line2D([], [], **_dot(at, False))
        for at, name in enumerate(series)
        if name in drawn and name
    }
    measured = [found for p in panels for row, own in p.cells.items() if row not in hollow for found in own.values()]
    lined = {found.low != found.high for found in measured if found.value is not None}
    if len(lined) > 1 and not bars:
        notes = [*notes, "A mark without a line is not exact: its interval could not be estimated."]
    return Chart(draw, width, lambda _: grid.height(max(row_height(labels, 7 + 3.5 * most), 0.3)), legend, notes)


def _has(cells: Mapping[str, Estimate], name: str) -> bool:
    return name in cells and cells[name].value is not None


def _scale(ax: Axes, ends: Sequence[float], signed: bool, bars: bool, room: float) -> None:
    if signed or bars:
        low, high = min(*ends, 0), max(*ends, 0)
        margin = max(high - low, 0.02) * 0.07
        ax.set_xlim(low - margin * signed, high + margin)
        ax.axvline(0, color=MUTED, lw=0.6, zorder=1)
    else:
        ax.set_xlim(-0.04, 1.04)
    ax.xaxis.set_major_locator(MaxNLocator(int(np.clip(room // 24, 3, 6)), steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{round(x, 9):zg}".replace("-", "\u2212")))
    ax.grid(visible=True, axis="x", color="#dddddd", lw=0.4)


def _dot(series: int, hollow: bool) -> dict[str, Any]:
    colour = SERIES_COLOURS[series]
    return {
        "marker": SERIES_SHAPES[series],
        "ms": 3.4,
        "mew": 0.8,
        "ls": "none",
        "mec": colour,
        "mfc": "white" if hollow else colour,
    }


def _mark(ax: Axes, found: Estimate, y: float, series: int, hollow: bool, bar: bool) -> None:
    if found.value is None:
        return
    if found.low is not None and found.high is not None:
        ax.plot(
            [found.low, found.high], [y, y], color=INK if bar else SERIES_COLOURS[series], lw=0.8, solid_capstyle="butt"
        )
    if bar:
        ax.barh(y, found.value, 0.68, color=SERIES_COLOURS[series], lw=0)
    else:
        ax.plot(found.value, y, **_dot(series, hollow))
