from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgeval.cli import options, scale

if TYPE_CHECKING:
    from sgeval.scaling.shards import Shard


@click.command("run")
@click.argument("suite", type=options.EXISTING_FOLDER)
@click.option(
    "--model",
    metavar="MODEL",
    help="A transformers image-text model or MODEL@URL, which answer; or python:MODULE:OBJECT, which may draw too.",
)
@click.option("--draw", metavar="MODEL@URL", help="An images endpoint that draws the prompts.")
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The folder for images/ and answers.jsonl.")
@click.option(
    "--ask-about",
    type=options.IMAGE_ROLES,
    help="Question the model on the reference image (the default), or on its own drawing in OUTPUT/images.",
)
@click.option("--samples", type=click.IntRange(min=1), help="Images to draw for each prompt (default: 1).")
@click.option(
    "--seed",
    type=int,
    default=0,
    show_default=True,
    help="The seeds of drawings and of sampled answers come from this.",
)
@click.option("--max-tokens", type=click.IntRange(min=1), default=48, show_default=True, help="The longest answer.")
@click.option(
    "--no-tiling", is_flag=True, help="Show a model that cuts images into tiles one tile: faster, but coarser."
)
@options.device
@options.dtype
@scale.shard
@scale.dry_run
@click.option("--force", is_flag=True, help="Draw and ask everything again, past the cache too.")
@options.as_json
def command(
    suite: Path,
    model: str | None,
    draw: str | None,
    output: Path,
    ask_about: str | None,
    samples: int | None,
    seed: int,
    max_tokens: int,
    no_tiling: bool,
    device: str | None,
    dtype: str | None,
    shard: "Shard | None",
    dry_run: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Have the model under test draw a suite's prompts and answer its questions.

    SUITE comes from sgeval build or sgeval score, or is an XTC-Bench bundle. A rerun does only what is left. Drawings
    from elsewhere go beside the answers, as images/<item>.png.

    \b
    Examples:
      sgeval run suite/ --model python:my_model:Bagel -o outputs/
      sgeval run suite/ --model HuggingFaceTB/SmolVLM-500M-Instruct -o outputs/
      sgeval run suite/ --model bagel@http://localhost:8000/v1 --draw bagel@http://localhost:8000/v1 -o outputs/
    """
    from sgeval.console import say, warn
    from sgeval.examinees import prepare_both
    from sgeval.sitting import Sitting

    sitting = Sitting(suite, output, ask_about, samples, seed, shard)
    examinee, artist = prepare_both(model, draw, device or "auto", dtype or "auto", not no_tiling, max_tokens, seed)
    if samples and samples > 1 and artist is None and ask_about != "generated":
        raise click.UsageError("--samples needs a model that draws.")
    if dry_run:
        scale.show_calls(sitting.count_calls(examinee, artist, force), as_json)
        return
    report = sitting.run(examinee, artist, force)
    for warning in report.warnings:
        warn(warning)
    if as_json:
        options.print_json({"output": str(output), **vars(report)})
    else:
        drawn = f"{report.drawn} drawn, {report.kept} already there; " if artist else ""
        cached = (
            f" Of those answered, {report.cached} came from the cache."
            if report.answered and examinee and examinee.cache
            else ""
        )
        say(f"{output}: {drawn}{report.answered} answered, {report.skipped} already there.{cached}")
    options.exit_if_failed(report.failures)
