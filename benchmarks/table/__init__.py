"""Anyone's table of g and u."""

from dataclasses import replace

import click

from sgeval.benchmarks.spec import EXISTING, EXISTING_FILE, BenchmarkSpec

BENCHMARK = "table"


SPEC = BenchmarkSpec(
    BENCHMARK,
    __name__,
    help="""Score a CSV or Parquet file with a row for each fact.

    It needs the columns g and u, from 0 to 1. Add item (the image) for honest intervals, and any other column of the
    fact table, such as model, kind or task.

    \b
    Example:
      sgeval score table scores.csv -o run/
    """,
    params=[
        click.Argument(["sources"], type=EXISTING_FILE, metavar="FILE"),
        click.Option(["--model"], metavar="NAME", help="The rows to take or, with no model column, the model's name."),
        click.Option(["--judge"], metavar="MODEL", help="Compares wrong answers, for SA (default: rules)."),
    ],
    judge="answers",
    holds_several_models=True,
    runs_on_ray=False,
)


def spec_of(name: str, package: str) -> BenchmarkSpec:
    """A benchmark whose package reads its results into such a table."""
    results = click.Argument(["sources"], type=EXISTING, metavar="RESULTS")
    text = f"Score results of {name}, as {package} reads them.\n\n\b\nExample:\n  sgeval score {name} results/ -o run/"
    return replace(SPEC, name=name, help=text, params=[results, *SPEC.params[1:]])
