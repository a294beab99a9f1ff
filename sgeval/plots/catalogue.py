"""Every kind of plot by its name, for the command line and the report."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from sgcore.errors import InputError
from sgcore.io.atomic import atomic_write
from sgeval.analysis.results import Run
from sgeval.plots import agreement, checkpoints, confusions, correlations, protocols, slices
from sgeval.plots.chart import Chart, Footer
from sgeval.plots.confusions import joint
from sgeval.plots.entries import cautions, choose, measured
from sgeval.plots.kinds import CAPTIONS
from sgeval.plots.scatter import place_labels
from sgeval.plots.slices import outcomes
from sgeval.plots.style import plain, styled

__all__ = ["CAPTIONS", "applicable", "chart", "figure", "format_of", "save"]

# Each takes the runs and its own options, and raises InputError if the runs cannot support it.
_BUILDERS: dict[str, Callable[..., Chart]] = {
    "consistency": agreement.consistency,
    "tradeoff": agreement.tradeoff,
    "hallucination": agreement.hallucination,
    "outcomes": outcomes,
    "breakdown": slices.breakdown,
    "causes": slices.causes,
    "confusion": confusions.confusion,
    "joint": joint,
    "synergy": protocols.synergy,
    "correlation": correlations.correlation,
    "progress": checkpoints.progress,
}
# Without a date, the same runs give the same bytes.
_METADATA: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


def chart(kind: str, runs: Sequence[Run], names: Sequence[str] = (), notes: bool = True, **options: Any) -> Chart:
    """An option of None has its default. Without `notes`, they go into the caption that `save` writes."""
    build = _BUILDERS[choose("the kind of plot", kind, list(_BUILDERS))]
    options = {name: value for name, value in options.items() if value is not None}
    if not options.get("published"):
        options.pop("published", None)
    _, *known = inspect.signature(build).parameters
    if unknown := sorted(options.keys() - known):
        why = ": the papers give no such figures" * (unknown[0] == "published")
        raise InputError(f"the {kind} plot has no option {unknown[0]}{why}. Leave it out.")
    if not runs and "published" not in options:
        raise InputError(f"there is nothing to plot. Pass a run{', or ask for published' * ('published' in known)}.")
    if options.get("top", 1) < 1:
        raise InputError(f"top is {options['top']}. Give 1 or more.")
    entries = measured(runs, names)
    with styled():
        built = build(entries, **options)
    lines = [*built.notes, *cautions(entries, kind)]
    if notes:
        return replace(built, notes=lines)
    # The key to numbered points is a list, with no full stops.
    sentences = (plain(line).removesuffix(".") + "." for line in (CAPTIONS[kind], *lines))
    return replace(built, notes=(), caption=" ".join(sentences))


def applicable(runs: Sequence[Run]) -> list[str]:
    """The kinds that every one of the runs supports, with default options."""
    kinds = []
    for kind in _BUILDERS:
        try:
            chart(kind, runs)
        except InputError:
            continue
        kinds.append(kind)
    return kinds


def figure(
    kind: str, runs: Sequence[Run], width: float | None = None, title: str | None = None, **options: Any
) -> Figure:
    """`width` is in inches: by default a column's, or a page's for many panels."""
    return chart(kind, runs, **options).alone(width, title)


def format_of(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in _METADATA:
        raise InputError(f"{path}: the ending names no format of plots. End it in .png, .pdf or .svg.")
    return suffix


def save(drawn: Figure, path: Path, dpi: int = 300) -> list[Path]:
    """Gives the files written. Plots without notes get their captions beside them, a paragraph for each."""
    suffix = format_of(path)
    with matplotlib.style.context("default"), styled(), atomic_write(path) as file:
        place_labels(drawn)  # again, since the user may have zoomed
        drawn.savefig(file, format=suffix, dpi=dpi, metadata=_METADATA[suffix])
    if not (captions := [footer.caption for footer in drawn.findobj(Footer) if footer.caption]):
        return [path]
    with atomic_write(beside := path.with_suffix(".caption.txt")) as file:
        file.write(("\n\n".join(captions) + "\n").encode())
    return [path, beside]
