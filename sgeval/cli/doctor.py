from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from sgeval.cli import options

if TYPE_CHECKING:
    from sgeval.doctor import Diagnosis


@click.command("doctor")
@options.as_json
def command(as_json: bool) -> None:
    """Check the installation, and say what is missing.

    Lists versions, devices, downloaded models and the cache folder, without using the network. The exit status is 1 if
    something that sgeval requires is missing or broken.

    \b
    Example:
      sgeval doctor --json
    """
    from sgeval.doctor import diagnose

    found = diagnose()
    if as_json:
        options.print_json(asdict(found))
    else:
        _show(found)
    if found.problems:
        raise click.exceptions.Exit(1)


def _show(found: "Diagnosis") -> None:
    from sgeval.console import say, show_table
    from sgeval.doctor import API_KEY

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
