"""The audit of relations, from labels to findings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from sgcore.graph import Graph
from sgcore.ids import digest_json
from sgcore.io.text_files import packaged_table
from sgcore.lexicon import default_lexicon
from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.audit.findings import Findings, sign, warn_of_few
from sgeval.audit.relations.labels import TABLE, RelationLabels, Triple, is_kind_of, is_symmetric
from sgeval.audit.relations.predictions import Prediction, from_extracted, from_given_objects
from sgeval.extractors.pipeline import REVISION
from sgeval.extractors.settings import Settings
from sgeval.metrics.bootstrap import estimate_statistic, ratio
from sgeval.metrics.estimates import estimate_mean
from sgeval.models.extractor import Batch, ImageToExtract, LoadedExtractor, extract_batch
from sgeval.models.workers.pool import WorkerFailure, resumable_map
from sgeval.support.console import progress

# Recall at K, its mean over predicates, and the top predicate, each with an interval over images.

CUTS = (20, 50, 100)


def commonest_predicate(labels: RelationLabels) -> str:
    counts = Counter(triple.predicate for scene in labels.scenes for triple in scene.triples)
    return max(sorted(counts), key=counts.__getitem__)


def measure(labels: RelationLabels, predictions: Sequence[Prediction]) -> dict[str, Estimate]:
    commonest = commonest_predicate(labels)
    marks: defaultdict[str, list[tuple[str, float]]] = defaultdict(list)
    for scene, prediction in zip(labels.scenes, predictions, strict=True):
        for name, mark in _pair_marks(scene.triples, prediction, commonest, labels.exact):
            marks[name].append((scene.graph.id, mark))
        for name, mark in _relation_marks(scene.triples, prediction, labels.exact):
            marks[name].append((scene.graph.id, mark))
    metrics = {}
    for name, found in marks.items():
        limits = (-1 if name == "top_predicate_gain" else 0, 1)
        metrics[name] = estimate_mean(np.array([m for _, m in found], dtype=float), None, [s for s, _ in found], limits)
    return metrics | _recalls(labels, predictions)


def _says(given: Triple | None, labelled: Triple, exact: bool) -> bool:
    if given is None:
        return False
    fits = given.predicate == labelled.predicate if exact else is_kind_of(given.predicate, labelled.predicate)
    return fits and labelled[:2] in _readings(given)


def _readings(triple: Triple) -> list[tuple[int, int]]:
    both = [(triple.source, triple.target), (triple.target, triple.source)]
    return both if is_symmetric(triple.predicate) else both[:1]


def _any_says(given: Iterable[Triple | None], labelled: Triple, exact: bool) -> bool:
    return any(_says(triple, labelled, exact) for triple in given)


def _pair_marks(
    triples: Sequence[Triple], prediction: Prediction, commonest: str, exact: bool
) -> Iterator[tuple[str, float]]:
    """For each labelled subject and object that were found. Any of the pair's labels is right, and silence is wrong."""
    tops = {ends: rival for rival in reversed(prediction.rivals) for ends in _readings(rival)}
    either_way = {frozenset(rival[:2]): rival for rival in reversed(prediction.rivals)}
    for ends in dict.fromkeys((triple.source, triple.target) for triple in triples):
        if prediction.found.issuperset(ends):
            right, usual, same, undirected = (
                any(_says(given, triple, strictly) for triple in triples)
                for given, strictly in (
                    (tops.get(ends), exact),
                    (Triple(*ends, commonest), exact),
                    (tops.get(ends), True),
                    (either_way.get(frozenset(ends)), exact),
                )
            )
            yield "top_predicate", right
            yield "commonest_predicate", usual
            yield "top_predicate_gain", right - usual
            yield "top_predicate_exact", same
            yield "top_relation", undirected


def _relation_marks(triples: Sequence[Triple], prediction: Prediction, exact: bool) -> Iterator[tuple[str, float]]:
    for triple in triples:
        yield "objects_found", prediction.found.issuperset(triple[:2])
        yield "candidate_recall", _any_says(prediction.candidates, triple, exact)


def _recalls(labels: RelationLabels, predictions: Sequence[Prediction]) -> dict[str, Estimate]:
    """As PSG counts them: images weigh equally, within each predicate too."""
    predicates = sorted({triple.predicate for scene in labels.scenes for triple in scene.triples})
    metrics = {}
    for cut in CUTS:
        hits, totals = np.zeros((2, len(predictions), len(predicates)))
        for row, (scene, prediction) in enumerate(zip(labels.scenes, predictions, strict=True)):
            for triple in scene.triples:
                cell = row, predicates.index(triple.predicate)
                totals[cell] += 1
                hits[cell] += _any_says(prediction.ranked[:cut], triple, labels.exact)
        metrics[f"recall@{cut}"] = estimate_mean(hits.sum(axis=1) / totals.sum(axis=1))
        metrics[f"mean_recall@{cut}"] = _mean_over_predicates(ratio(hits, totals))
    return metrics | {
        f"recall@{CUTS[-1]}/{predicate}": estimate_mean(shares[~np.isnan(shares)])
        for predicate, shares in zip(predicates, ratio(hits, totals).T, strict=True)
    }


def _mean_over_predicates(shares: Floats) -> Estimate:
    """`shares` has a row for each image, with NaN for the predicates that it lacks."""
    sums, present = np.nan_to_num(shares), ~np.isnan(shares)
    return estimate_statistic(lambda draws: np.nanmean(ratio(draws @ sums, draws @ present), axis=1), len(shares))


_OF_PAIRS = ("top_predicate", "commonest_predicate", "top_predicate_gain", "top_predicate_exact", "top_relation")


def audit_given(labels: RelationLabels, settings: Settings) -> Findings:
    predictions = []
    with progress("Relating", len(labels.scenes), quiet=len(labels.scenes) < 1000) as advance:
        for scene in labels.scenes:
            predictions.append(from_given_objects(scene, settings))
            advance()
    used = settings.model_dump(include={"candidate_threshold", "pairs_per_segment", "longest_side"})
    model = digest_json([REVISION, used, packaged_table("sgeval.extractors", "relations")])[:12]
    return _findings(labels, predictions, {"objects": "given", "relations": model}, without="objects_found")


def audit_end_to_end(labels: RelationLabels, photos: Mapping[str, Path], loaded: LoadedExtractor) -> Findings:
    """An image that fails is listed, and its relations count as missed."""
    done, sources = _Extracted(), [ImageToExtract(name, path) for name, path in photos.items()]
    resumable_map("Extracting", loaded.workers, extract_batch, sources, done, most=loaded.settings.batch_size or 1)
    graphs, failures = done.graphs, done.failures
    predictions = []
    for scene in labels.scenes:
        graph = graphs.get(scene.graph.id)
        if graph and (fault := _other_size(scene.graph, graph)):
            failures[graph.id], graph = f"{photos[graph.id]}: {fault}", None
        predictions.append(from_extracted(scene, graph, labels.exact) if graph else Prediction())
    parts = {"objects": "extracted", "extractor": loaded.signature}
    findings = _findings(labels, predictions, parts, without="candidate_recall")
    return findings.model_copy(update={"models": loaded.models, "failures": dict(sorted(failures.items()))})


def _other_size(labelled: Graph, extracted: Graph) -> str | None:
    stored = [node.mask.size[::-1] for node in labelled.nodes if node.mask]
    width, height = stored[0] if stored else (labelled.width, labelled.height)
    if not (width and height) or (width, height) == (extracted.width, extracted.height):
        return None
    return f"is {extracted.width}x{extracted.height}, but was labelled at {width}x{height}. Use the original photo."


class _Extracted:
    """The extractor's own cache is what resumes it."""

    def __init__(self) -> None:
        self.graphs: dict[str, Graph] = {}
        self.failures: dict[str, str] = {}

    def has(self, source: ImageToExtract) -> bool:
        return False

    def keep(self, sources: Sequence[ImageToExtract], batch: Batch | WorkerFailure) -> None:
        if isinstance(batch, WorkerFailure):
            self.failures |= {source.name: batch.reason for source in sources}
        else:
            self.graphs |= {graph.id: graph for graph in batch.graphs}
            self.failures |= batch.unreadable | batch.failed


def _findings(
    labels: RelationLabels, predictions: Sequence[Prediction], parts: dict[str, str], without: str
) -> Findings:
    metrics = dict.fromkeys(_OF_PAIRS, Estimate()) | measure(labels, predictions)
    del metrics[without]
    data = [
        [scene.graph.id, [node.model_dump(mode="json") for node in scene.objects], scene.triples]
        for scene in labels.scenes
    ]
    rules = {
        "mapping": digest_json([TABLE, default_lexicon().digest])[:12],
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
