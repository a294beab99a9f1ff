"""XTC-Bench (Wang et al., arXiv 2604.25072), read from the files that its own pipeline writes."""

import click

from sgeval.benchmarks.spec import EXISTING_FOLDER, FILE, IMAGE_ROLES, BenchmarkSpec

BENCHMARK = "xtc"


SPEC = BenchmarkSpec(
    BENCHMARK,
    __name__,
    help="""Score XTC-Bench run directories. Several are pooled.

    \b
    Examples:
      sgeval score xtc runs/coco runs/vg -o scores/
      sgeval score xtc runs/coco --model bagel --rescore -o run/
    """,
    params=[
        click.Argument(["sources"], nargs=-1, required=True, type=EXISTING_FOLDER, metavar="DIR..."),
        click.Option(["--model"], multiple=True, metavar="NAME", help="Repeatable. By default, every model found."),
        click.Option(["--rescore"], is_flag=True, help="Match the graphs and judge the answers again, with sgeval."),
        click.Option(
            ["--judge"],
            metavar="MODEL",
            help="With --rescore, as in sgeval eval. Else it only compares wrong answers, for SA (default: rules).",
        ),
        click.Option(
            ["--ask-about"], type=IMAGE_ROLES, help="The image that the model was questioned on, for the signature."
        ),
        click.Option(["--use"], multiple=True, type=FILE, help="The score file to take where there are several."),
        click.Option(["--config"], type=FILE, help="A TOML file of further markers in replies."),
    ],
    judge="answers",
    holds_several_models=True,
    has_bundles=True,
)
