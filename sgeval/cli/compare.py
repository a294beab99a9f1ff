from pathlib import Path

import click

from sgeval.cli import options

_PARTS = ["leaderboard", "tests", "flips", "flipped", "correlations", "benchmarks"]
_METRICS = ["g", "u", "ccta", "aw_ccta", "sa", "aw_sa", "chance_corrected"]
_FORMS = {".md": "markdown", ".csv": "csv", ".tex": "latex"}


@click.command("compare")
@click.argument("runs", nargs=-1, required=True, type=options.EXISTING_FOLDER, metavar="RUN RUN...")
@click.option("--metric", type=click.Choice(_METRICS), help="What to rank by: aw_ccta, or the one side that there is.")
@options.balanced
@click.option(
    "--show",
    "parts",
    type=click.Choice(_PARTS),
    multiple=True,
    help="Only this table. Repeat for several. flips counts the facts that flipped, and flipped lists them.",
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
def command(
    runs: tuple[Path, ...],
    metric: str | None,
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
    """
    from sgcore.atomic import atomic_write
    from sgcore.errors import InputError
    from sgeval.api import load_run
    from sgeval.console import emit, note, warn
    from sgeval.ranking.comparison import Comparison
    from sgeval.ranking.document import as_document, show_comparison

    if as_json and (form or output or parts):
        raise click.UsageError("--json prints every part on stdout, so it takes no --format, --show or -o.")
    form = form or (_FORMS.get(output.suffix.lower()) if output else None) or "table"
    if output and form == "table":
        raise click.UsageError(f"{output}: end the name in .md, .csv or .tex, or pass --format markdown, csv or latex.")
    if form == "csv" and len(set(parts)) > 1:
        raise click.UsageError("a CSV file holds one table, so give --show once.")
    comparison = Comparison(list(map(load_run, runs)), balanced, metric)
    if strict and comparison.objections:
        raise InputError(f"{'. '.join(comparison.objections)}. Run or score them again with the same settings.")
    if strict and comparison.open_orders:
        raise InputError(f"{'. '.join(comparison.open_orders)}.")
    for warning in comparison.warnings:
        warn(warning)
    if as_json:
        options.print_json(comparison.record(limit).model_dump(mode="json"))
    elif form == "table":
        show_comparison(comparison, parts, limit)
    elif output:
        document = as_document(comparison, form, parts, limit)
        with atomic_write(output) as file:
            file.write(document.encode())
        note(f"Wrote {output}")
    else:
        emit(as_document(comparison, form, parts, limit))
