"""The command line. Commands import their work only when they run, so that `--help` is quick and needs no torch."""

import click

from sgcore import __version__
from sgeval.cli import audits, graphs, pipeline, results, score, serve, setup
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


for _command in (
    *(setup.demo_command, graphs.extract_command, graphs.match_command, graphs.convert_command),
    *(pipeline.build_command, pipeline.run_command, pipeline.evaluate_command, pipeline.merge_command, score.command),
    *(pipeline.study_command, serve.command),
    *(results.facts_command, results.explain_command, results.compare_command, results.correlate_command),
    *(results.plot_command, results.report_command, audits.review_command, audits.audit, setup.doctor_command),
):
    main.add_command(_command)
