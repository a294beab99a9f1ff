"""Recall at K, its mean over predicates, and the top predicate, each with an interval over images."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgeval.audit.relations.labels import Labels, Triple
from sgeval.audit.relations.mapping import is_kind_of, is_symmetric
from sgeval.audit.relations.predictions import Prediction
from sgeval.metrics.bootstrap import estimate_statistic
from sgeval.metrics.estimates import estimate_mean
from sgeval.metrics.means import ratio

CUTS = (20, 50, 100)


def commonest_predicate(labels: Labels) -> str:
    counts = Counter(triple.predicate for scene in labels.scenes for triple in scene.triples)
    return max(sorted(counts), key=counts.__getitem__)


def measure(labels: Labels, predictions: Sequence[Prediction]) -> dict[str, Estimate]:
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


def _recalls(labels: Labels, predictions: Sequence[Prediction]) -> dict[str, Estimate]:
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
