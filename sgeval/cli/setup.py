"""The commands that try an installation: demo and doctor."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgeval.cli import options

if TYPE_CHECKING:
    from sgeval.cli.diagnosis import Diagnosis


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

    summary = run_demo(output, options.announced_extractor, flags, force)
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
    from sgeval.cli.diagnosis import diagnose

    found = diagnose()
    if as_json:
        options.print_json(asdict(found))
    else:
        _show(found)
    if found.problems:
        raise click.exceptions.Exit(1)


def _show(found: "Diagnosis") -> None:
    from sgeval.cli.diagnosis import API_KEY
    from sgeval.support.console import say, show_table

    say(f"sgeval {found.sgeval}, Python {found.python}, {found.system}")
    packages = [
        [f"{row['name']}{' (optional)' if row['optional'] else ''}", str(row["version"] or ""), str(row["state"])]
        for row in found.packages
    ]
    show_table(["package", "version", "state"], packages)
    for rows in filter(None, (found.devices, found.models)):
        show_table(list(rows[0]), [list(row.values()) for row in rows])
    if found.auto:
        say(f"auto takes {found.auto['device']} in {found.auto['dtype']}.")
    if found.cache_folder:
        say(f"Cache folder: {found.cache_folder}")
    say(f"{API_KEY} is {'set' if found.api_key_set else 'not set; only served models may need it'}.")
    for text in found.notes:
        say(text, "yellow")
    for text in found.problems:
        say(f"Problem: {text}", "red")
    if not found.problems:
        say("No problems found.", "green")
