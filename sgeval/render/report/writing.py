"""From runs to the report's file."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from sgcore import __version__
from sgcore.errors import InputError
from sgcore.io.atomic import atomic_write
from sgcore.run import Summary
from sgcore.wording import as_score, count_of, some_of
from sgeval.analysis.comparable import display_names
from sgeval.analysis.results import Run, data_of
from sgeval.analysis.summary import HEADERS, QUADRANT_TITLES, as_interval
from sgeval.metrics.registry import HEADLINE, TITLES
from sgeval.render.canvas import ANNOTATION_COLORS
from sgeval.render.report.explorer import run_data
from sgeval.render.report.leaderboard import rank
from sgeval.render.report.overview import Overview
from sgeval.render.report.pictures import GRID, Assets, Pictures
from sgeval.render.report.pool import Pool
from sgeval.render.report.words import in_scenes

# Every plot that the runs support, as an image for the page.

_DPI = 220


class Plot(NamedTuple):
    """`runs` are the numbers of those that it shows."""

    runs: tuple[int, ...]
    kind: str
    caption: str
    address: str
    is_wide: bool


def draw_plots(groups: Mapping[tuple[int, ...], Sequence[Run]], assets: Assets) -> list[Plot]:
    """PNG, as the reader may lack the font that the labels were laid out in."""
    from sgeval.plots import catalogue
    from sgeval.plots.style import COLUMN

    plots = []
    with TemporaryDirectory() as scratch:
        file = Path(scratch) / "plot.png"
        for numbers, runs in groups.items():
            for kind in catalogue.applicable(runs):
                catalogue.save(figure := catalogue.figure(kind, runs), file, _DPI)
                address, is_wide = assets.store(file.read_bytes(), "png"), figure.get_figwidth() > 1.5 * COLUMN
                plots.append(Plot(numbers, kind, catalogue.CAPTIONS[kind], address, is_wide))
    return plots


# The page's text. Templates escape every value, and the script gets its data as JSON that holds no markup.

# They form one module, in this order.
_SCRIPTS = (
    "state.js",
    "filters.js",
    "images.js",
    "detail.js",
    "controls.js",
    "facts.js",
    "graph.js",
    "scene.js",
    "gallery.js",
    "page.js",
)
_STYLES = ("page.css", "explorer.css", "scenes.css")
# A scene has more objects than a fact. All are light enough for black type.
_COLORS = (*ANNOTATION_COLORS, (94, 214, 170), (226, 160, 200), (178, 165, 255), (176, 220, 90), (120, 228, 236))


def render(data: dict[str, Any], **parts: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"as_score": as_score, "as_interval": as_interval, "count_of": count_of, "as_width": _as_width}
    templates.filters["in_scenes"] = in_scenes
    script = "\n".join(map(_read, _SCRIPTS))
    colors = [f".color-{number} {{ --mark: rgb{color}; }}" for number, color in enumerate(_COLORS)]
    text = json.dumps(data | {"colors": len(colors)}, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return templates.get_template("page.html").render(
        data=Markup(text.replace("<", "\\u003c")),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup("\n".join([*map(_read, _STYLES), *colors])),
        version=__version__,
        metric_headers=HEADERS,
        headline_titles=[TITLES[name] for name in HEADLINE],
        **parts,
    )


def _read(name: str) -> str:
    return (files("sgeval.render.report") / "page" / name).read_text(encoding="utf-8")


def _as_width(share: float) -> str:
    return f"{min(max(share, 0), 1):.1%}"


FORMAT = "sgeval-report/1"
_LARGE_BYTES = 50_000_000


def write_report(
    runs: Sequence[Run], output: Path, assets: Path | None = None, images: bool = True, plots: bool = True
) -> list[str]:
    """Gives the warnings. With `assets`, the images go into that folder and not into the page."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: a report is a web page. End its name in .html.")
    names, summaries = display_names(data_of(runs)), [Summary.model_validate(run.summary) for run in runs]
    board, store, pool = rank(runs, summaries, names), Assets(output, assets), Pool()
    pictures = Pictures(pool, store if images else None)
    facts = [
        {"name": name, "rivals": board.rivals(number)} | run_data(run, pool, pictures)
        for number, (name, run) in enumerate(zip(names, runs, strict=True))
    ]
    groups = {tuple(numbers): [runs[number] for number in numbers] for numbers in board.groups.values()}
    figures = draw_plots(groups, store) if plots else []
    views = ["leaderboard"] * bool(board.boards) + ["overview", "scenes", "facts"] + ["plots"] * bool(figures)
    quadrants = {name: f"{words} ({name})" for name, words in QUADRANT_TITLES.items()}
    page = render(
        {"format": FORMAT, "views": views, "grid": GRID, "quadrants": quadrants, "runs": facts, "pool": pool.values()},
        title=f"{names[0] if len(runs) == 1 else count_of(len(runs), 'run')} on "
        + some_of(list(dict.fromkeys(summary.benchmark for summary in summaries))),
        overviews=[Overview(n, names[n], summaries[n], run.facts) for n, run in enumerate(runs)],
        views=views,
        natives=board.natives,
        boards=board.boards,
        cautions=board.warnings,
        figures=figures,
    ).encode(errors="replace")
    with atomic_write(output) as file:
        file.write(page)
    warnings = list(board.warnings)
    if missing := sorted(pictures.missing):
        warnings.append(
            f"placeholders stand for {count_of(len(missing), 'missing or unreadable image')}: {some_of(missing, 3)}"
        )
    if len(page) > _LARGE_BYTES and images and assets is None:
        warnings.append("so large a page is slow to open. --assets DIR keeps its images beside it")
    return warnings
