from pathlib import Path
from typing import Any

import click

from sgeval.cli import options
from sgeval.cli.score import shared


@click.command("xtc")
@click.argument("paths", nargs=-1, required=True, type=options.EXISTING_FOLDER, metavar="DIR...")
@click.option("--model", multiple=True, metavar="NAME", help="Repeatable. By default, every model found.")
@shared.output
@click.option("--rescore", is_flag=True, help="Match the graphs and judge the answers again, with sgeval.")
@click.option(
    "--judge",
    metavar="MODEL",
    help="With --rescore, as in sgeval eval. Otherwise it only compares wrong answers, for SA (default: rules).",
)
@options.stated_ask_about
@click.option("--use", multiple=True, type=options.FILE, help="The score file to take where there are several.")
@click.option("--config", type=options.FILE, help="A TOML file of further markers in replies.")
@options.lexicon
@options.device
@shared.scalable
@options.force
@options.as_json
def command(
    paths: tuple[Path, ...],
    model: tuple[str, ...],
    output: Path | None,
    lexicon_files: tuple[Path, ...],
    config: Path | None,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score XTC-Bench run directories. Several are pooled.

    \b
    Examples:
      sgeval score xtc runs/coco runs/vg -o scores/
      sgeval score xtc runs/coco --model bagel --rescore -o run/
    """
    from sgeval.scoring.xtc import open_job

    options.with_markers(config)
    shared.report(open_job(paths, lexicon=lexicon_files, **flags), model, output, force, as_json)
