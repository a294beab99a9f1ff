from pathlib import Path
from typing import Any

import click

from sgeval.cli import options


@click.command("demo")
@click.option(
    "-o", "--output", type=options.FOLDER, default="demo-output", show_default=True, help="The folder to fill."
)
@options.device
@options.dtype
@options.force
def command(output: Path, force: bool, **flags: Any) -> None:
    """Run the whole pipeline on real photos with real models.

    The first run downloads about 4 GB of weights.

    \b
    Example:
      sgeval demo -o demo-output
    """
    from sgeval.demo.walkthrough import run_demo

    summary = run_demo(output, options.announced_extractor, flags, force)
    options.exit_if_failed(summary.failures)
