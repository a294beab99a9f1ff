"""The commands that evaluate a model: build, run, eval and merge."""

import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgcore.formats.names import PROMPTS, READABLE
from sgeval.benchmarks.spec import EXISTING, EXISTING_FOLDER, IMAGE_ROLES
from sgeval.cli import options

if TYPE_CHECKING:
    from sgcore.suite import QuestionForm
    from sgeval.pipeline.shards import Shard


def _read_grid(context: click.Context, option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    found = re.fullmatch(r"([1-9])x([1-9])", text or "")
    if text and not found:
        raise click.BadParameter("write rows and columns, as in 2x2.")
    return (int(found[1]), int(found[2])) if found else None


@click.command("build")
@click.argument("graphs", type=EXISTING)
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The suite folder.")
@click.option(
    "--from",
    "form",
    type=click.Choice([*READABLE, PROMPTS]),
    help="The graphs' format, or prompts; by default it is detected.",
)
@click.option("--root", type=EXISTING_FOLDER, help="Where image paths start from; by default, the graph file.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="Leave out facts with a lower score. By default 0.8 for graphs of the cpu preset, and otherwise 0.",
)
@click.option(
    "--questions",
    type=click.Choice(["open", "choice", "mixed"]),
    default="open",
    show_default=True,
    help="open questions are answered in words; choice has lettered options, and needs no judge model.",
)
@click.option("--max-facts", type=click.IntRange(min=1), metavar="N", help="Keep each graph's N most salient facts.")
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses and orders the wrong options.")
@click.option("--rewrite", metavar="MODEL", help="A language model or MODEL@URL, to polish prompts and questions.")
@options.parser
@options.device
@options.preset
@options.extraction
@options.lexicon
@options.force
@options.as_json
def build_command(
    graphs: Path,
    output: Path,
    form: str | None,
    root: Path | None,
    min_confidence: float | None,
    questions: "QuestionForm",
    max_facts: int | None,
    seed: int,
    rewrite: str | None,
    parser: str | None,
    device: str | None,
    preset: str | None,
    extraction: str | None,
    lexicon_files: tuple[Path, ...],
    force: bool,
    as_json: bool,
) -> None:
    """Make prompts and questions from reference graphs, or questions from your own prompts.

    Each graph gets a prompt that states its facts, and each fact one question where a fair one exists. --preset and
    --extraction only say which extractor's scorable facts to count.

    \b
    Examples:
      sgeval build graphs.jsonl -o suite/ --max-facts 8
      sgeval build graphs.jsonl -o suite/ --questions choice
      sgeval build prompts.txt --from prompts -o suite/
    """
    from sgcore.lexicon import load_lexicon
    from sgeval.benchmarks.scenegraph.build import BuildOptions
    from sgeval.models.settings import read_settings
    from sgeval.pipeline.build import BuildModels, build_folder, describe_suite
    from sgeval.support.console import say, warn

    built = build_folder(
        graphs,
        output,
        root,
        force,
        load_lexicon(lexicon_files),
        form,
        min_confidence,
        BuildOptions(questions, max_facts, seed),
        BuildModels(parser, rewrite, device, read_settings(None, {"preset": preset, "extraction": extraction}, None)),
    )
    warn(*built.warnings)
    if as_json:
        options.print_json(built.as_json())
    else:
        say(f"{output}: {describe_suite(built)}")
    options.exit_if_failed(built.failures)


@click.command("run")
@click.argument("suite", type=EXISTING_FOLDER)
@options.model_options
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The folder for images/ and answers.jsonl.")
@click.option(
    "--ask-about",
    type=IMAGE_ROLES,
    help="Question the model on the reference image (the default, if there are any), or on its own.",
)
@click.option("--no-image", is_flag=True, help="Show grey in place of each image, to measure the floor of U.")
@click.option("--samples", type=click.IntRange(min=1), help="Images to draw for each prompt (default: 1).")
@click.option(
    "--seed",
    type=int,
    default=0,
    show_default=True,
    help="The seeds of generated images and of sampled answers come from this.",
)
@options.ray
@options.workers
@options.shard
@options.dry_run
@click.option("--force", is_flag=True, help="Draw and ask everything again, past the cache too.")
@options.as_json
def run_command(
    suite: Path,
    output: Path,
    ask_about: str | None,
    samples: int | None,
    seed: int,
    no_image: bool,
    ray: str | None,
    workers: int | None,
    shard: "Shard | None",
    dry_run: bool,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Have the model under test draw a suite's prompts and answer its questions.

    SUITE comes from sgeval build or sgeval score, or is an XTC-Bench bundle. A rerun does only what is left. Images
    from elsewhere go beside the answers, as images/<item>.png.

    \b
    Examples:
      sgeval run suite/ --model python:my_model:Bagel --python envs/bagel/bin/python -o outputs/
      sgeval run suite/ --model deepseek-community/Janus-Pro-1B -o outputs/
      sgeval run suite/ --model bagel@http://localhost:8000/v1,modalities=text -o outputs/
    """
    from sgeval.models.under_test import load_under_test
    from sgeval.models.workers.ray_cluster import connected
    from sgeval.pipeline.run import InferenceJob
    from sgeval.support.console import say, warn

    job = InferenceJob(suite, output, ask_about, samples, seed, shard, no_image)
    choice = options.model_choice(flags, seed, None if ray else workers, None if dry_run else output)
    # What a model prints must not get into --json.
    with connected(ray, workers if ray else None), redirect_stdout(sys.stderr):
        tested = load_under_test(choice, force and not dry_run)
        report = job.count_calls(tested, force) if dry_run else job.run(tested, force)
    if isinstance(report, dict):
        options.show_calls(report, as_json)
        return
    warn(*report.warnings)
    if as_json:
        options.print_json({"output": str(output), **vars(report)})
    else:
        drawn = f"{report.drawn} drawn, {report.kept} already there; " if "draw" in tested.abilities else ""
        is_cached = report.answered and tested.answers and tested.answers.cache
        cached = f" Of those answered, {report.cached} came from the cache." if is_cached else ""
        say(f"{output}: {drawn}{report.answered} answered, {report.skipped} already there.{cached}")
    options.exit_if_failed(report.failures)


@click.command("eval")
@click.argument("suite", type=EXISTING)
@click.argument("outputs", type=EXISTING)
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The run folder.")
@click.option("--model", metavar="NAME", help="The model's name; by default the recorded one, or else the folder's.")
@options.answer_judge
@options.stated_ask_about
@click.option(
    "--floor", type=EXISTING_FOLDER, help="The outputs of sgeval run --no-image, to show U beside that floor."
)
@click.option("--samples", type=click.IntRange(min=1), help="Images of each prompt, where their layout does not tell.")
@click.option("--grid", metavar="RxC", callback=_read_grid, help="Each file is a grid of samples, such as 2x2.")
@options.parser
@options.lexicon
@options.overlay
@options.extraction
@options.extractor_options
@options.ray
@options.workers
@options.shard
@options.dry_run
@options.force
@options.as_json
def evaluate_command(
    suite: Path,
    outputs: Path,
    output: Path,
    model: str | None,
    judge: str | None,
    ask_about: str | None,
    samples: int | None,
    lexicon_files: tuple[Path, ...],
    floor: Path | None,
    grid: tuple[int, int] | None,
    parser: str | None,
    overlay: Path | None,
    config: Path | None,
    ray: str | None,
    workers: int | None,
    shard: "Shard | None",
    dry_run: bool,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score a model's images and answers: G, U, CCTA and AW-CCTA.

    SUITE comes from sgeval build, or is an XTC-Bench bundle or a file of prompts. OUTPUTS holds images/ and
    answers.jsonl; if one of the two is absent, that side is not measured. It may also be a folder of images, with one
    folder for each prompt or each generator if you like, or a JSON map of them.

    \b
    Examples:
      sgeval eval suite/ outputs/ -o run/
      sgeval eval prompts.txt images/ -o run/
    """
    from sgcore.lexicon import load_lexicon
    from sgeval.models.settings import announce, read_settings
    from sgeval.models.workers.ray_cluster import connected
    from sgeval.pipeline.evaluate import EvalOptions, evaluations
    from sgeval.pipeline.extract import recorded_in_run
    from sgeval.render.overlays import graph_overlays
    from sgeval.render.runs import show_generators, show_summary
    from sgeval.support.console import warn

    lexicon, settings = load_lexicon(lexicon_files), read_settings(config, flags, None, recorded_in_run(output))
    options.with_markers(config)
    chosen = EvalOptions(model, judge, ask_about, samples, graph_overlays(overlay), shard, floor, grid, parser, dry_run)
    with connected(ray, workers), evaluations(suite, outputs, output, settings, lexicon, chosen) as found:
        if extractor := found[0].extractor:
            announce(settings, extractor.settings, extractor.models.values())
        if dry_run:
            calls = [evaluation.count_calls() for evaluation in found]
            options.show_calls({name: sum(c.get(name, 0) for c in calls) for each in calls for name in each}, as_json)
            return
        summaries = {evaluation.output: evaluation.run(force) for evaluation in found}
    [first, *others] = summaries.values()
    warn(*dict.fromkeys(warning for summary in summaries.values() for warning in summary.warnings))
    if as_json:
        documents = [summary.model_dump(mode="json") for summary in summaries.values()]
        options.print_json({"format": "sgeval-summaries/1", "runs": documents} if others else documents[0])
    elif others:
        show_generators(summaries)
    else:
        show_summary(first)
    options.exit_if_failed(
        {f"{s.model}: " * bool(others) + k: why for s in summaries.values() for k, why in s.failures.items()}
    )


@click.command("merge")
@click.argument("shards", nargs=-1, required=True, type=EXISTING, metavar="SHARD...")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The joined file or folder.")
@options.force
@options.as_json
def merge_command(shards: tuple[Path, ...], output: Path, force: bool, as_json: bool) -> None:
    """Join what extract, run or eval wrote with --shard I/N.

    A missing or unfinished shard is an error, and one that is given twice counts once.

    \b
    Example:
      sgeval merge shards/run-* -o run/
    """
    from sgcore.run import RunFolder
    from sgcore.wording import count_of
    from sgeval.pipeline.merge import merge
    from sgeval.render.runs import show_summary
    from sgeval.support.console import say, warn

    merged = merge(shards, output, force)
    summary = RunFolder(output).read_summary() if merged.kind == "run" else None
    warn(*merged.warnings + (summary.warnings if summary else []))
    if as_json:
        options.print_json(summary.model_dump(mode="json") if summary else {"output": str(output), **vars(merged)})
    else:
        say(f"{output}: {count_of(merged.items, 'item')} from {count_of(merged.shards, 'shard')}.")
        if summary:
            show_summary(summary)
    options.exit_if_failed(merged.failures)
