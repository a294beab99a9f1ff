"""`sgeval score`: a command for each benchmark, made from what that declares."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from sgeval.benchmarks.registry import BENCHMARKS
from sgeval.benchmarks.spec import EXISTING, EXISTING_FILE, FILE, BenchmarkSpec
from sgeval.cli import options

_OUTPUT = click.option("-o", "--output", type=options.FOLDER, help="The run folder; several models get one each in it.")
_JUDGE_OPTIONS: dict[str, Sequence[Callable[[Any], Any]]] = {
    "answers": (options.lexicon, options.device),
    "images": (
        click.option(
            "--judge",
            metavar="MODEL",
            help="An image-text model, or MODEL@URL; 'graph' to answer from scene graphs where they can; or 'none'.",
        ),
        click.option("--replies", type=EXISTING_FILE, help="Recorded judge replies, in place of a judge."),
        click.option("--answers", type=EXISTING, help="The model's answers to the suite/ of an earlier run."),
        click.option("--config", type=FILE, help="A TOML file of markers in replies, and settings for --judge graph."),
        *(options.extraction, options.device, options.dtype, options.dry_run),
    ),
}


@click.group("score")
def command() -> None:
    """Score the files that a benchmark's own pipeline wrote.

    \b
    Examples:
      sgeval score xtc runs/coco runs/vg --model bagel -o run/
      sgeval score table scores.csv -o run/
    """


def _score(
    spec: BenchmarkSpec,
    model: str | tuple[str, ...] | None,
    output: Path | None,
    force: bool,
    as_json: bool,
    sources: Path | tuple[Path, ...] = (),
    ray: str | None = None,
    workers: int | None = None,
    **flags: Any,
) -> None:
    from sgcore.run import RunFolder
    from sgeval.models.workers.ray_cluster import connected
    from sgeval.pipeline.score import load_job
    from sgeval.render.runs import show_summary
    from sgeval.support.console import say, warn

    if "lexicon_files" in flags:
        flags["lexicon"] = flags.pop("lexicon_files")
    name, wanted = (None, model) if isinstance(model, tuple) else (model, (model,) if model else ())
    options.with_markers(flags.get("config"))
    summaries, failures = [], dict[str, str]()
    with connected(ray, workers):
        job = load_job(spec.name, [sources] if isinstance(sources, Path) else sources, name, output, **flags)
        models = job.choose(wanted if spec.holds_several_models else ())
        if flags.get("dry_run"):
            options.show_calls(job.count_calls(models, output), as_json)
            return
        for summary, _, path in job.run(models, output, force):
            summaries.append(summary.model_dump(mode="json"))
            prefix = f"{summary.model}: " if len(models) > 1 else ""
            failures |= {prefix + fact: message for fact, message in summary.failures.items()}
            warn(*(prefix + warning for warning in summary.warnings))
            if as_json:
                continue
            show_summary(summary)
            if path and job.context and job.context.model.queries and not job.context.model.path:
                suite = shlex.quote(str(RunFolder(path).suite))
                say(f"To pair more facts: sgeval run {suite} --model MODEL -o answers/, then add --answers answers/.")
            say(f"Written to {path}\n" if path else "")
    if as_json:
        options.print_json(summaries[0] if len(models) == 1 else {"format": "sgeval-summaries/1", "runs": summaries})
    options.exit_if_failed(failures)


for _spec in BENCHMARKS.values():
    _command = click.Command(_spec.name, callback=partial(_score, _spec), params=list(_spec.params), help=_spec.help)
    _ray = [options.ray, options.workers] * _spec.runs_on_ray
    for _add in (_OUTPUT, *_JUDGE_OPTIONS[_spec.judge], *_ray, options.force, options.as_json):
        _add(_command)
    command.add_command(_command)
