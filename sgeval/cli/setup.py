"""The commands that try an installation: demo and doctor."""

from dataclasses import asdict
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import click

from sgeval.benchmarks.spec import EXISTING_FOLDER
from sgeval.cli import options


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
    from sgeval.demo.steps import Demo

    summary = Demo(output, flags, force).run()
    options.exit_if_failed(summary.failures)


@click.command("doctor")
@options.model_options
@click.option("--suite", type=EXISTING_FOLDER, help="With --model: estimate how long this suite would take.")
@click.option(
    "-o", "--output", type=options.OVERLAY_FOLDER, help="With --model: where to keep the images, and the log."
)
@options.as_json
def doctor_command(suite: Path | None, output: Path | None, as_json: bool, **flags: Any) -> None:
    """Check the installation, or try a model.

    Lists versions, devices, downloaded models and the cache folder, without using the network. With --model or --draw,
    it makes one call of each kind instead. The exit status is 1 if something is missing, or a call fails.

    \b
    Examples:
      sgeval doctor --json
      sgeval doctor --model python:my_model:MyModel --suite suite/
    """
    if flags["model"] or flags["draw"]:
        from sgeval.pipeline.trial import try_model
        from sgeval.render.runs import show_trial
        from sgeval.support.console import stdout_kept_clean

        output = output or Path(mkdtemp(prefix="sgeval-doctor-"))
        with stdout_kept_clean():
            trial = try_model(options.model_choice(flags, 0, None, output), suite, output)
        if as_json:
            options.print_json(asdict(trial))
        else:
            show_trial(trial)
        raise click.exceptions.Exit(int(any(call.problem for call in trial.calls)))
    if suite:
        raise click.UsageError("--suite needs --model, whose time it estimates.")
    from sgeval.cli.diagnosis import diagnose, show_diagnosis

    found = diagnose()
    if as_json:
        options.print_json(asdict(found))
    else:
        show_diagnosis(found)
    if found.problems:
        raise click.exceptions.Exit(1)
