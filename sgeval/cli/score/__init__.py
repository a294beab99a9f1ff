from importlib import import_module

import click

from sgeval.scoring import BENCHMARKS


@click.group("score")
def command() -> None:
    """Score the files that a benchmark's own pipeline wrote.

    \b
    Examples:
      sgeval score xtc runs/coco runs/vg --model bagel -o run/
      sgeval score table scores.csv -o run/
    """


for _name in BENCHMARKS:
    command.add_command(import_module(f"{__name__}.{_name}").command)
