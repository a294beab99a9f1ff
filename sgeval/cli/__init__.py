"""The command line. Commands import their work only when they run, so that `--help` is quick and needs no torch."""

import click

from sgcore import __version__
from sgeval.cli import (
    audit,
    build,
    compare,
    convert,
    correlate,
    demo,
    doctor,
    evaluate,
    explain,
    extract,
    facts,
    match,
    merge,
    plot,
    report,
    review,
    run,
    score,
)
from sgeval.cli.endings import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="sgeval")
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
def main(debug: bool) -> None:
    """Does a model draw what it can see, and see what it can draw?

    Exit status: 0 done; 1 failed; 2 bad usage or input; 3 done, but some items failed, which are listed.

    \b
    Examples:
      sgeval demo -o demo-output
      sgeval score xtc runs/coco -o scores/
    """


_PIPELINE = (demo, extract, match, convert, build, run, evaluate, merge, score)
for _module in (*_PIPELINE, facts, explain, compare, correlate, plot, report, review, audit, doctor):
    main.add_command(_module.command)
