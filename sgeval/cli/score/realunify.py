from pathlib import Path
from typing import Any

import click

from sgeval.cli import options
from sgeval.cli.score import shared


@click.command("realunify")
@click.argument("results", type=options.EXISTING_FOLDER, metavar="RESULTS_DIR")
@shared.output
@shared.root
@click.option("--data", type=options.EXISTING_FOLDER, help="The data set's folder, for its items and input images.")
@shared.model_name
@shared.panel_options
@options.force
@options.as_json
def command(results: Path, model: str | None, output: Path | None, force: bool, as_json: bool, **flags: Any) -> None:
    """Score one model's RealUnify results.

    RESULTS_DIR holds any of UEG_direct, UEG_step, GEU_direct and GEU_step, as .json or .jsonl.

    \b
    Examples:
      sgeval score realunify results/bagel --judge MODEL --data RealUnify/ -o run/
      sgeval score realunify scored/bagel -o run/
    """
    from sgeval.scoring.realunify import open_job

    shared.report(open_job([results], model, **flags), (), output, force, as_json)
