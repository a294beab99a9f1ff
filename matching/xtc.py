"""XTC-Bench's matcher as published, faults included, for numbers that must stand beside its own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

import numpy as np
from scipy.optimize import linear_sum_assignment

from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.match import CostMatrix, Match, Tally, XtcResult
from sgcore.protocols import Embedder
from sgeval.matching.grading import Grader
from sgeval.matching.outcomes import report_match
from sgeval.matching.scene import read_scene

Cosine = Callable[[str, str], float]


class Texts:
    """What the published method compares: a text for each attribute key and for each edge, from the raw words."""

    def __init__(self, graph: Graph) -> None:
        label = {node.id: node.label for node in graph.nodes}
        self.attributes = {
            node.id: {
                key: " ".join(sorted(value.lower() for value in values))
                for key, values in node.attributes.items()
                if values and key != "visual_reasoning"
            }
            for node in graph.nodes
        }
        self.edges: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
        for edge in graph.edges:
            text = f"{label[edge.source]} {edge.relation} {label[edge.target]}"
            for end in (edge.source, edge.target):
                self.edges[end].append((text, edge.source, edge.target))
        self.by_label: dict[str, list[str]] = defaultdict(list)
        for node in graph.nodes:
            self.by_label[node.label.lower()].append(node.id)

    def everything(self) -> set[str]:
        return {text for texts in self.attributes.values() for text in texts.values()} | {
            text for edges in self.edges.values() for text, _, _ in edges
        }


def cost_matrices(reference: Graph, generated: Graph, cosine: Cosine) -> dict[str, CostMatrix]:
    ours, theirs = Texts(reference), Texts(generated)

    @cache
    def attributes(first: str, second: str) -> float:
        a, b = ours.attributes[first], theirs.attributes[second]
        shared = sum(max(0, cosine(a[key], b[key])) for key in a if key in b)
        return shared / len(a | b) if a or b else 1

    def cost(first: str, second: str) -> float:
        a, b = ours.edges[first], theirs.edges[second]
        if not (a and b):
            return 1 - (0.7 if a or b else 1) * attributes(first, second)
        edges = np.array(
            [[0.4 * cosine(e[0], f[0]) + 0.3 * (attributes(e[1], f[1]) + attributes(e[2], f[2])) for f in b] for e in a]
        )
        return 1 - 0.7 * attributes(first, second) - 0.3 * fmean(edges[linear_sum_assignment(edges, maximize=True)])

    return {
        label: CostMatrix(reference=ids, generated=others, cost=[[cost(a, b) for b in others] for a in ids])
        for label, ids in ours.by_label.items()
        if (others := theirs.by_label.get(label))
    }


class XtcMatcher:
    name = "xtc"

    def __init__(self, lexicon: Lexicon, embedder: Embedder) -> None:
        self._grader = Grader(lexicon)
        self._embedder = embedder

    def match_all(self, pairs: Sequence[tuple[Graph, Graph]]) -> list[Match]:
        compared = [graph for pair in pairs if pair[0].nodes and pair[1].nodes for graph in pair]
        texts = sorted({text for graph in compared for text in Texts(graph).everything()})
        vector = dict(zip(texts, self._embedder.embed(texts), strict=True)) if texts else {}
        return [self.match(*pair, lambda first, second: float(vector[first] @ vector[second])) for pair in pairs]

    def match(self, reference: Graph, generated: Graph, cosine: Cosine) -> Match:
        """The facts are looked up as for any alignment; `xtc` holds the published method's own edge scores."""
        costs = cost_matrices(reference, generated, cosine)
        nodes = {
            matrix.reference[row]: matrix.generated[column]
            for matrix in costs.values()
            for row, column in zip(*linear_sum_assignment(matrix.cost), strict=True)
        }
        # Each edge takes any unused edge with the same ends, so the predicates cannot change the count.
        wanted = Counter((nodes.get(edge.source), nodes.get(edge.target)) for edge in reference.edges)
        kept = (wanted & Counter((edge.source, edge.target) for edge in generated.edges)).total()
        edges = Tally.of(len(reference.edges), len(generated.edges), kept, kept)
        rows, columns = ({node.id: n for n, node in enumerate(graph.nodes)} for graph in (reference, generated))
        return report_match(
            reference.id,
            read_scene(reference, self._grader.lexicon),
            read_scene(generated, self._grader.lexicon),
            {rows[first]: columns[second] for first, second in nodes.items()},
            self._grader,
            xtc=XtcResult(costs=costs, edges=as_published(edges)),
        )


def as_published(edges: Tally) -> Tally:
    """Where we give null, the published method gives 1 if neither graph has an edge, and else 0."""
    blank = 0.0 if edges.reference or edges.generated else 1.0
    return edges.model_copy(
        update={name: blank for name in ("precision", "recall", "f1") if getattr(edges, name) is None}
    )
