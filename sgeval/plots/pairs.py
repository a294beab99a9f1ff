"""The joint distribution of g and u."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm

from sgcore.facts import PASS_MARK, TOP_GRADE
from sgeval.metrics.scores import is_paired
from sgeval.plots.chart import Chart
from sgeval.plots.entries import Measured, require_pairs
from sgeval.plots.heat import HeatMap, heat_maps
from sgeval.plots.style import RED

_GRADES = np.arange(TOP_GRADE + 1) / TOP_GRADE


def joint(runs: Sequence[Measured]) -> Chart:
    require_pairs(runs)
    scores = [entry.facts.loc[is_paired(entry.facts), ["g", "u"]].to_numpy() for entry in runs]
    seen = np.unique(np.concatenate(scores))
    levels = _GRADES[[0, -1]] if np.isin(seen, (0, 1)).all() else _GRADES
    maps = []
    for entry, pairs in zip(runs, scores, strict=True):
        # Down, so that no score crosses the pass mark.
        g, u = np.searchsorted(levels, pairs.T, side="right") - 1
        counts = np.bincount(g * len(levels) + u, minlength=len(levels) ** 2).reshape(len(levels), -1)
        shares = 100 * counts[::-1] / len(pairs)
        texts = [[f"{share:.0f}" if share >= 1 else "<1" * bool(share) for share in row] for row in shares]
        maps.append(HeatMap(f"{entry.name}\n{len(pairs):,} paired", shares, texts))
    wrong = int((levels < PASS_MARK).sum())

    def divide(ax: Axes) -> None:
        ax.axvline(wrong - 0.5, color=RED, lw=0.7)
        ax.axhline(len(levels) - wrong - 0.5, color=RED, lw=0.7)

    names = [f"{level:g}" for level in levels]
    colours = ScalarMappable(PowerNorm(0.5, 0, max(found.values.max() for found in maps)), "Blues")
    notes = [f"The lines divide wrong from right, at {PASS_MARK}."]
    notes += ["Scores are rounded down to fifths."] * (not np.isin(seen, _GRADES).all())
    labels = "Understanding score u", "Generation score g", "Paired facts (%)"
    return heat_maps(maps, (names, names[::-1]), labels, colours, notes, 4 if len(runs) > 6 else 3, divide)
