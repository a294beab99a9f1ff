"""The commands that try an installation: demo and doctor."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgeval.cli import options

if TYPE_CHECKING:
    pass


@click.command("demo")
@click.option(
    "-o", "--output", type=options.FOLDER, default="demo-output", show_default=True, help="The folder to fill."
)
@options.device
@options.dtype
@options.force
def demo_command(output: Path, force: bool, **flags: Any) -> None:
    """Run the whole pipeline on real photos with real models.

    The first run downloads about 4 GB of weights.

    \b
    Example:
      sgeval demo -o demo-output
    """
    from sgeval.cli.demo_steps import run_demo

    summary = run_demo(output, flags, force)
    options.exit_if_failed(summary.failures)


@click.command("doctor")
@options.as_json
def doctor_command(as_json: bool) -> None:
    """Check the installation, and say what is missing.

    Lists versions, devices, downloaded models and the cache folder, without using the network. The exit status is 1 if
    something that sgeval requires is missing or broken.

    \b
    Example:
      sgeval doctor --json
    """
    from sgeval.cli.diagnosis import diagnose, show_diagnosis

    found = diagnose()
    if as_json:
        options.print_json(asdict(found))
    else:
        show_diagnosis(found)
    if found.problems:
        raise click.exceptions.Exit(1)
