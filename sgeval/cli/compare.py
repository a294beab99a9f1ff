from pathlib import Path

import click

from sgeval.cli import options


@click.command("compare")
@click.argument("runs", nargs=-1, required=True, type=options.EXISTING_FOLDER, metavar="RUN RUN...")
@options.balanced
@options.as_json
def command(runs: tuple[Path, ...], balanced: bool, as_json: bool) -> None:
    """Test whether runs differ, on the facts that they share.

    \b
    Example:
      sgeval compare scores/bagel scores/showo
    """
    from sgeval.api import load_run
    from sgeval.comparing import compare
    from sgeval.console import warn
    from sgeval.run_display import show_tests

    comparison = compare(list(map(load_run, runs)), balanced)
    for warning in comparison.warnings:
        warn(warning)
    if as_json:
        options.print_json(comparison.model_dump(mode="json"))
    else:
        show_tests(comparison)
