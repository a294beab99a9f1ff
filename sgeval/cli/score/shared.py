"""What the `score` commands share."""

import shlex
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgeval.cli import options

if TYPE_CHECKING:
    from sgeval.pipeline.score import ScoringJob

output = click.option("-o", "--output", type=options.FOLDER, help="The run folder; several models get one each in it.")


root = click.option("--root", type=options.EXISTING_FOLDER, help="Where relative image paths start from.")
model_name = click.option("--model", metavar="NAME", help="The model's name; by default, the folder's.")

_PANEL_OPTIONS = (
    click.option(
        "--judge",
        metavar="MODEL",
        help="An image-text model, or MODEL@URL; 'graph' to answer from scene graphs where they can; or 'none'.",
    ),
    click.option("--replies", type=options.EXISTING_FILE, help="Recorded judge replies, in place of a judge."),
    click.option("--answers", type=options.EXISTING, help="The model's answers to the suite/ of an earlier run."),
    click.option(
        "--config", type=options.FILE, help="A TOML file of markers in replies, and settings for --judge graph."
    ),
    options.extraction,
    options.device,
    options.dtype,
    options.dry_run,
)


def scalable(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --ray, which no benchmark needs to know of."""

    @wraps(command)
    def on_ray(ray: str | None, **arguments: Any) -> None:
        from sgeval.models.workers.ray_cluster import connected

        with connected(ray):
            command(**arguments)

    return options.ray(on_ray)


def panel_options(command: Callable[..., None]) -> Callable[..., None]:
    """The arguments of `open_panel`."""

    @wraps(command)
    def resuming(**arguments: Any) -> None:
        options.with_markers(arguments["config"])
        command(**arguments, resumed=arguments["output"])

    wrapped: Callable[..., None] = resuming
    for option in reversed(_PANEL_OPTIONS):
        wrapped = option(wrapped)
    return scalable(wrapped)


def report(job: "ScoringJob", wanted: tuple[str, ...], output: Path | None, force: bool, as_json: bool) -> None:
    from sgcore.run import RunFolder, Summary
    from sgeval.render.runs import show_summary
    from sgeval.support.console import say, warn

    models, summaries, failures = job.choose(wanted), [], dict[str, str]()
    if job.panel and job.panel.judge.is_dry:
        options.show_calls(job.count_calls(models, output), as_json)
        return
    for run in job.run(models, output, force):
        summaries.append(run.summary)
        summary, prefix = Summary.model_validate(run.summary), f"{run.model}: " if len(models) > 1 else ""
        failures |= {prefix + name: message for name, message in summary.failures.items()}
        for warning in summary.warnings:
            warn(prefix + warning)
        if not as_json:
            show_summary(summary)
            if run.path and job.panel and job.panel.model.queries and not job.panel.model.path:
                suite = shlex.quote(str(RunFolder(run.path).suite))
                say(f"To pair more facts: sgeval run {suite} --model MODEL -o answers/, then add --answers answers/.")
            say(f"Written to {run.path}\n" if run.path else "")
    if as_json:
        options.print_json(summaries[0] if len(models) == 1 else {"format": "sgeval-summaries/1", "runs": summaries})
    options.exit_if_failed(failures)
