from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgeval.cli import options

if TYPE_CHECKING:
    from sgeval.scoring import ScoringJob

_output = click.option("-o", "--output", type=options.FOLDER, help="The run folder; several models get one each in it.")


@click.group("score")
def command() -> None:
    """Score the files that a benchmark's own pipeline wrote.

    \b
    Examples:
      sgeval score xtc runs/coco runs/vg --model bagel -o run/
      sgeval score table scores.csv -o run/
    """


@command.command("xtc")
@click.argument("paths", nargs=-1, required=True, type=options.EXISTING_FOLDER, metavar="DIR...")
@click.option("--model", multiple=True, metavar="NAME", help="Repeatable. By default, every model found.")
@_output
@click.option("--rescore", is_flag=True, help="Match the graphs and judge the answers again, with sgeval.")
@click.option(
    "--judge",
    metavar="MODEL",
    help="With --rescore, as in sgeval eval. Otherwise it only compares wrong answers, for SA (default: rules).",
)
@options.stated_ask_about
@click.option("--use", multiple=True, type=options.FILE, help="The score file to take where there are several.")
@options.lexicon
@options.device
@options.force
@options.as_json
def xtc(
    paths: tuple[Path, ...],
    model: tuple[str, ...],
    output: Path | None,
    lexicon_files: tuple[Path, ...],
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
    from sgeval.scoring import open_xtc

    _report(open_xtc(paths, lexicon=lexicon_files, **flags), model, output, force, as_json)


@command.command("table")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", metavar="NAME", help="The rows to take or, with no model column, the model's name.")
@_output
@click.option("--judge", metavar="MODEL", help="Compares wrong answers, for SA (default: rules).")
@options.lexicon
@options.device
@options.force
@options.as_json
def table(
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
    from sgeval.scoring import open_table

    _report(open_table(file, model, lexicon=lexicon_files, **flags), (model,) if model else (), output, force, as_json)


def _report(job: "ScoringJob", wanted: tuple[str, ...], output: Path | None, force: bool, as_json: bool) -> None:
    from sgcore.run import Summary
    from sgeval.console import say, warn
    from sgeval.run_display import show_summary

    models, summaries, failures = job.choose(wanted), [], dict[str, str]()
    for run in job.run(models, output, force):
        summaries.append(run.summary)
        summary, prefix = Summary.model_validate(run.summary), f"{run.model}: " if len(models) > 1 else ""
        failures |= {prefix + name: message for name, message in summary.failures.items()}
        for warning in summary.warnings:
            warn(prefix + warning)
        if not as_json:
            show_summary(summary)
            say(f"Written to {run.path}\n" if run.path else "")
    if as_json:
        options.print_json(summaries[0] if len(models) == 1 else {"format": "sgeval-summaries/1", "runs": summaries})
    options.exit_if_failed(failures)
