from pathlib import Path
from typing import Any

import click

from sgeval.cli import options
from sgeval.cli.score import shared


@click.command("unison")
@click.argument("source", type=options.EXISTING, metavar="RESULT_DIR")
@click.option("--data", type=options.EXISTING_FOLDER, help="Unison's data folder, which holds the four task folders.")
@shared.output
@shared.root
@shared.model_name
@click.option(
    "--box-scale",
    metavar="pixel|1000|1",
    help="The scale of the model's boxes; 1000 (or relative) takes fractions too. By default, by the folder's name.",
)
@click.option("--controls", is_flag=True, help="Add false variants of the IC questions, to expose a bias towards yes.")
@click.option("--judge-log", type=options.EXISTING_FILE, help="Unison's judge_io*.csv, in place of a judge.")
@shared.panel_options
@options.force
@options.as_json
def command(source: Path, model: str | None, output: Path | None, force: bool, as_json: bool, **flags: Any) -> None:
    """Score one model's Unison result folder, or read its eval_<Model>.json.

    \b
    Examples:
      sgeval score unison result/BAGEL --data data/ --judge Qwen/Qwen3-VL-8B-Instruct -o run/
      sgeval score unison result/BAGEL --data data/ --judge-log judge_io_local.csv -o run/
      sgeval score unison eval_BAGEL.json
    """
    from sgeval.scoring.unison import open_job

    shared.report(open_job([source], model, **flags), (), output, force, as_json)
