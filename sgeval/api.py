"""The functions that `import sgeval` offers. Each does what the command of its name does."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd

from sgcore.errors import InputError
from sgcore.given_images import Channels, GivenImages, ValueRange, as_images, each_image, is_path
from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.images import save_png
from sgcore.io.paths import can_name_a_file
from sgcore.lexicon import load_lexicon
from sgcore.match import Match, Tally
from sgcore.suite import QuestionForm
from sgeval.analysis.results import Run, load_run
from sgeval.benchmarks.registry import BENCHMARKS
from sgeval.models.settings import announce, read_settings
from sgeval.models.under_test import SeveralImages
from sgeval.models.workers.ray_cluster import connected
from sgeval.pipeline.score import load_job
from sgeval.pipeline.shards import Shard
from sgeval.support.final_answers import markers_of
from sgeval.support.python_calls import (
    ASKED_ABOUT,
    PathLike,
    as_graphs,
    as_list,
    as_paths,
    as_seed,
    check_choice,
    check_counts,
    check_paths,
    path_or_none,
    raise_warnings,
)

if TYPE_CHECKING:
    from sgeval.pipeline.build import Built
    from sgeval.pipeline.evaluate import EvalOptions, Evaluation
    from sgeval.pipeline.inference import InferenceReport
    from sgeval.render.notebook import FactExplanation

GraphLike = Graph | Mapping[str, Any]


@dataclass(frozen=True)
class Matches:
    """`pairs` has a match for each reference graph. `scores` pools them, for each kind and `overall`."""

    pairs: list[Match]
    scores: dict[str, Tally]
    signature: str
    warnings: list[str]


@dataclass(frozen=True)
class ModelOutputs:
    """What `run` left in its folder, for which it can stand. After a dry run, `calls` says what is left to do."""

    path: Path
    benchmark: str | None
    report: "InferenceReport"
    calls: dict[str, int] | None = None

    def __fspath__(self) -> str:
        return str(self.path)


def _apart_from_host(uses_models: object = True) -> AbstractContextManager[None]:
    """Or what our models found in a trainer's precision would be cached as theirs. Without torch, nothing is set."""
    if not uses_models or "torch" not in sys.modules:
        return nullcontext()
    from sgeval.models.local.host_state import apart_from_host

    return apart_from_host()


def extract(
    images: GivenImages,
    output: PathLike | None = None,
    *,
    reference: PathLike | None = None,
    lexicon: PathLike | Iterable[PathLike] = (),
    preset: str | None = None,
    config: PathLike | None = None,
    overlay: PathLike | None = None,
    force: bool = False,
    value_range: ValueRange | None = None,
    channels: Channels | None = None,
    **settings: Any,
) -> list[Graph]:
    """The scene graphs of images: files, folders, PIL images, arrays or tensors. With `output`, a rerun resumes.

    Images in memory are named by their position, or by their keys in a dict, and are saved beside the `output`.
    `reference` is a graph file that guides the extraction. `settings` are those of the configuration file.
    An image that fails is left out, with a warning.
    """
    from sgeval.pipeline.extract import ExtractStep
    from sgeval.render.overlays import graph_overlays
    from sgeval.support.overwriting import check_image_folder

    if overlay:
        check_image_folder(Path(overlay))
    with TemporaryDirectory() as scratch, _apart_from_host():
        path, flags = path_or_none(output) or Path(scratch) / "graphs.jsonl", {**settings, "preset": preset}
        overlays = graph_overlays(path_or_none(overlay))
        sources, held = _as_files(images, path.with_name(f"{path.stem}-images"), value_range, channels)
        step = ExtractStep(
            sources, path, path_or_none(config), flags, path_or_none(reference), as_paths(lexicon), overlays
        )
        report, found = step.run(force), step.job.images
        graphs = {graph.id: graph for graph in read_graphs(path)}
    raise_warnings([*report.warnings, *report.failures.values()])
    files = {name: None if name in held and not output else str(file.resolve()) for name, file in found.items()}
    return [graphs[name].model_copy(update={"image": file}) for name, file in files.items() if name in graphs]


def _as_files(
    images: GivenImages, folder: Path, value_range: ValueRange | None, channels: Channels | None
) -> tuple[list[Path], set[str]]:
    """Also the names of those that were saved."""
    is_named = isinstance(images, Mapping)
    named = {str(name): one for name, one in (images.items() if is_named else enumerate(each_image(images)))}
    if not named:
        raise InputError("images: is empty. Pass at least one.")
    if not is_named and all(map(is_path, named.values())):
        return as_paths(named.values()), set()
    if unfit := [name for name in named if not can_name_a_file(name)]:
        raise InputError(f"images: {unfit[0]!r} cannot name an image. Use names with no slash and no leading dot.")
    for name, image in zip(named, as_images(list(named.values()), value_range, channels), strict=True):
        save_png(image, folder / f"{name}.png")
    return [folder / f"{name}.png" for name in named], set(named)


def match(
    reference: PathLike | GraphLike | Iterable[GraphLike],
    generated: PathLike | GraphLike | Iterable[GraphLike],
    *,
    method: str = "refined",
    lexicon: PathLike | Iterable[PathLike] = (),
    embedder: str | None = None,
) -> Matches:
    """Aligns graphs, paired by id. Each side is a file, a folder, a graph, its JSON as a dict, or a list of those."""
    from sgeval.models.embeddings import embedder_named
    from sgeval.pipeline.match import GraphSource, MatchJob

    def source(given: Any, role: str) -> GraphSource:
        if isinstance(given, str | os.PathLike):
            return GraphSource(Path(given))
        return GraphSource(
            Path(role), graphs=as_graphs([given] if isinstance(given, Graph | Mapping) else as_list(given, role), role)
        )

    sides = source(reference, "reference"), source(generated, "generated")
    with _apart_from_host(embedder):
        job = MatchJob(*sides, method, load_lexicon(as_paths(lexicon)), embedder_named(embedder))
        pairs, totals = list(job.matches()), job.comparison()
    raise_warnings(totals.warnings)
    return Matches(pairs, totals.scores, totals.signature, totals.warnings)


def score(
    benchmark: str,
    source: PathLike | Iterable[PathLike] | pd.DataFrame = (),
    *,
    model: str | None = None,
    output: PathLike | None = None,
    force: bool = False,
    **options: Any,
) -> Run:
    """Scores one model on a benchmark, from what its `sgeval score` command takes; `table` takes a data frame too.

    `options` are the command's flags: `rescore=True`, `judge="rules"`. `model` is needed where there are several.
    """
    options |= {name: as_paths(options[name]) for name in ("use", "lexicon") if name in options}
    sources = [source] if isinstance(source, pd.DataFrame) else as_paths(source)
    job = load_job(benchmark, sources, model, path_or_none(output), **options)
    models = job.choose([model] if model else [])
    if len(models) > 1:
        raise InputError(f"these files hold the results of {', '.join(models)}. Pick one with model=.")
    with markers_of(options.get("config")), _apart_from_host():
        [finished] = job.run(models, path_or_none(output), force)
    raise_warnings(finished.summary.warnings)
    return Run(*finished)


def build(
    source: PathLike | Iterable[str] | Iterable[GraphLike],
    output: PathLike,
    *,
    form: str | None = None,
    root: PathLike | None = None,
    min_confidence: float | None = None,
    questions: QuestionForm = "open",
    max_facts: int | None = None,
    seed: int = 0,
    rewrite: str | None = None,
    parser: str | None = None,
    device: str | None = None,
    preset: str | None = None,
    extraction: str | None = None,
    lexicon: PathLike | Iterable[PathLike] = (),
    force: bool = False,
) -> "Built":
    """Writes a suite from a file of graphs or prompts, or from a list of either. The result can stand for its folder.

    `form` is the command's --from.
    """
    from sgeval.benchmarks.scenegraph.build import BuildOptions
    from sgeval.pipeline.build import BuildModels, build_folder

    check_choice("questions", questions, get_args(QuestionForm))
    check_counts(max_facts=max_facts)
    models = BuildModels(
        parser, rewrite, device, read_settings(None, {"preset": preset, "extraction": extraction}, None)
    )
    options, words = BuildOptions(questions, max_facts, as_seed(seed)), load_lexicon(as_paths(lexicon))
    with TemporaryDirectory() as scratch, _apart_from_host(parser or rewrite):
        if isinstance(source, str | os.PathLike):
            file = Path(source)
        else:
            file, root = Path(scratch) / "source.jsonl", root or "."
            listed = [source] if isinstance(source, Graph | Mapping) else as_list(source, "source")
            if not listed:
                raise InputError("source: is empty. Pass at least one prompt or graph.")
            if all(isinstance(each, str) for each in listed):
                lines = [json.dumps({"prompt": prompt}) for prompt in listed]
            else:
                lines = [graph.model_dump_json(exclude_none=True) for graph in as_graphs(listed, "source")]
            file.write_text("\n".join(lines), encoding="utf-8")
        built = build_folder(
            file, Path(output), path_or_none(root), force, words, form, min_confidence, options, models
        )
    raise_warnings(built.warnings, built.failures)
    return built


def _shard(given: str | Shard | None) -> Shard | None:
    if not isinstance(given, str | Shard | None):
        raise InputError(f"shard is {given!r}. Pass it as text, as --shard takes it.")
    return Shard.read(given) if isinstance(given, str) else given


def run(
    suite: PathLike,
    model: Any,
    output: PathLike,
    *,
    draw: Any = None,
    ask_about: str | None = None,
    samples: int | None = None,
    seed: int | None = None,
    no_image: bool = False,
    benchmark: str | None = None,
    base_model: str | None = None,
    tasks: str | Sequence[str] = (),
    limit: int | None = None,
    templates: PathLike | None = None,
    extra_queries: bool = True,
    max_tokens: int | None = None,
    device: str | None = None,
    dtype: str | None = None,
    tiling: bool = True,
    longest_side: int | None = None,
    several_images: SeveralImages = "all",
    python: str | None = None,
    timeout: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    shard: str | Shard | None = None,
    dry_run: bool = False,
    force: bool = False,
    **options: Any,
) -> ModelOutputs:
    """Has a model draw and answer a suite, or a benchmark's data. `model` and `draw` are names, or live objects.

    A rerun does only what is left, so give each checkpoint of a live model its own `output`, or pass `force`.
    `options` are the flags that one benchmark has.
    """
    from sgeval.models.under_test import ModelChoice, as_in_evaluation
    from sgeval.models.workers.process import WorkerOptions
    from sgeval.pipeline.benchmark import BenchmarkOptions
    from sgeval.pipeline.inference import InferenceReport
    from sgeval.pipeline.sources import RunOptions, RunPlan

    check_choice("ask_about", ask_about, ASKED_ABOUT)
    check_paths(suite=suite, output=output)
    seed = None if seed is None else as_seed(seed)
    check_choice("benchmark", benchmark, (None, *BENCHMARKS))
    check_choice("several_images", several_images, get_args(SeveralImages))
    check_counts(samples=samples, limit=limit, max_tokens=max_tokens, longest_side=longest_side, workers=workers)
    own = {option.name: option for spec in BENCHMARKS.values() for option in spec.run_params if option.name}
    if unknown := options.keys() - own.keys():
        raise TypeError(f"run() got an unexpected keyword argument {min(unknown)!r}")
    live = [side for side in (model, draw) if not isinstance(side, str | None)]
    if live and (python or timeout or workers or ray):
        raise InputError("a live model stays in this process. For workers or Ray, name it as python:MODULE:OBJECT.")
    folder, tasks = Path(output), [tasks] if isinstance(tasks, str) else tasks
    options = dict.fromkeys(own) | options
    chosen = BenchmarkOptions(tasks, limit, path_or_none(templates), extra_queries, options, seed, _shard(shard))
    apart = WorkerOptions(python, None if ray else workers, timeout, folder)
    choice = ModelChoice(model, draw, max_tokens, seed or 0, device, dtype, tiling, longest_side, several_images, apart)
    plan = RunPlan(
        os.fspath(suite), folder, choice, RunOptions(benchmark, chosen, base_model, ask_about, samples, no_image)
    )
    with connected(ray, workers if ray else None), as_in_evaluation(*live), _apart_from_host(not live):
        if dry_run:
            return ModelOutputs(folder, plan.benchmark, InferenceReport(), plan.count_calls(force))
        done = plan.run(force)
    kept = [f"{folder} already held outputs, which were kept. If the model has changed since, pass force=True"]
    raise_warnings(done.warnings + kept * bool(live and done.kept + done.skipped), done.failures)
    return ModelOutputs(folder, plan.benchmark, done)


def evaluate(
    suite: PathLike,
    outputs: PathLike,
    output: PathLike,
    *,
    model: str | None = None,
    judge: str | None = None,
    ask_about: str | None = None,
    samples: int | None = None,
    floor: PathLike | None = None,
    grid: tuple[int, int] | None = None,
    parser: str | None = None,
    lexicon: PathLike | Iterable[PathLike] = (),
    preset: str | None = None,
    config: PathLike | None = None,
    overlay: PathLike | None = None,
    ray: str | None = None,
    workers: int | None = None,
    shard: str | Shard | None = None,
    force: bool = False,
    **settings: Any,
) -> Run:
    """Scores one model's images and answers into the run folder `output`, as `sgeval eval` does.

    `suite` may be a file of prompts, and `outputs` a folder of images. `settings` are those of the configuration file.
    """
    from sgeval.pipeline.evaluate import EvalOptions
    from sgeval.render.overlays import graph_overlays
    from sgeval.support.overwriting import check_image_folder

    check_choice("ask_about", ask_about, ASKED_ABOUT)
    check_counts(samples=samples, workers=workers)
    check_paths(suite=suite, outputs=outputs, output=output)
    if grid is not None and [isinstance(side, int) and side > 0 for side in as_list(grid, "grid")] != [True, True]:
        raise InputError(f"grid is {grid!r}. Pass its rows and columns, as in (2, 2).")
    if overlay:
        check_image_folder(Path(overlay))
    overlays = graph_overlays(path_or_none(overlay))
    chosen = EvalOptions(model, judge, ask_about, samples, overlays, _shard(shard), path_or_none(floor), grid, parser)
    with open_evaluations(
        suite, outputs, output, chosen, lexicon, config, settings | {"preset": preset}, ray, workers
    ) as found:
        if len(found) > 1:
            raise InputError(f"{os.fspath(outputs)}: holds the images of several generators. Pass the folder of one.")
        summary = found[0].run(force)
    raise_warnings(summary.warnings, summary.failures)
    return load_run(found[0].output)


@contextmanager
def open_evaluations(
    suite: PathLike,
    outputs: PathLike,
    output: PathLike,
    chosen: "EvalOptions",
    lexicon: PathLike | Iterable[PathLike],
    config: PathLike | None,
    flags: Mapping[str, Any],
    ray: str | None,
    workers: int | None,
) -> Iterator[list["Evaluation"]]:
    """One for each generator in `outputs`, ready to be run or counted."""
    from sgeval.pipeline.evaluate import evaluations
    from sgeval.pipeline.extract import recorded_in_run
    from sgeval.pipeline.sources import find_data

    words, folder = load_lexicon(as_paths(lexicon)), Path(output)
    settings = read_settings(path_or_none(config), flags, None, recorded_in_run(folder))
    if not Path(outputs).exists():
        raise InputError(f"{os.fspath(outputs)}: does not exist. Check the path.")
    with (
        _apart_from_host(),
        markers_of(path_or_none(config)),
        connected(ray, workers),
        evaluations(find_data(os.fspath(suite)), Path(outputs), folder, settings, words, chosen) as found,
    ):
        if extractor := found[0].extractor:
            announce(settings, extractor.settings, extractor.models.values())
        yield found


def _run_of(given: Run | PathLike) -> Run:
    return given if isinstance(given, Run) else load_run(given)


def explain(run: Run | PathLike, fact: str) -> "FactExplanation":
    """All that lies behind one fact of a run. `fact` is its id, or enough of the id's start."""
    from sgeval.analysis.explanation import explain_facts
    from sgeval.render.explanation import find_fact
    from sgeval.render.notebook import FactExplanation

    loaded = _run_of(run)
    [found] = explain_facts(loaded.path, [find_fact(loaded.facts, fact, loaded.path or Path(loaded.model))])
    return FactExplanation(found, loaded.signature)


def report(
    runs: Run | PathLike | Iterable[Run | PathLike],
    output: PathLike = "report.html",
    *,
    assets: PathLike | None = None,
    images: bool = True,
    plots: bool = True,
) -> list[str]:
    """Writes the page that leads from the runs' scores to their facts and images. It gives back its warnings."""
    from sgeval.render.report.writing import write_report

    loaded = list(map(_run_of, [runs] if isinstance(runs, Run | str | os.PathLike) else runs))
    if not loaded:
        raise InputError("runs: is empty. Pass a run, or its folder.")
    found = list(write_report(loaded, Path(output), path_or_none(assets), images, plots))
    raise_warnings(found)
    return found
