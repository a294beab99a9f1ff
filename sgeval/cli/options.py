"""Options and endings that several commands share."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sgeval.benchmarks.spec import FILE, IMAGE_ROLES
from sgeval.support.overwriting import check_image_folder, check_view

if TYPE_CHECKING:
    from sgcore.run import Summary
    from sgeval.models.under_test import ModelChoice
    from sgeval.pipeline.shards import Shard


F = TypeVar("F", bound=Callable[..., Any])

SOME_FAILED = 3
_VERBOSE = "sgeval.verbose"
FOLDER = click.Path(file_okay=False, path_type=Path)


class _Checked(click.Path):
    def __init__(self, check: Callable[[Path], None], is_folder: bool) -> None:
        super().__init__(file_okay=not is_folder, dir_okay=is_folder, path_type=Path)
        self._check = check

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        self._check(Path(str(path)))
        return path


VIEW_FILE = _Checked(check_view, is_folder=False)
OVERLAY_FOLDER = _Checked(check_image_folder, is_folder=True)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")
verbose = click.option(
    "-v",
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update({_VERBOSE: value}),
    help="Show every metric, table, warning and failure.",
)
force = click.option("--force", is_flag=True, help="Replace results that other inputs or settings made.")
overlay = click.option(
    "--overlay", type=OVERLAY_FOLDER, help="Draw each extracted graph on its image, into this folder."
)
lexicon = click.option(
    "--lexicon", "lexicon_files", type=FILE, multiple=True, help="A TOML file of more synonyms and kinds. Repeatable."
)
answer_judge = click.option(
    "--judge",
    metavar="MODEL",
    help="For answers beyond the rules: a model (default: google/flan-t5-base), MODEL@URL, or 'rules' for none.",
)
balanced = click.option("--balanced", is_flag=True, help="Weigh scenes equally, and the kinds within each scene.")
stated_ask_about = click.option(
    "--ask-about", type=IMAGE_ROLES, help="The image that the model was questioned on, for the signature."
)
device = click.option("--device", help="auto (the default), cpu, cuda, cuda:N or mps.")
dtype = click.option(
    "--dtype",
    type=click.Choice(["auto", "float32", "bfloat16", "float16"]),
    help="auto (the default) is what the device is fast at.",
)

parser = click.option(
    "--parser", metavar="MODEL", help="A language model or MODEL@URL, to read prompts in place of the grammar."
)
extraction = click.option(
    "--extraction",
    type=click.Choice(["guided", "blind"]),
    help="guided (the default for cpu and gpu) looks for the reference's facts; blind describes the whole image.",
)

preset = click.option(
    "--preset",
    type=click.Choice(["auto", "cpu", "gpu", "xtc"]),
    help="The set of models. auto (the default) is gpu on CUDA, and otherwise cpu.",
)

_EXTRACTOR_OPTIONS = (
    preset,
    click.option("--config", type=FILE, help="A TOML file of settings that replace the preset's."),
    click.option("--detector", metavar="MODEL", help="An object detector trained on COCO, by name or folder."),
    click.option("--masker", metavar="MODEL", help="A SAM model, by name or folder."),
    click.option("--namer", metavar="MODEL", help="A SigLIP model, to name the stuff, by name or folder."),
    click.option("--locator", metavar="MODEL", help="An OWL-ViT or OWLv2 model, to find objects in any words."),
    click.option(
        "--vocabulary", metavar="NAMES", help="Further objects for blind extraction: a file of names, or plate,shirt."
    ),
    click.option("--segmenter", metavar="MODEL", help="A transformers panoptic model, by name or folder."),
    click.option("--detectron2-config", metavar="FILE", help="The YAML configuration of a detectron2 panoptic model."),
    click.option("--detectron2-weights", metavar="FILE", help="Its weights."),
    click.option(
        "--import", "imports", metavar="MODULE", multiple=True, help="A detectron2 project, such as kmax_deeplab."
    ),
    click.option("--panoptic", metavar="FILE", help="Take the segments from a COCO panoptic file, or an anno.json."),
    click.option("--panoptic-masks", metavar="DIR", help="Its PNGs, if they are not beside it."),
    click.option("--fair-psg", metavar="DIR", help="A Fair-PSG model's folder, to propose the relations."),
    click.option("--fair-psg-python", metavar="COMMAND", help="What starts Python in Fair-PSG's environment."),
    click.option("--relation-scores", metavar="FILE", help="Take the relations from Fair-PSG's scene-graph.pkl."),
    click.option("--vlm", metavar="MODEL", help="The image-text model that verifies and describes."),
    device,
    dtype,
    click.option(
        "--batch-size", type=click.IntRange(min=1), help="Images at a time: 1 on a CPU, 8 on a GPU, 64 with Fair-PSG."
    ),
)


def extractor_options(command: F) -> F:
    for option in reversed(_EXTRACTOR_OPTIONS):
        command = option(command)
    return command


def with_markers(config: Path | None) -> None:
    """Until the command ends."""
    from sgeval.support.final_answers import markers_of

    click.get_current_context().with_resource(markers_of(config))


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def is_verbose() -> bool:
    return bool(click.get_current_context().meta.get(_VERBOSE))


def show_warnings(warnings: Iterable[str], as_json: bool) -> None:
    """Grouped, to leave the scores on the screen. A program's log gets them all."""
    from sgeval.render.cautions import grouped_warnings
    from sgeval.support.console import warn

    distinct = list(dict.fromkeys(warnings))
    warn(*distinct if as_json or is_verbose() else grouped_warnings(distinct))


def show_runs(summaries: "Mapping[Path, Summary]", as_json: bool) -> None:
    """What eval or merge wrote, by folder: one run, or one for each generator."""
    from sgeval.render.runs import show_generators, show_next, show_summary

    [first, *others] = summaries.values()
    if as_json:
        documents = [summary.model_dump(mode="json") for summary in summaries.values()]
        print_json({"format": "sgeval-summaries/1", "runs": documents} if others else documents[0])
    elif others:
        show_generators(summaries, is_verbose())
    else:
        show_summary(first, is_verbose())
    # What is true of one generator only must say of which.
    own = [
        text if all(text in s.warnings for s in summaries.values()) else f"{summary.model}: {text}"
        for summary in summaries.values()
        for text in summary.warnings
    ]
    show_warnings(own, as_json)
    if not as_json:
        show_next(list(summaries), is_verbose())


def exit_if_failed(failures: Mapping[str, str]) -> None:
    from sgeval.render.cautions import grouped_failures
    from sgeval.support.console import note

    flag = "--verbose" if _VERBOSE in click.get_current_context().meta else "--json"
    every = [f"failed: {name}: {message}" for name, message in failures.items()]
    for line in every if is_verbose() else grouped_failures(failures, flag):
        note(line, "red")
    if failures:
        raise click.exceptions.Exit(SOME_FAILED)


# The options that spread a job out, or only count its calls.


def _read_shard(context: click.Context, option: click.Parameter, text: str | None) -> "Shard | None":
    if text is None:
        return None
    from sgeval.pipeline.shards import Shard

    return Shard.read(text)


shard = click.option("--shard", metavar="I/N", callback=_read_shard, help="Do part I of N, from 0; see sgeval merge.")
ray = click.option(
    "--ray",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Run the models on Ray actors, one for each GPU: on this machine, or on the cluster at ADDRESS.",
)
workers = click.option(
    "--workers", type=click.IntRange(min=1), metavar="N", help="Copies of the model, one for each GPU."
)
dry_run = click.option("--dry-run", is_flag=True, help="Count what would be asked of models, and write nothing.")


_MODEL_OPTIONS = (
    click.option(
        "--model",
        metavar="MODEL",
        help="The model under test: a transformers model, MODEL@URL, python:MODULE:OBJECT or torchumm:BACKBONE.",
    ),
    click.option(
        "--draw", metavar="MODEL", help="Another model to draw and edit: any of those, a diffusers pipeline, or none."
    ),
    click.option("--python", metavar="EXE", help="Run a python: or torchumm: model under this interpreter."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="How long one call to such a worker may take (default: 1800).",
    ),
    click.option(
        "--max-tokens", type=click.IntRange(min=1), help="The longest answer (default: 48, or the benchmark's own)."
    ),
    click.option(
        "--no-tiling", is_flag=True, help="Show a model that cuts images into tiles one tile: faster, but coarser."
    ),
    click.option(
        "--longest-side",
        type=click.IntRange(min=1),
        metavar="PIXELS",
        help="Shrink images to this for a transformers or served model (default: 2048).",
    ),
    click.option(
        "--several-images",
        type=click.Choice(["all", "first", "paste"]),
        default="all",
        help="For a model that takes one image: show the first of several, or paste them side by side.",
    ),
    device,
    dtype,
)


def model_options(command: F) -> F:
    for option in reversed(_MODEL_OPTIONS):
        command = option(command)
    return command


def model_choice(flags: Mapping[str, Any], seed: int, workers: int | None, logs: Path | None) -> "ModelChoice":
    """`flags` are those of `model_options`."""
    from sgeval.models.under_test import ModelChoice
    from sgeval.models.workers.process import WorkerOptions

    names = "model", "draw", "max_tokens", "device", "dtype", "longest_side", "several_images"
    apart = WorkerOptions(flags["python"], workers, flags["timeout"], logs)
    return ModelChoice(seed=seed, tiling=not flags["no_tiling"], workers=apart, **{name: flags[name] for name in names})


def show_calls(calls: Mapping[str, int], as_json: bool) -> None:
    from sgeval.support.console import say

    if as_json:
        print_json({"calls": calls})
    else:
        counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in calls.items())
        say(f"Left to do: {counts}. What the cache holds will cost nothing.")
