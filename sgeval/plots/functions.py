"""A function for each kind of plot. docs/plots.md explains the options."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sgeval.analysis.results import Run, load_run
from sgeval.plots import catalogue
from sgeval.support.python_calls import PathLike

Runs = Run | PathLike | Iterable[Run | PathLike]


def _plot(kind: str, runs: Runs, ax: Axes | None, names: Sequence[str], **options: Any) -> Axes:
    given = [runs] if isinstance(runs, Run | str | os.PathLike) else runs
    chart = catalogue.chart(kind, [run if isinstance(run, Run) else load_run(run) for run in given], names, **options)
    return chart.alone().axes[0] if ax is None else chart.on(ax)


def save(plot: Axes | Figure, path: PathLike, dpi: int = 300) -> None:
    """As PNG, PDF or SVG, with fonts that publishers accept. With `notes=False`, also NAME.caption.txt."""
    catalogue.save(plot.figure.figure, Path(path), dpi)


def consistency(
    runs: Runs = (),
    ax: Axes | None = None,
    *,
    names: Sequence[str] = (),
    published: bool = False,
    zoom: bool | None = None,
    notes: bool = True,
) -> Axes:
    """Consistency (CCTA) against accuracy, with the feasible region and the level that chance gives."""
    return _plot("consistency", runs, ax, names, published=published, zoom=zoom, notes=notes)


def tradeoff(
    runs: Runs = (),
    ax: Axes | None = None,
    *,
    names: Sequence[str] = (),
    published: bool = False,
    zoom: bool | None = None,
    metric: str | None = None,
    notes: bool = True,
) -> Axes:
    """Generation (G) against understanding (U) on the same facts, coloured by how well the two agree."""
    return _plot("tradeoff", runs, ax, names, published=published, zoom=zoom, metric=metric, notes=notes)


def hallucination(
    runs: Runs = (),
    ax: Axes | None = None,
    *,
    names: Sequence[str] = (),
    published: bool = False,
    zoom: bool | None = None,
    notes: bool = True,
) -> Axes:
    """CCTA against AW-CCTA: the further left of the diagonal, the more a model agrees by being wrong."""
    return _plot("hallucination", runs, ax, names, published=published, zoom=zoom, notes=notes)


def outcomes(
    runs: Runs = (), ax: Axes | None = None, *, names: Sequence[str] = (), published: bool = False, notes: bool = True
) -> Axes:
    """How the drawing and the answer compare on each paired fact; the two agreeing shares add up to SA."""
    return _plot("outcomes", runs, ax, names, published=published, notes=notes)


def breakdown(
    runs: Runs = (),
    ax: Axes | None = None,
    *,
    names: Sequence[str] = (),
    published: bool = False,
    by: str | None = None,
    metric: str | None = None,
    top: int | None = None,
    notes: bool = True,
) -> Axes:
    """Generation, understanding and their agreement for each kind of fact, or for each task."""
    return _plot("breakdown", runs, ax, names, published=published, by=by, metric=metric, top=top, notes=notes)


def causes(
    runs: Runs,
    ax: Axes | None = None,
    *,
    names: Sequence[str] = (),
    metric: str | None = None,
    top: int | None = None,
    notes: bool = True,
) -> Axes:
    """How much of the score each cause of failure costs."""
    return _plot("causes", runs, ax, names, metric=metric, top=top, notes=notes)


def confusion(
    runs: Runs,
    ax: Axes | None = None,
    *,
    names: Sequence[str] = (),
    of: str | None = None,
    top: int | None = None,
    notes: bool = True,
) -> Axes:
    """The gold value of each fact against the value that was drawn or answered."""
    return _plot("confusion", runs, ax, names, of=of, top=top, notes=notes)


def joint(runs: Runs, ax: Axes | None = None, *, names: Sequence[str] = (), notes: bool = True) -> Axes:
    """The share of paired facts at each generation score g and understanding score u."""
    return _plot("joint", runs, ax, names, notes=notes)


def synergy(
    runs: Runs = (),
    ax: Axes | None = None,
    *,
    names: Sequence[str] = (),
    published: bool = False,
    benchmark: str | None = None,
    corrected: bool | None = None,
    notes: bool = True,
) -> Axes:
    """What one ability gains from the other, by the benchmark's own protocols."""
    return _plot("synergy", runs, ax, names, published=published, benchmark=benchmark, corrected=corrected, notes=notes)


def correlation(
    runs: Runs = (),
    ax: Axes | None = None,
    *,
    names: Sequence[str] = (),
    published: bool = False,
    of: str | None = None,
    notes: bool = True,
) -> Axes:
    """Rank correlations between metrics, between models or between tasks."""
    return _plot("correlation", runs, ax, names, published=published, of=of, notes=notes)


def progress(
    runs: Runs,
    ax: Axes | None = None,
    *,
    steps: Sequence[float] | None = None,
    metric: str | None = None,
    zoom: bool | None = None,
    notes: bool = True,
) -> Axes:
    """G, U and CCTA over checkpoints. Without `steps`, each run's name or folder gives its own, as in `step-500`."""
    return _plot("progress", runs, ax, (), steps=steps, metric=metric, zoom=zoom, notes=notes)
