"""The plots with a point for each model. docs/plots.md derives their regions and curves."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.benchmarks.synergy import Entry
from sgeval.metrics.estimates import estimate_mean
from sgeval.metrics.registry import PAIR_MEANS, TITLES
from sgeval.metrics.scores import is_paired
from sgeval.plots.chart import Chart
from sgeval.plots.entries import (
    XTC,
    Measured,
    choose,
    interval_note,
    published_entries,
    require,
    require_pairs,
    source_note,
)
from sgeval.plots.panels import colour_bar
from sgeval.plots.scatter import WHOLE, Point, Scatter
from sgeval.plots.style import COLUMN, FAINT, MUTED, RED, SHADE, tidy

_DASHED = (0, (4, 2.5))
_WARM = "#fdeedd"
# A region that reaches no further than this into view needs no legend.
_SLIVER = 0.02


def least_ccta(accuracy: Floats) -> Floats:
    """As |g - u| is at most g + u, and at most 2 - g - u."""
    return np.abs(2 * accuracy - 1)


def chance_ccta(accuracy: Floats) -> Floats:
    """Of two independent sides that are each wholly right this often, and otherwise wholly wrong."""
    return accuracy**2 + (1 - accuracy) ** 2


def consistency(runs: Sequence[Measured], published: bool = False, zoom: bool | None = None) -> Chart:
    require_pairs(runs)
    papers = published_entries(XTC, "ccta") if published else []
    scatter = Scatter([Point(entry, _accuracy(entry), entry["ccta"]) for entry in (*runs, *papers)])
    chances = [entry.value("expected_ccta") for entry in runs]
    around = scatter.limits("y", [*chances, *chance_ccta(scatter.places[:, 0])])
    zoom = scatter.is_bunched if zoom is None else zoom
    limits = (scatter.limits("x"), around) if zoom else (WHOLE, (min(around[0], 0.3), WHOLE[1]))

    def draw(ax: Axes) -> None:
        tidy(ax, "Accuracy, (G + U) / 2", "Consistency (CCTA)")
        grid = np.linspace(0, 1, 101)
        ax.fill_between(grid, least_ccta(grid), color=SHADE, lw=0)
        ax.plot(grid, least_ccta(grid), color=FAINT, lw=0.6)
        ax.plot(grid, chance_ccta(grid), color=MUTED, ls=_DASHED)
        for (x, y), chance in zip(scatter.places, chances, strict=False):
            ax.plot([x, x], [chance, y], color=RED, lw=0.5, ls=":")
            ax.plot(x, chance, "_", color=RED, ms=6, mew=1.2, zorder=4)
        scatter.draw(ax, *limits)

    legend: dict[str, Artist] = {
        "Chance (0 or 1 scores, G = U)": Line2D([], [], color=MUTED, ls=(0, (2.5, 1.5)), lw=0.8)
    }
    if runs:
        legend["Chance for this run"] = Line2D([], [], color=RED, marker="_", ms=6, mew=1.2, ls="none")
    if least_ccta(np.clip(limits[0], 0, 1)).max() > limits[1][0] + _SLIVER:
        legend["Infeasible"] = Patch(facecolor=SHADE, edgecolor=FAINT, lw=0.5)
    caveat = "Its accuracy is not pooled as its CCTA is, so its place against the curves is approximate."
    notes = [*scatter.key, *interval_note(runs, "Crosses"), *[source_note(XTC, caveat)] * published]
    return Chart(draw, COLUMN, lambda width: 0.82 * width, scatter.legend() | legend, notes)


def _accuracy(entry: Entry) -> Estimate:
    if not isinstance(entry, Measured):
        return Estimate(value=(entry.value("g") + entry.value("u")) / 2)
    pairs = entry.facts.loc[is_paired(entry.facts), ["g", "u", "scene"]]
    return estimate_mean(((pairs["g"] + pairs["u"]) / 2).to_numpy(), scenes=pairs["scene"].to_numpy(dtype=str))


def tradeoff(
    runs: Sequence[Measured], published: bool = False, zoom: bool | None = None, metric: str = "ccta"
) -> Chart:
    title = TITLES[choose("metric", metric, (*PAIR_MEANS, "sa"))]
    require_pairs(runs)
    require(runs, lambda entry: entry.has(metric), f"its {title} is null", "Colour by the metric ccta")
    papers = published_entries(XTC) if published else []
    points = [Point(e, e["u_paired"], e["g_paired"]) for e in runs] + [Point(e, e["u"], e["g"]) for e in papers]
    scatter, values = Scatter(points), np.array([point.entry.value(metric) for point in points])
    # At least a tenth wide, so that noise does not span the colours.
    low = min(np.floor(np.nanmin(values) * 10) / 10, 0.9)
    high = max(np.ceil(np.nanmax(values) * 10) / 10, low + 0.1)
    # A lone point would look good or bad only against its own tenth.
    colours = ScalarMappable(Normalize(low, high) if len(points) > 1 else Normalize(0, 1), "viridis")
    limits = (WHOLE, WHOLE)
    if zoom or (zoom is None and len(points) > 1):
        # One scale for both keeps the diagonal at 45 degrees, but a heap needs all the room that each axis has.
        own = scatter.limits("x"), scatter.limits("y")
        limits = own if scatter.is_bunched and max(own)[0] < min(end for _, end in own) else (scatter.limits("xy"),) * 2

    def draw(ax: Axes) -> None:
        tidy(ax, "Understanding (U)", "Generation (G)")
        ax.plot([0, 1], [0, 1], color=FAINT, ls=_DASHED)
        for words, x, y, across, up in (
            ("draws", 0.03, 0.98, "left", "top"),
            ("answers", 0.98, 0.02, "right", "bottom"),
        ):
            ax.text(x, y, f"{words} better", transform=ax.transAxes, ha=across, va=up, color=MUTED, style="italic")
        scatter.draw(ax, *limits, ["white" if np.isnan(v) else colours.to_rgba(v) for v in values])
        colour_bar(ax, colours, f"Agreement ({title})")

    caveat = "Its G, U and SA are not pooled over facts." + f" White: no {title} given." * bool(np.isnan(values).any())
    notes = [*scatter.key, *interval_note(runs, "Crosses"), *[source_note(XTC, caveat)] * published]
    return Chart(draw, COLUMN, lambda width: width, scatter.legend(FAINT, FAINT), notes)


def hallucination(runs: Sequence[Measured], published: bool = False, zoom: bool | None = None) -> Chart:
    require_pairs(runs)
    papers = published_entries(XTC, "ccta") if published else []
    scatter = Scatter([Point(entry, entry["aw_ccta"], entry["ccta"]) for entry in (*runs, *papers)])
    zoom = len(scatter.places) > 3 if zoom is None else zoom
    across, up = (scatter.limits("x"), scatter.limits("y")) if zoom else (WHOLE, WHOLE)

    def draw(ax: Axes) -> None:
        tidy(ax, "Accuracy-weighted consistency (AW-CCTA)", "Consistency (CCTA)")
        ax.fill([0, 0.5, 0], [0, 1, 1], color=_WARM, lw=0)
        ax.fill([0, 1, 1], [0, 1, 0], color=SHADE, lw=0)
        ax.plot([0, 0.5], [0, 1], color=RED, ls=_DASHED, lw=0.6)
        ax.plot([0, 1], [0, 1], color=FAINT, lw=0.6)
        scatter.draw(ax, across, up)

    legend = scatter.legend()
    if across[0] < up[1] / 2:
        legend["Agrees mostly by being wrong"] = Patch(facecolor=_WARM, edgecolor=RED, lw=0.5)
    if across[1] > up[0] + _SLIVER:
        legend["Infeasible"] = Patch(facecolor=SHADE, edgecolor=FAINT, lw=0.5)
    notes = [*scatter.key, *interval_note(runs, "Crosses"), *[source_note(XTC)] * published]
    return Chart(draw, COLUMN, lambda width: 0.82 * width, legend, notes)
