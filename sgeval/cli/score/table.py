from pathlib import Path
from typing import Any

import click

from sgeval.cli import options
from sgeval.cli.score import shared


@click.command("table")
@click.argument("file", type=options.EXISTING_FILE)
@click.option("--model", metavar="NAME", help="The rows to take or, with no model column, the model's name.")
@shared.output
@click.option("--judge", metavar="MODEL", help="Compares wrong answers, for SA (default: rules).")
@options.lexicon
@options.device
@options.force
@options.as_json
def command(
    file: Path,
    model: str | None,
    output: Path | None,
    lexicon_files: tuple[Path, ...],
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score a CSV or Parquet file with a row for each fact.

    It needs the columns g and u, from 0 to 1. Add item (the image) for honest intervals, and any other column of the
    fact table, such as model, kind or task.

    \b
    Example:
      sgeval score table scores.csv -o run/
    """
    from sgeval.scoring.table import open_job

    shared.report(
        open_job([file], model, lexicon=lexicon_files, **flags), (model,) if model else (), output, force, as_json
    )
