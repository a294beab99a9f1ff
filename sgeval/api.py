"""The functions that `import sgeval` offers. Each does what the command of its name does."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.lexicon import load_lexicon
from sgcore.match import Match, Tally
from sgeval.analysis.results import PathLike, Run
from sgeval.pipeline.score import load_job
from sgeval.support.final_answers import markers_of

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


def _path(given: PathLike | None) -> Path | None:
    return Path(given) if given else None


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
    from sgeval.pipeline.extract import ExtractStep
    from sgeval.render.overlays import graph_overlays
    from sgeval.support.overwriting import check_image_folder

    if overlay:
        check_image_folder(Path(overlay))
    with TemporaryDirectory() as scratch:
        path, flags = _path(output) or Path(scratch) / "graphs.jsonl", {**settings, "preset": preset}
        overlays = graph_overlays(_path(overlay))
        step = ExtractStep(_paths(images), path, _path(config), flags, _path(reference), _paths(lexicon), overlays)
        report, found = step.run(force), step.job.images
        graphs = {graph.id: graph for graph in read_graphs(path)}
    raise_warnings([*report.warnings, *report.failures.values()])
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
    options |= {name: _paths(options[name]) for name in ("use", "lexicon") if name in options}
    sources = [source] if isinstance(source, pd.DataFrame) else _paths(source)
    job = load_job(benchmark, sources, model, _path(output), **options)
    models = job.choose([model] if model else [])
    if len(models) > 1:
        raise InputError(f"these files hold the results of {', '.join(models)}. Pick one with model=.")
    with markers_of(options.get("config")):
        [finished] = job.run(models, _path(output), force)
    raise_warnings(finished.summary.warnings)
    return Run(*finished)
