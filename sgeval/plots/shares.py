"""The outcomes of Semantic Agreement, as a bar for each model."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sgeval.metrics.scores import OUTCOMES, UNCOMPARED
from sgeval.plots.chart import Chart
from sgeval.plots.entries import XTC, Entry, Measured, interval_note, published_entries, require_pairs, source_note
from sgeval.plots.rows import label_rows, row_height, row_labels
from sgeval.plots.style import BLUE, COLUMN, INK, ORANGE, PINK, RED, SKY, SMALL, tidy

_PARTS = {
    "same_correct": ("Both right", BLUE),
    "same_wrong": ("Wrong alike", SKY),
    UNCOMPARED: ("Both wrong, not compared", PINK),
    "different_wrong": ("Wrong differently", RED),
    "one_sided": ("One right", ORANGE),
    "missing": ("No response", "#dcdcdc"),
}
_NARROWEST_LABELLED = 0.085
_ROUNDING = 1e-9


def outcomes(runs: Sequence[Measured], published: bool = False) -> Chart:
    require_pairs(runs)
    entries = [*runs, *(published_entries(XTC) if published else ())]
    shares = [_shares(entry) for entry in entries]
    labels = row_labels([entry.name for entry in entries])
    parts = [part for part in _PARTS if part != UNCOMPARED or any(found[part] for found in shares)]
    agreeing = {row: entry["sa"] for row, entry in enumerate(runs) if entry["sa"].low is not None}

    def draw(ax: Axes) -> None:
        tidy(ax, "Share of paired facts (%)")
        label_rows(ax, labels)
        ax.set_xlim(0, 100)
        for row, found in enumerate(shares):
            widths = 100 * np.array([found[part] for part in parts])
            for part, start, width in zip(parts, widths.cumsum() - widths, widths, strict=True):
                colour = _PARTS[part][1]
                ax.barh(row - 0.08, width, 0.62, start, color=colour, ec="white", lw=0.4)
                if found[part] >= _NARROWEST_LABELLED:
                    ink = "white" if colour in (BLUE, RED) else INK
                    ax.text(start + width / 2, row - 0.05, f"{width:.0f}", ha="center", va="center", size=SMALL, c=ink)
        for row, sa in agreeing.items():
            ends = 100 * np.array([sa.low, sa.value, sa.high])
            ax.plot(ends, [row + 0.36] * 3, color=INK, marker="^", markevery=[1], ms=2.2, solid_capstyle="butt")

    legend: dict[str, Artist] = {_PARTS[part][0]: Patch(color=_PARTS[part][1]) for part in parts}
    if agreeing:
        legend["SA"] = Line2D([], [], color=INK, marker="^", ms=2.2, lw=0.8)
    notes = interval_note(runs) * bool(agreeing) + [source_note(XTC)] * published
    return Chart(draw, COLUMN, lambda _: max(row_height(labels, 16), 0.35), legend, notes)


def _shares(entry: Entry) -> dict[str, float]:
    known = {name: entry[f"outcome/{name}"].value or 0 for name in OUTCOMES}
    rest = 0 if entry.has("outcome/same_wrong") else 1 - sum(known.values())
    return known | {UNCOMPARED: rest if rest > _ROUNDING else 0}
