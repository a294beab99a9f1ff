"""The commands on finished runs: facts, explain, compare, correlate, plot and report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sgeval.benchmarks.spec import EXISTING, EXISTING_FOLDER, FILE
from sgeval.cli import options
from sgeval.metrics.registry import COMPARED, MEANS
from sgeval.plots.kinds import CAPTIONS

_ROWS_IN_A_TABLE = 50
_GROUPINGS = "kind task label key predicate item gold flag pairing g_judge quadrant outcome cause status"
_FILTERS = {
    "quadrant": "AC (both right), AH (both wrong), GD (only drawn right) or UD (only answered right).",
    "outcome": "same_correct, same_wrong, different_wrong, one_sided, missing or uncompared.",
    "cause": "Such as missing_object, on either side; u:no_response for one side.",
    "status": "scored, no_output, unscored or not_measured, on either side; g:unscored for one side.",
    "kind": "Such as object, attribute or relation.",
    "task": "A task of the benchmark.",
    "label": "The class of the fact's subject.",
    "key": "An attribute's key, such as primary_color.",
    "predicate": "A relation's predicate.",
    "item": "An item's id.",
    "flag": "A doubt about the fact, such as copy_passes.",
    "pairing": "native, derived, proxy or none.",
    "text": "Text in the statement, the question, the gold or either answer, in any case.",
}


def _filters(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, explanation in reversed(_FILTERS.items()):
        command = click.option(f"--{name}", multiple=True, help=explanation)(command)
    return command


@click.command("facts")
@click.argument("runs", nargs=-1, required=True, type=EXISTING_FOLDER, metavar="RUN...")
@click.option(
    "--failed/--all",
    default=None,
    help="Facts with g or u under 0.6, or every fact. A table of facts shows the failed ones, unless you filter by "
    "quadrant, outcome, cause or status. Exports and groups hold all.",
)
@click.option("--side", type=click.Choice(["g", "u"]), help="Only the facts that failed on this side.")
@_filters
@click.option("--matched", is_flag=True, help="Only the facts whose objects are all in the generated image.")
@click.option(
    "--by",
    type=click.Choice(_GROUPINGS.split()),
    metavar="COLUMN",
    help=f"Give each group's metrics, in place of the facts: {', '.join(_GROUPINGS.split())}.",
)
@options.balanced
@click.option("--worst", is_flag=True, help="Rank the kinds, tasks, labels, keys and predicates that cost most.")
@click.option("--metric", type=click.Choice(MEANS), help="What --worst counts the cost in.")
@click.option("--min-facts", type=click.IntRange(min=1), help="The smallest slice that --worst ranks: 10 by default.")
@click.option(
    "--sort",
    multiple=True,
    metavar="KEY,...",
    help="g, u, gap (g less u), ccta, aw_ccta, or any column; for groups also sa, facts and name. -KEY descends.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    help=f"The most facts or groups; 0 for all. A table stops at {_ROWS_IN_A_TABLE}, and --worst at 10.",
)
@click.option("--format", "form", type=click.Choice(["table", "jsonl", "csv"]), default="table", show_default=True)
def facts_command(
    runs: tuple[Path, ...],
    failed: bool | None,
    by: str | None,
    balanced: bool,
    worst: bool,
    metric: str | None,
    min_facts: int | None,
    sort: tuple[str, ...],
    limit: int | None,
    form: str,
    **filters: Any,
) -> None:
    """List the facts of a run, the metrics of groups of facts, or the slices that cost most.

    A fact must pass every filter. Repeat a filter to allow several values. Several runs stand side by side,
    and a fact is listed if it passes in one of them.

    \b
    Examples:
      sgeval facts run/ --quadrant UD --kind attribute
      sgeval facts run/ --by predicate --sort aw_ccta --limit 10
      sgeval facts step-1000/ step-2000/ --label cup
      sgeval facts run/ --worst
      sgeval facts run/ --format csv > facts.csv
    """
    from sgeval.analysis.filters import BY_VERDICT, Selection
    from sgeval.analysis.results import data_of, load_run
    from sgeval.render.facts import FactsView

    if filters["side"] and failed is False:
        raise click.UsageError("--side picks failures, so it cannot go with --all.")
    if worst and (sort or balanced):
        raise click.UsageError("--worst ranks by cost to the pooled score, so it takes no --sort or --balanced.")
    if balanced and not by:
        raise click.UsageError("--balanced weighs the facts of each group, so it needs --by.")
    if (metric or min_facts) and not worst:
        raise click.UsageError("--metric and --min-facts need --worst.")
    if form == "table" and not worst:
        limit = _ROWS_IN_A_TABLE if limit is None and failed is not False else limit
        if failed is None and not by:
            failed = not any(filters[name] for name in BY_VERDICT)
    selection = Selection.of(failed=bool(failed), **filters)
    view = FactsView(data_of(map(load_run, runs)), selection, form, limit)
    if worst:
        view.list_worst(by, metric, min_facts)
    elif by:
        view.list_groups(by, balanced, sort)
    else:
        view.list_facts(sort)


@click.command("explain")
@click.argument("run", type=EXISTING_FOLDER)
@click.argument("fact")
@click.option("-o", "--output", type=options.VIEW_FILE, help="A PNG file for both images, with the fact's masks drawn.")
@options.as_json
def explain_command(run: Path, fact: str, output: Path | None, as_json: bool) -> None:
    """Show all that lies behind one fact.

    That is its gold, question and both answers, its images, the matched node, and the judge's raw replies.
    FACT is an id from sgeval facts, or enough of its start to tell it from the others.

    \b
    Example:
      sgeval explain run/ 95237d -o fact.png
    """
    from sgcore.errors import InputError
    from sgeval.analysis.explanation import explain_facts
    from sgeval.analysis.results import load_run
    from sgeval.render.explanation import as_json as explanation_json
    from sgeval.render.explanation import find_fact, show_explanation
    from sgeval.support.console import note

    if output and output.suffix.lower() != ".png":
        raise InputError(f"{output}: the image is a PNG file. End its name in .png.")
    loaded = load_run(run)
    [explanation] = explain_facts(run, [find_fact(loaded.facts, fact, run)])
    if output:
        from sgeval.render.overlays import save_explanation

        save_explanation(explanation, output)
    if as_json:
        options.print_json(explanation_json(explanation, loaded.signature))
    else:
        show_explanation(explanation, loaded.signature)
    if output:
        note(f"Wrote {output}.")


_PARTS = ["leaderboard", "tests", "flips", "flipped", "correlations", "benchmarks", "native"]
_FORMS = {".md": "markdown", ".csv": "csv", ".tex": "latex"}


class _MetricOrNativeKey(click.Choice[str]):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value)  # the runs know their native keys


@click.command("compare")
@click.argument("runs", nargs=-1, required=True, type=EXISTING_FOLDER, metavar="RUN RUN...")
@click.option(
    "--metric",
    type=_MetricOrNativeKey(COMPARED),
    help="What to rank by, or a native key such as IC/uni. By default aw_ccta, or the one side that there is.",
)
@click.option("--published", is_flag=True, help="Add the papers' rows to --show native.")
@click.option("--by-group", is_flag=True, help="A table for each group of a study's models.")
@options.balanced
@click.option(
    "--show",
    "parts",
    type=click.Choice(_PARTS),
    multiple=True,
    help="Only this table. Repeat for several. flips counts the facts that flipped, flipped lists them, and "
    "native is the benchmark's own table.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    help="The most flipped facts of a pair: 10, or all in CSV and JSON. 0 is all.",
)
@click.option(
    "--strict",
    is_flag=True,
    help="Refuse, rather than warn, if runs were not asked and scored alike, or missing facts leave their order open.",
)
@click.option("--format", "form", type=click.Choice(["table", *_FORMS.values()]), help="A terminal table by default.")
@click.option(
    "-o", "--output", type=options.VIEW_FILE, help="Write to this file: .md, .csv or .tex, or any with --format."
)
@options.as_json
def compare_command(
    runs: tuple[Path, ...],
    metric: str | None,
    published: bool,
    by_group: bool,
    balanced: bool,
    parts: tuple[str, ...],
    limit: int | None,
    strict: bool,
    form: str | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Rank runs, test whether they differ, and list the facts that flipped.

    Flips are counted from the first run. Runs of several benchmarks give a table of models by benchmarks.

    \b
    Examples:
      sgeval compare step-1000/run step-2000/run
      sgeval compare scores/* --show leaderboard -o leaderboard.tex
      sgeval compare xtc/* unison/* --show benchmarks --format markdown
      sgeval compare unison/* --show native --published -o unison.tex
    """
    from sgcore.io.atomic import atomic_write
    from sgeval.analysis.results import load_run
    from sgeval.render.comparison import ComparisonView
    from sgeval.support.console import emit, note, warn

    if as_json and (form or output or parts):
        raise click.UsageError("--json prints every part on stdout, so it takes no --format, --show or -o.")
    form = form or (_FORMS.get(output.suffix.lower()) if output else None) or "table"
    if output and form == "table":
        raise click.UsageError(f"{output}: end the name in .md, .csv or .tex, or pass --format markdown, csv or latex.")
    if form == "csv" and len(set(parts)) > 1:
        raise click.UsageError("a CSV file holds one table, so give --show once.")
    view = ComparisonView(list(map(load_run, runs)), parts, metric, balanced, limit, published, by_group)
    if strict and view.comparison:
        view.comparison.refuse_if_unsound()
    warn(*view.warnings)
    if as_json:
        options.print_json(view.as_json())
    elif form == "table":
        view.show()
    elif output:
        document = view.as_document(form)
        with atomic_write(output) as file:
            file.write(document.encode())
        note(f"Wrote {output}")
    else:
        emit(view.as_document(form))


@click.command("correlate")
@click.argument("sources", nargs=-1, required=True, type=EXISTING, metavar="RUN_OR_CSV...")
@click.option("--without", multiple=True, metavar="NAME", help="A run to leave out. Repeatable.")
@click.option("--corrected", is_flag=True, help="Use the runs' corrected scores, not the native ones.")
@click.option("--shuffles", type=click.IntRange(min=1), default=1000, show_default=True, help="Deals for the null.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Of the shuffles.")
@options.as_json
def correlate_command(
    sources: tuple[Path, ...], without: tuple[str, ...], corrected: bool, shuffles: int, seed: int, as_json: bool
) -> None:
    """Correlate UniG2U's subtasks, and models, by their gains over the base.

    Takes folders of sgeval score unig2u, or a CSV file with the columns run, base and one for each subtask. Beside
    each figure stands what it would be with the bases dealt to the runs at random.

    \b
    Examples:
      sgeval correlate runs/*
      sgeval correlate scores.csv --json
    """
    from sgeval.benchmarks.unig2u.correlations import correlate
    from sgeval.render.correlations import show_correlations
    from sgeval.support.console import warn

    found = correlate(sources, without, corrected, shuffles, seed)
    warn(*found.warnings)
    if as_json:
        options.print_json(found.model_dump(mode="json"))
    else:
        show_correlations(found)


class _Command(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Kinds"):
            formatter.write_dl(list(CAPTIONS.items()))


def _read_steps(context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(step) for step in text.split(",")]
    except ValueError:
        raise click.BadParameter("write numbers with commas between them, as in 0,500,1000.") from None


@click.command("plot", cls=_Command)
@click.argument("kind", type=click.Choice(list(CAPTIONS)), metavar="KIND")
@click.argument("folders", nargs=-1, type=EXISTING_FOLDER, metavar="RUN...")
@click.option("-o", "--output", required=True, type=options.VIEW_FILE, help="A .png, .pdf or .svg file.")
@click.option("--published", is_flag=True, help="Add the papers' figures, marked as such. RUN may then be absent.")
@click.option("--name", "names", multiple=True, help="What to call a run. Once for each, in their order.")
@click.option("--metric", help="tradeoff, breakdown, causes, progress: the metric to show, such as aw_ccta.")
@click.option("--by", help="breakdown: kind, task, label, key or predicate.")
@click.option(
    "--of", help="confusion: a kind, an attribute key, yes_no or letter. correlation: metrics, models or tasks."
)
@click.option("--top", type=click.IntRange(min=1), help="breakdown, causes, confusion: how many groups to show.")
@click.option(
    "--zoom/--no-zoom", default=None, help="consistency, tradeoff, hallucination, progress: fit the axes to the points."
)
@click.option("--corrected/--native", default=None, help="synergy: whose arithmetic to show.")
@click.option("--benchmark", help="synergy, with no run: realunify, unig2u or unison.")
@click.option(
    "--steps",
    metavar="N,N...",
    callback=_read_steps,
    help="progress: each run's step, in their order. By default its name or folder tells, as in step-500.",
)
@click.option(
    "--notes/--no-notes", default=True, help="Grey notes under the plot, or else a caption in NAME.caption.txt."
)
@click.option("--title", help="A title above the plot.")
@click.option("--width", type=click.FloatRange(3, 20), help="In inches. By default 3.4, or 7 for many panels.")
@click.option("--dpi", type=click.IntRange(50, 1200), default=300, show_default=True, help="Of a PNG file.")
@click.option("--by-group", is_flag=True, help="A file for each group of a study's models, named after it.")
def plot_command(kind: str, folders: tuple[Path, ...], output: Path, dpi: int, by_group: bool, **chosen: Any) -> None:
    """Draw runs as a figure for a paper.

    \b
    Examples:
      sgeval plot consistency runs/* -o consistency.pdf
      sgeval plot breakdown run/ --by label -o labels.png
      sgeval plot hallucination --published --no-notes -o published.svg
      sgeval plot progress training/step-* -o progress.pdf
    """
    import warnings

    from sgcore.wording import as_file_name
    from sgeval.analysis.results import load_run
    from sgeval.plots import catalogue
    from sgeval.plots.entries import cautions, measured
    from sgeval.support.console import say, warn

    catalogue.format_of(output)
    runs = [load_run(folder) for folder in folders]
    files = {output: runs}
    if by_group:
        groups = [run.summary.get("group") for run in runs]
        if not groups or None in groups or chosen["names"]:
            raise click.UsageError("--by-group takes runs of a study whose models all have a group, and no --name.")
        files = {
            output.with_stem(f"{output.stem}-{as_file_name(str(group))}"): [
                r for r, g in zip(runs, groups, strict=True) if g == group
            ]
            for group in groups
        }
    with warnings.catch_warnings(record=True) as caught:
        written = [catalogue.save(catalogue.figure(kind, own, **chosen), file, dpi) for file, own in files.items()]
    # matplotlib warns once for each letter that its font lacks.
    lacking = "the font lacks some letters, which show as boxes. Write an SVG file, or rename the run with --name"
    problems = (lacking if "missing from font" in str(found.message) else str(found.message) for found in caught)
    for problem in (*cautions(measured(runs), kind), *dict.fromkeys(problems)):
        warn(problem)
    say(f"Wrote {', '.join(str(path) for paths in written for path in paths)}")


@click.command("report")
@click.argument("runs", metavar="RUN...", type=EXISTING_FOLDER, nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, default="report.html", show_default=True, help="The page to write.")
@click.option("--assets", type=options.FOLDER, help="Keep the images in this folder, and not in the page.")
@click.option("--no-images", is_flag=True, help="Leave the facts' images and masks out.")
@click.option("--no-plots", is_flag=True, help="Leave the plots out.")
def report_command(runs: tuple[Path, ...], output: Path, assets: Path | None, no_images: bool, no_plots: bool) -> None:
    """Write a page that leads from each score to its facts and their images.

    It is one file, which opens offline. Several runs get a leaderboard, and the facts that flipped between them.

    \b
    Examples:
      sgeval report run/ -o report.html
      sgeval report step-1k/ step-2k/ -o report.html --assets report-images/
    """
    from sgeval import api
    from sgeval.support.console import say, warn
    from sgeval.support.python_calls import warnings_left_to_caller

    with warnings_left_to_caller():
        warn(*api.report(runs, output, assets=assets, images=not no_images, plots=not no_plots))
    say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB). Open it in a browser.")
