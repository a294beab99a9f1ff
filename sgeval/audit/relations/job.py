"""The audit of relations, from labels to findings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sgcore.graph import Graph
from sgcore.hashing import digest_json
from sgcore.lexicon import default_lexicon
from sgcore.run import Estimate
from sgcore.tables import packaged_table
from sgeval.audit.findings import Findings, sign, warn_of_few
from sgeval.audit.relations import mapping
from sgeval.audit.relations.labels import Labels
from sgeval.audit.relations.measures import commonest_predicate, measure
from sgeval.audit.relations.predictions import Prediction, from_extracted, from_given_objects
from sgeval.console import progress
from sgeval.extracting import Extractors, Source, extract_batch
from sgeval.extractors.pipeline import REVISION
from sgeval.extractors.settings import Settings
from sgeval.scaling.workers import Lost

_OF_PAIRS = ("top_predicate", "commonest_predicate", "top_predicate_gain", "top_predicate_exact", "top_relation")


def audit_given(labels: Labels, settings: Settings) -> Findings:
    predictions = []
    with progress("Relating", len(labels.scenes), quiet=len(labels.scenes) < 1000) as advance:
        for scene in labels.scenes:
            predictions.append(from_given_objects(scene, settings))
            advance()
    used = settings.model_dump(include={"candidate_threshold", "pairs_per_segment", "longest_side"})
    model = digest_json([REVISION, used, packaged_table("sgeval.extractors", "relations")])[:12]
    return _findings(labels, predictions, {"objects": "given", "relations": model}, without="objects_found")


def audit_end_to_end(labels: Labels, photos: Mapping[str, Path], ready: Extractors) -> Findings:
    """An image that fails is listed, and its relations count as missed."""
    graphs, failures = _extract(photos, ready)
    predictions = []
    for scene in labels.scenes:
        graph = graphs.get(scene.graph.id)
        if graph and (fault := _other_size(scene.graph, graph)):
            failures[graph.id], graph = f"{photos[graph.id]}: {fault}", None
        predictions.append(from_extracted(scene, graph, labels.exact) if graph else Prediction())
    parts = {"objects": "extracted", "extractor": ready.fingerprint}
    findings = _findings(labels, predictions, parts, without="candidate_recall")
    return findings.model_copy(update={"models": ready.models, "failures": dict(sorted(failures.items()))})


def _other_size(labelled: Graph, extracted: Graph) -> str | None:
    stored = [node.mask.size[::-1] for node in labelled.nodes if node.mask]
    width, height = stored[0] if stored else (labelled.width, labelled.height)
    if not (width and height) or (width, height) == (extracted.width, extracted.height):
        return None
    return f"is {extracted.width}x{extracted.height}, but was labelled at {width}x{height}. Use the original photo."


def _extract(photos: Mapping[str, Path], ready: Extractors) -> tuple[dict[str, Graph], dict[str, str]]:
    graphs: dict[str, Graph] = {}
    failures: dict[str, str] = {}
    entries, size = [(name, Source(path)) for name, path in photos.items()], ready.settings.batch_size or 1
    batches = [dict(entries[start : start + size]) for start in range(0, len(entries), size)]
    with progress("Extracting", len(photos)) as advance:
        for paths, batch in ready.workers.map(extract_batch, batches):
            if isinstance(batch, Lost):
                failures |= dict.fromkeys(paths, batch.reason)
            else:
                graphs |= {graph.id: graph for graph in batch.graphs}
                failures |= batch.unreadable | batch.failed
            for _ in paths:
                advance()
    return graphs, failures


def _findings(labels: Labels, predictions: Sequence[Prediction], parts: dict[str, str], without: str) -> Findings:
    metrics = dict.fromkeys(_OF_PAIRS, Estimate()) | measure(labels, predictions)
    del metrics[without]
    data = [
        [scene.graph.id, [node.model_dump(mode="json") for node in scene.objects], scene.triples]
        for scene in labels.scenes
    ]
    rules = {
        "mapping": digest_json([mapping.TABLE, default_lexicon().digest])[:12],
        "predicates": "exact" if labels.exact else "kinds",
        "commonest": commonest_predicate(labels),
    }
    return Findings(
        audit="relations",
        signature=sign(data, parts | rules),
        counts=labels.counts(),
        metrics=metrics,
        warnings=labels.warnings() + warn_of_few(len(labels.scenes), "image"),
    )
