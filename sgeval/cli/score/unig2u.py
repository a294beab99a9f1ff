from pathlib import Path
from typing import Any

import click

from sgeval.cli import options
from sgeval.cli.score import shared


@click.command("unig2u")
@click.option("--base", type=options.EXISTING_FOLDER, metavar="LOGS", help="The base VLM's run.")
@click.option("--direct", type=options.EXISTING_FOLDER, metavar="LOGS", help="The unified model, answering directly.")
@click.option("--gta", type=options.EXISTING_FOLDER, metavar="LOGS", help="The unified model, drawing first.")
@shared.output
@click.option("--model", metavar="NAME", help="The model's name, by default the logs'. Picks one of several.")
@click.option("--base-model", metavar="NAME", help="Picks one of several models in --base.")
@click.option("--ra-al", type=options.EXISTING, help="The RA/AL CSV, or a folder of them; by default, those in --gta.")
@click.option("--data", type=options.EXISTING, help="Gold and source images that the logs omit: a gold.json.")
@click.option("--drawings", type=options.EXISTING_FOLDER, help="Where the drawings' metadata is, if not in --gta.")
@shared.root
@shared.panel_options
@options.force
@options.as_json
def command(model: str | None, output: Path | None, force: bool, as_json: bool, **flags: Any) -> None:
    """Score UniG2U from lmms-eval logs. Any of the three runs may be absent.

    The benchmark's own figures need no judge. With one, facts are read back from the drawings, which gives a CCTA.

    \b
    Examples:
      sgeval score unig2u --base logs/llava --direct logs/bagel --gta logs/bagel_visual_cot -o run/
      sgeval score unig2u --direct logs/bagel --gta logs/bagel_visual_cot --data data/ --judge MODEL -o run/
    """
    from sgeval.scoring.unig2u import open_job

    shared.report(open_job([], model, **flags), (), output, force, as_json)
