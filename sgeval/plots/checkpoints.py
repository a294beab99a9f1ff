"""Scores over the checkpoints of one training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from sgcore.errors import InputError
from sgcore.protocols import Floats, Mask
from sgcore.wording import some_of
from sgeval.metrics.registry import HEADLINE, TITLES
from sgeval.plots.chart import Chart
from sgeval.plots.entries import Measured, choose, interval_note
from sgeval.plots.steps import steps_of
from sgeval.plots.style import COLUMN, SERIES_COLOURS, SERIES_SHAPES, tidy

_USUAL = {"g": "Generation (G)", "u": "Understanding (U)", "ccta": "Consistency (CCTA)"}
_LEAST_SPAN = 0.1


def progress(
    runs: Sequence[Measured], steps: Sequence[float] | None = None, metric: str | None = None, zoom: bool | None = None
) -> Chart:
    if len(runs) < 2:
        raise InputError("progress takes the runs of two checkpoints or more. Pass more.")
    if len(benchmarks := sorted({entry.summary.benchmark for entry in runs})) > 1:
        raise InputError(f"one curve cannot join runs of {some_of(benchmarks)}. Plot each benchmark apart.")
    ordered = sorted(zip(steps_of([entry.run for entry in runs], steps), runs, strict=True), key=lambda pair: pair[0])
    across = np.array([step for step, _ in ordered], dtype=float)
    wanted = [choose("metric", metric, HEADLINE)] if metric else list(_USUAL)
    # Each has a row of values, and a row for either end of their intervals; NaN breaks the line.
    curves = {
        name: np.array([(e[name].value, e[name].low, e[name].high) for _, e in ordered], dtype=float).T
        for name in wanted
        if any(entry.has(name) for entry in runs)
    }
    if not curves:
        raise InputError(f"these runs have no {' or '.join(TITLES[name] for name in wanted)}. Choose another metric.")
    styles: dict[str, dict[str, Any]] = {
        name: {"color": SERIES_COLOURS[at], "marker": SERIES_SHAPES[at], "ms": 3, "mew": 0, "lw": 1}
        for at, name in enumerate(wanted)
    }
    low, high = (float(end(list(curves.values()))) for end in (np.nanmin, np.nanmax))
    margin = max(0.06 * (high - low), (_LEAST_SPAN - (high - low)) / 2)
    limits = (-0.02, 1.02) if zoom is False else (max(low - margin, -0.02), min(high + margin, 1.02))

    def draw(ax: Axes) -> None:
        tidy(ax, "Training step", TITLES[metric] if metric else "Score")
        ax.grid(visible=True, axis="y", color="#dddddd", lw=0.4)
        for name, (values, lows, highs) in curves.items():
            colour, alone = styles[name]["color"], _is_alone(lows)
            ax.fill_between(across, lows, highs, color=colour, alpha=0.16, lw=0)
            ax.vlines(across[alone], lows[alone], highs[alone], color=colour, alpha=0.3, lw=3)
            ax.add_line(Line2D(across, values, label=TITLES[name], zorder=3, **styles[name]))
        edge = 0.03 * np.ptp(across)
        ax.set(xlim=(across[0] - edge, across[-1] + edge), ylim=limits)
        is_whole = bool((across % 1 == 0).all())
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=is_whole))
        if across[-1] >= 10_000:
            ax.xaxis.set_major_formatter(EngFormatter(sep=""))

    legend: dict[str, Artist] = {_USUAL.get(name, TITLES[name]): Line2D([], [], **styles[name]) for name in curves}
    notes = interval_note(runs, "Bands")
    for name, (values, lows, _) in curves.items():
        if np.isnan(values).any():
            notes += [f"No {TITLES[name]} at step {_listed(across[np.isnan(values)])}."]
        if (bare := np.isnan(lows) & ~np.isnan(values)).any() and not np.isnan(lows).all():
            notes += [f"No interval for {TITLES[name]} at step {_listed(across[bare])}."]
    if "ccta" in curves and any(0 < entry.value("paired") < 1 for entry in runs):
        notes += ["CCTA is of paired facts only."]
    return Chart(draw, COLUMN, lambda width: 0.66 * width, legend, notes)


def _is_alone(ends: Floats) -> Mask:
    """An interval with none beside it spans no band."""
    known = np.pad(~np.isnan(ends), 1)
    return np.asarray(known[1:-1] & ~known[:-2] & ~known[2:])


def _listed(steps: Floats) -> str:
    return some_of([f"{step:.12g}" for step in steps])
