"""The functions that `import sgeval` offers. Each does what the command of its name does."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.io.json_files import read_record
from sgcore.lexicon import load_lexicon
from sgcore.match import Match, Tally
from sgcore.run import RunFolder, Summary
from sgeval.analysis.results import Run
from sgeval.pipeline.score import ScoringJob
from sgeval.scoring import BENCHMARKS, WITH_IMAGE_JUDGE
from sgeval.support.final_answers import markers_of

PathLike = str | os.PathLike[str]
GraphLike = Graph | Mapping[str, Any]


@dataclass(frozen=True)
class Matches:
    """`pairs` has a match for each reference graph. `scores` pools them, for each kind and `overall`."""

    pairs: list[Match]
    scores: dict[str, Tally]
    signature: str
    warnings: list[str]


def raise_warnings(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def _paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]


def extract(
    images: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    reference: PathLike | None = None,
    lexicon: PathLike | Iterable[PathLike] = (),
    preset: str | None = None,
    config: PathLike | None = None,
    overlay: PathLike | None = None,
    force: bool = False,
    **settings: Any,
) -> list[Graph]:
    """The scene graphs of image files, or of folders of them. With `output`, they are kept, and a rerun resumes.

    `reference` is a graph file that guides the extraction. `settings` are those of the configuration file.
    An image that fails is left out, with a warning.
    """
    from sgeval.models.extractor import open_extractors, read_settings
    from sgeval.pipeline.extract import ExtractionJob, images_to_extract, plans_for, recorded_in_graphs
    from sgeval.support.overwriting import check_image_folder

    overlays = Path(overlay) if overlay else None
    if overlays:
        check_image_folder(overlays)
    found = images_to_extract(_paths(images), overlays)
    kept = Path(output) if output else None
    plans = plans_for(found, Path(reference) if reference else None, _paths(lexicon), kept)
    chosen = read_settings(
        Path(config) if config else None,
        {**settings, "preset": preset},
        bool(reference),
        recorded_in_graphs(kept),
    )
    ready = open_extractors(chosen)
    with TemporaryDirectory() as scratch:
        path = kept or Path(scratch) / "graphs.jsonl"
        report = ExtractionJob(found, path, ready, overlays, plans).run(force)
        graphs = {graph.id: graph for graph in read_graphs(path)}
    raise_warnings([*report.warnings, *report.unreadable.values(), *report.failed.values()])
    return [graphs[name].model_copy(update={"image": str(found[name].resolve())}) for name in found if name in graphs]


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
            Path(role), graphs=_as_graphs([given] if isinstance(given, Graph | Mapping) else list(given), role)
        )

    sides = source(reference, "reference"), source(generated, "generated")
    job = MatchJob(*sides, method, load_lexicon(_paths(lexicon)), embedder_named(embedder))
    pairs, totals = list(job.matches()), job.comparison()
    raise_warnings(totals.warnings)
    return Matches(pairs, totals.scores, totals.signature, totals.warnings)


def _as_graphs(given: Sequence[Any], role: str) -> list[Graph]:
    graphs: dict[str, Graph] = {}
    for number, entry in enumerate(given):
        place = f"{role}[{number}]"
        fields = {"id": role, **entry} if isinstance(entry, Mapping) and len(given) == 1 else entry
        graph = Graph.parse(fields, place)
        if graphs.setdefault(graph.id, graph) is not graph or len(graphs) <= number:
            raise InputError(f"{place}: graph id {graph.id!r} was already used. Give each its own id.")
    return list(graphs.values())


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
    if benchmark not in BENCHMARKS:
        raise InputError(f"there is no benchmark {benchmark!r}. Choose from {', '.join(BENCHMARKS)}.")
    options |= {name: _paths(options[name]) for name in ("use", "lexicon") if name in options}
    if benchmark in WITH_IMAGE_JUDGE and output:
        options["resumed"] = Path(output)
    sources = [source] if isinstance(source, pd.DataFrame) else _paths(source)
    config = options.get("config") if benchmark in WITH_IMAGE_JUDGE else options.pop("config", None)
    job: ScoringJob = import_module(f"sgeval.scoring.{benchmark}").open_job(sources, model, **options)
    models = job.choose([model] if model else [])
    if len(models) > 1:
        raise InputError(f"these files hold the results of {', '.join(models)}. Pick one with model=.")
    with markers_of(config):
        [run] = job.run(models, Path(output) if output else None, force)
    raise_warnings(run.summary["warnings"])
    return run


def load_run(path: PathLike) -> Run:
    """A run folder that `sgeval eval`, `sgeval score` or `score` wrote."""
    folder = RunFolder(Path(path))
    facts = folder.read_facts()
    return Run(read_record(folder.summary, Summary), facts, folder.path)
