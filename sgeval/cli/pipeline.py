"""The commands that evaluate a model: build, run, eval and merge."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgcore.formats.names import PROMPTS, READABLE
from sgeval.benchmarks.registry import BENCHMARKS
from sgeval.benchmarks.spec import EXISTING, EXISTING_FILE, EXISTING_FOLDER, IMAGE_ROLES
from sgeval.cli import options

if TYPE_CHECKING:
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
def build_command(graphs: Path, output: Path, lexicon_files: tuple[Path, ...], as_json: bool, **flags: Any) -> None:
    """Make prompts and questions from reference graphs, or questions from your own prompts.

    Each graph gets a prompt that states its facts, and each fact one question where a fair one exists. --preset and
    --extraction only say which extractor's scorable facts to count.

    \b
    Examples:
      sgeval build graphs.jsonl -o suite/ --max-facts 8
      sgeval build graphs.jsonl -o suite/ --questions choice
      sgeval build prompts.txt --from prompts -o suite/
    """
    from sgeval import api
    from sgeval.pipeline.build import describe_suite
    from sgeval.support.console import say, warn
    from sgeval.support.python_calls import warnings_left_to_caller

    with warnings_left_to_caller():
        built = api.build(graphs, output, lexicon=lexicon_files, **flags)
    warn(*built.warnings)
    if as_json:
        options.print_json(built.as_json())
    else:
        say(f"{output}: {describe_suite(built)}")
    options.exit_if_failed(built.failures)


@click.command("run")
@click.argument("suite", type=click.Path(), metavar="SUITE_OR_DATA")
@click.option(
    "--benchmark",
    type=click.Choice([name for name, spec in BENCHMARKS.items() if spec.is_run_from_data or spec.has_bundles]),
    help="Whose data it is; by default, its files tell.",
)
@options.model_options
@click.option("--base-model", metavar="MODEL", help="UniG2U: the model that the unified one was built on, to run too.")
@click.option("--tasks", multiple=True, metavar="NAME,...", help="Only these tasks or modes of a benchmark.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N items of each of its tasks.")
@click.option("--templates", type=EXISTING_FILE, help="A TOML file of wording, in place of sgeval's own.")
@click.option("--no-extra-queries", is_flag=True, help="Leave out the calls that only CCTA needs.")
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The folder for the images and answers.")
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
    help="The seeds of generated images and of sampled answers come from this (default: 0, or the benchmark's).",
)
@options.ray
@options.workers
@options.shard
@options.dry_run
@click.option("--force", is_flag=True, help="Draw and ask everything again, past the cache too.")
@options.as_json
def run_command(
    suite: str, model: str | None, output: Path, no_extra_queries: bool, no_tiling: bool, as_json: bool, **flags: Any
) -> None:
    """Have the model under test draw and answer: a suite, or a benchmark from its data.

    A suite comes from sgeval build or sgeval score, or is an XTC-Bench bundle. The data of RealUnify, Unison, UniG2U
    or XTC-Bench is a folder, or a name on the hub. A rerun does only what is left.

    \b
    Examples:
      sgeval run suite/ --model python:my_model:Bagel --python envs/bagel/bin/python -o outputs/
      sgeval run suite/ --model deepseek-community/Janus-Pro-1B -o outputs/
      sgeval run suite/ --model bagel@http://localhost:8000/v1,modalities=text -o outputs/
      sgeval run RealUnify/ --benchmark realunify --model python:my_model:Bagel --limit 5 -o results/
    """
    from sgeval import api
    from sgeval.support.console import say, stdout_kept_clean, warn
    from sgeval.support.python_calls import warnings_left_to_caller

    with warnings_left_to_caller(), stdout_kept_clean():
        done = api.run(suite, model, output, extra_queries=not no_extra_queries, tiling=not no_tiling, **flags)
    if done.calls is not None:
        options.show_calls(done.calls, as_json)
        return
    report = done.report
    warn(*report.warnings)
    if as_json:
        options.print_json({"output": str(output), **vars(report)})
    elif done.benchmark:
        say(f"{output}: {report.drawn} drawn or edited, {report.answered} answered, {report.skipped} already there.")
        say(f"Next: sgeval score {done.benchmark} {shlex.quote(str(output))} --judge MODEL -o run/", "dim")
    else:
        drawn = f"{report.drawn} drawn, {report.kept} already there; " if report.drawn or report.kept else ""
        cached = f" Of those answered, {report.cached} came from the cache." if report.cached else ""
        say(f"{output}: {drawn}{report.answered} answered, {report.skipped} already there.{cached}")
    options.exit_if_failed(report.failures)


run_command.params += [option for spec in BENCHMARKS.values() for option in spec.run_params]


@click.command("study")
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "-o", "--output", required=True, type=options.FOLDER, help="The folder for results/, runs/ and the report."
)
@options.dry_run
@click.option("--force", is_flag=True, help="Draw and ask everything again, past the cache too.")
@options.as_json
def study_command(file: Path, output: Path, dry_run: bool, force: bool, as_json: bool) -> None:
    """Run and score every model of a TOML file on each of its benchmarks, and write one report.

    A rerun does only what is left.

    \b
    Example:
      sgeval study study.toml -o study/
    """
    from sgeval.analysis.results import load_run
    from sgeval.pipeline.study import run_study, summarise_calls
    from sgeval.render.comparison import show_study
    from sgeval.render.report.writing import write_report
    from sgeval.support.console import say, stdout_kept_clean, warn

    with stdout_kept_clean():
        done = run_study(file, output, force, dry_run)
    page, runs = output / "report.html", list(map(load_run, done.runs))
    warn(*write_report(runs, page, output / "report-images") if runs else ())
    if dry_run:
        options.show_calls(summarise_calls(done), as_json)
    elif as_json:
        options.print_json({"runs": list(map(str, done.runs)), "report": str(page), "failures": done.failures})
    elif runs:
        show_study(runs)
        say(f"Every score, with its facts: open {page} in a browser.")
    options.exit_if_failed(done.failures)


@click.command("eval")
@click.argument("suite", type=click.Path())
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
@options.verbose
@options.as_json
def evaluate_command(
    suite: str,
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
    from sgeval.api import open_evaluations
    from sgeval.pipeline.evaluate import EvalOptions
    from sgeval.render.overlays import graph_overlays

    chosen = EvalOptions(model, judge, ask_about, samples, graph_overlays(overlay), shard, floor, grid, parser, dry_run)
    with open_evaluations(suite, outputs, output, chosen, lexicon_files, config, flags, ray, workers) as found:
        if dry_run:
            calls = [evaluation.count_calls() for evaluation in found]
            options.show_calls({name: sum(c.get(name, 0) for c in calls) for each in calls for name in each}, as_json)
            return
        summaries = {evaluation.output: evaluation.run(force) for evaluation in found}
    options.show_runs(summaries, as_json)
    options.exit_if_failed(
        {f"{s.model}: " * (len(summaries) > 1) + k: why for s in summaries.values() for k, why in s.failures.items()}
    )


@click.command("merge")
@click.argument("shards", nargs=-1, required=True, type=EXISTING, metavar="SHARD...")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The joined file or folder.")
@options.force
@options.verbose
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
    from sgeval.support.console import say, warn

    merged = merge(shards, output, force)
    warn(*merged.warnings)
    if not as_json:
        say(f"{output}: {count_of(merged.items, 'item')} from {count_of(merged.shards, 'shard')}.")
    if merged.kind == "run":
        options.show_runs({output: RunFolder(output).read_summary()}, as_json)
    elif as_json:
        options.print_json({"output": str(output), **vars(merged)})
    options.exit_if_failed(merged.failures)
