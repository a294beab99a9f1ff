"""Heat maps that share their rows, columns and colours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from sgcore.protocols import Floats
from sgeval.plots.chart import Chart
from sgeval.plots.panels import Grid, colour_bar
from sgeval.plots.style import (
    COLUMN,
    INK,
    LARGE,
    NORMAL,
    PAGE,
    POINTS,
    SHADE,
    SMALL,
    room_of,
    shortened,
    tidy,
    width_of,
)

# In points.
_BAR, _LEAST_CELL, _TALLEST_CELL = 46, 8.5, 30
_LONGEST_LABEL = 44
_LUMINANCE = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class HeatMap:
    """NaN is drawn grey. `texts` go into the cells where they fit."""

    title: str
    values: Floats
    texts: Sequence[Sequence[str]]


def heat_maps(
    maps: Sequence[HeatMap],
    ticks: tuple[Sequence[str], Sequence[str]],
    labels: tuple[str, str, str],
    colours: ScalarMappable,
    notes: Sequence[str],
    columns: int,
    decorate: Callable[[Axes], None] | None = None,
) -> Chart:
    """`ticks` name the columns and the rows; `labels` name those two axes, and the colours."""
    across, down = (shortened(names, _LONGEST_LABEL) for names in ticks)
    columns = min(columns, len(maps))
    taken = max(map(width_of, down)) + _BAR + 14 * bool(labels[1]) + 8 * columns
    widest = max(width_of(text, SMALL) for found in maps for row in found.texts for text in row)
    wanted = taken + columns * len(across) * max(widest + 1, _LEAST_CELL)
    width = COLUMN if wanted <= COLUMN * POINTS else PAGE
    if columns == 1 and width == PAGE:
        width = min(PAGE, (wanted + 3 * len(across)) / POINTS)
    room = (width * POINTS - taken) / columns
    grid = Grid([found.title for found in maps], columns, room + 4, across=8)

    def draw(host: Axes) -> None:
        cell = (room_of(host) - taken) / columns / len(across)
        broken = [name if width_of(name) + 2 <= cell else name.replace("-", "-\n", 1) for name in across]
        upright = max(map(width_of, broken)) + 2 <= cell
        names = broken if upright else across
        for at, (ax, found) in enumerate(zip(grid.split(host), maps, strict=True)):
            first, lowest = at % columns == 0, grid.is_lowest(at) and at // columns == grid.rows - 1
            tidy(ax, labels[0] * (lowest and first), labels[1] * first)
            # One title, under the middle of the last row: a panel may be narrower than it is.
            panels = len(maps) - (grid.rows - 1) * columns
            ax.xaxis.label.set_x((panels + (panels - 1) * grid.across / (cell * len(across))) / 2)
            ax.set_facecolor(SHADE)
            edges = [np.arange(len(side) + 1) - 0.5 for side in (across, down)]
            ax.pcolormesh(
                *edges, found.values, cmap=colours.cmap, norm=cast(Normalize, colours.norm), edgecolors="white", lw=0.4
            )
            ax.set_ylim(len(down) - 0.5, -0.5)
            ax.set_xticks(range(len(across) * lowest), names * lowest, rotation=0 if upright else 90, parse_math=False)
            ax.set_yticks(range(len(down) * first), down * first, parse_math=False)
            ax.tick_params(length=0, labelsize=NORMAL if cell > _LEAST_CELL else SMALL)
            ax.spines[:].set_visible(False)
            for (row, column), value in np.ndenumerate(found.values):
                if widest <= cell + 0.5 and (text := found.texts[row][column]):
                    dark = not np.isnan(value) and colours.to_rgba(np.array([value]))[0, :3] @ _LUMINANCE < 0.5
                    ink = "white" if dark else INK
                    ax.text(column, row, text, ha="center", va="center_baseline", size=SMALL, c=ink, in_layout=False)
            if decorate:
                decorate(ax)
        colour_bar(host, colours, labels[2])

    def height(plot_width: float) -> float:
        cell = np.clip(grid.panel_width(plot_width) / len(across) * POINTS, _LEAST_CELL, _TALLEST_CELL)
        return grid.height(max(cell * len(down), width_of(labels[1], LARGE), 32) / POINTS)

    return Chart(draw, width, height, notes=notes)
