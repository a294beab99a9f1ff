"""The ceiling and the floor of G: a photo against a copy of itself, and against other photos."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from PIL import Image

from sgcore.errors import InputError
from sgcore.facts import Side
from sgcore.graph import Graph
from sgcore.ids import digest_file
from sgcore.images import load_image
from sgcore.lexicon import default_lexicon
from sgcore.protocols import KINDS
from sgcore.run import Estimate
from sgcore.suite import Suite
from sgcore.wording import some_of
from sgeval.audit.findings import Findings, sign, warn_of_few
from sgeval.audit.images import AuditedImages, audit_images
from sgeval.benchmarks.scenegraph.build import build_suite
from sgeval.benchmarks.scenegraph.references import confident_part
from sgeval.benchmarks.scenegraph.scoring import score_suite
from sgeval.matching.refined import RefinedMatcher
from sgeval.metrics.estimates import estimate_mean
from sgeval.metrics.judging.judge import RulesThenModel
from sgeval.models.extractor import LoadedExtractor, blind_extractor, graph_cache

_SUBJECTS = {"ceiling": "a copy", "floor": "other photos"}
TITLES = {
    **{name: f"G against {other}" for name, other in _SUBJECTS.items()},
    **{f"{kind}/{name}": f"G against {other}, {kind}s" for name, other in _SUBJECTS.items() for kind in KINDS},
}
# Each photo is set against this many others, which costs no extraction and steadies the floor.
_STRANGERS = 5


def audit_stability(photos: Mapping[str, Path], loaded: LoadedExtractor, quality: int, scale: float) -> Findings:
    if loaded.settings.depends_on_ids:
        raise InputError("stored segments and relations say nothing of a copy. Audit the models that made them.")
    originals = _extract(photos, loaded)
    graphs = _graphs(originals)
    confident = [confident_part(graph, loaded.settings.min_confidence) for graph in graphs.values()]
    references = [graph for graph in confident if graph.nodes]
    if not references:
        raise InputError(f"nothing was found in {some_of(list(graphs))}. Pass photos of everyday scenes.")
    with TemporaryDirectory() as folder:
        paths = {graph.id: Path(folder, f"{number}.jpg") for number, graph in enumerate(references)}
        for name, path in paths.items():
            _save_copy(load_image(photos[name]), path, quality, scale)
        copies = _extract(paths, loaded)
    suite, names = build_suite(references, default_lexicon()), [graph.id for graph in references]
    strangers = [
        _facts(suite, {name: graphs[names[(at + step) % len(names)]] for at, name in enumerate(names)})
        for step in range(1, min(len(names) - 1, _STRANGERS) + 1)
    ]
    tables = {"ceiling": _facts(suite, _graphs(copies))} | ({"floor": pd.concat(strangers)} if strangers else {})
    empty = [graph.id for graph in confident if not graph.nodes]
    parts = {
        "extractor": loaded.signature,
        "matcher": RefinedMatcher.name,
        "lexicon": default_lexicon().digest[:12],
        "copy": f"jpeg-{quality}-{scale:g}",
    }
    return Findings(
        audit="stability",
        signature=sign([digest_file(photos[name]) for name in graphs], parts),
        models=loaded.models,
        counts={"images": len(references), "facts": len(suite.facts)},
        metrics={"ceiling": Estimate(), "floor": Estimate()} | _estimates(tables),
        seconds=originals.seconds,
        warnings=[f"nothing was found in {some_of(empty)}, which therefore count in no figure"] * bool(empty)
        + ["the floor needs two photos or more"] * (not strangers)
        + warn_of_few(len(references), "image"),
        failures=originals.failures | {f"{name} (copy)": fault for name, fault in copies.failures.items()},
    )


def _extract(paths: Mapping[str, Path], loaded: LoadedExtractor) -> AuditedImages:
    def extract(name: str, image: Image.Image) -> object:
        return blind_extractor(loaded).extract({name: image})[0].model_dump(mode="json", exclude_none=True)

    return audit_images(paths, extract, graph_cache(loaded), lambda _: None)


def _graphs(done: AuditedImages) -> dict[str, Graph]:
    return {name: Graph.model_validate(stored | {"id": name}) for name, stored in done.results.items()}


def _save_copy(image: Image.Image, path: Path, quality: int, scale: float) -> None:
    width, height = (max(round(side * scale), 1) for side in image.size)
    image.resize((width, height), Image.Resampling.LANCZOS).save(path, quality=quality)


def _facts(suite: Suite, drawings: Mapping[str, Graph | Side]) -> pd.DataFrame:
    """As `sgeval eval` scores them."""
    lexicon = default_lexicon()
    table = score_suite(suite, "audit", drawings, None, RulesThenModel(lexicon, None), lexicon, None, "audit").table
    return table[table["g"].notna()]


def _estimates(tables: Mapping[str, pd.DataFrame]) -> dict[str, Estimate]:
    parts = dict(tables) | {
        f"{kind}/{name}": table[table["kind"] == kind] for name, table in tables.items() for kind in KINDS
    }
    return {
        key: estimate_mean(part["g"].to_numpy(), None, part["scene"].tolist()) if len(part) else Estimate()
        for key, part in parts.items()
    }
