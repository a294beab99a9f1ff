"""`sgeval score`: a command for each benchmark, made from what that declares."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from sgcore.io.paths import listed
from sgeval.benchmarks.registry import BENCHMARKS
from sgeval.benchmarks.spec import EXISTING, EXISTING_FILE, FILE, BenchmarkSpec
from sgeval.cli import options

_OUTPUT = click.option("-o", "--output", type=options.FOLDER, help="The run folder; several models get one each in it.")
_ALL_MODELS = click.option("--all-models", is_flag=True, help="Score each model's folder inside the one given.")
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
    all_models: bool = False,
    sources: Path | tuple[Path, ...] | None = (),
    ray: str | None = None,
    workers: int | None = None,
    **flags: Any,
) -> None:
    from sgcore.run import RunFolder
    from sgeval.models.workers.ray_cluster import connected
    from sgeval.pipeline.score import load_job
    from sgeval.render.runs import show_next, show_summary
    from sgeval.support.console import say

    if "lexicon_files" in flags:
        flags["lexicon"] = flags.pop("lexicon_files")
    name, wanted = (None, model) if isinstance(model, tuple) else (model, (model,) if model else ())
    options.with_markers(flags.get("config"))
    summaries, failures, calls = [], dict[str, str](), Counter[str]()
    written: list[Path] = []
    given = [sources] if isinstance(sources, Path) else sources or ()
    places = _model_folders(given, name, output) if all_models and not spec.holds_several_models else [(given, output)]
    with connected(ray, workers):
        for own, folder in places:
            job = load_job(spec.name, own, name, folder, **flags)
            models = job.choose(wanted if spec.holds_several_models else ())
            if flags.get("dry_run"):
                calls.update(job.count_calls(models, folder))
                continue
            for summary, _, path in job.run(models, folder, force):
                summaries.append(summary.model_dump(mode="json"))
                prefix = f"{summary.model}: " if len(models) > 1 or len(places) > 1 else ""
                failures |= {prefix + fact: message for fact, message in summary.failures.items()}
                if not as_json:
                    show_summary(summary, options.is_verbose())
                options.show_warnings((prefix + warning for warning in summary.warnings), as_json)
                if as_json:
                    continue
                if path and job.context and job.context.model.queries and not job.context.model.path:
                    suite = shlex.quote(str(RunFolder(path).suite))
                    say(f"To pair more facts: sgeval run {suite} --model MODEL -o more/, then add --answers more/.")
                if path:
                    written.append(path)
                    say(f"Written to {path}")
                if prefix:
                    say()
    if flags.get("dry_run"):
        options.show_calls(dict(calls), as_json)
        return
    if as_json:
        options.print_json(
            summaries[0]
            if len(summaries) == 1 and not all_models
            else {"format": "sgeval-summaries/1", "runs": summaries}
        )
    else:
        show_next(written, options.is_verbose())
    options.exit_if_failed(failures)


def _model_folders(
    sources: Sequence[Path], model: str | None, output: Path | None
) -> list[tuple[Sequence[Path], Path | None]]:
    folders = [inner for parent in sources for inner in listed(parent) if inner.is_dir() and inner != output]
    if model or not folders:
        raise click.UsageError("--all-models takes a folder that holds a folder for each model, and no --model.")
    return [([folder], output and output / folder.name) for folder in folders]


for _spec in BENCHMARKS.values():
    _command = click.Command(_spec.name, callback=partial(_score, _spec), params=list(_spec.params), help=_spec.help)
    _ray = [options.ray, options.workers] * _spec.runs_on_ray
    _all = [_ALL_MODELS] * (_spec.is_run_from_data or _spec.has_bundles)
    for _add in (_OUTPUT, *_JUDGE_OPTIONS[_spec.judge], *_ray, *_all, options.force, options.verbose, options.as_json):
        _add(_command)
    command.add_command(_command)
