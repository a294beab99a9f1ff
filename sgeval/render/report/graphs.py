"""A reference graph and a drawing's graph, with their matches and the facts that each part stands for."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

from sgcore.graph import Graph, Node
from sgcore.lexicon.vocabulary import plain_name
from sgcore.lexicon.words import contains, words
from sgeval.analysis.explanation import Annotation, Explanation
from sgeval.render.report.pool import Pool

UNMATCHED = -1


class GraphPair:
    """`facts` are those of one drawing, by their rows in the run."""

    def __init__(self, facts: Mapping[int, Explanation]) -> None:
        self._facts = facts
        self.reference = next(filter(None, (fact.reference[-1].image.graph for fact in facts.values())), None)
        self.generated = next(filter(None, (fact.generated[-1].image.graph for fact in facts.values())), None)
        self._partners = {node: partner for fact in facts.values() for node, partner in fact.pairs if partner}
        self._rows = defaultdict[tuple[str, frozenset[str]], list[int]](list)
        for row, fact in facts.items():
            self._rows[fact.row["kind"], frozenset(node for node, _ in fact.pairs)].append(row)

    def annotations(self) -> tuple[list[Annotation], list[Annotation]]:
        """Every node of each side. Partners share a colour, which is the same in every run."""
        wanted = [Annotation(node, color) for color, node in enumerate(_nodes(self.reference))]
        colors = {self._partners.get(annotation.node.id): annotation.color for annotation in wanted}
        return wanted, [Annotation(node, colors.get(node.id, UNMATCHED)) for node in _nodes(self.generated)]

    def pooled(self, pool: Pool) -> Hashable:
        """Its lines, and each side's edges from line to line. A line is a node and its partner; one may be null."""
        if not (wanted := _nodes(self.reference)):
            return None
        drawn = {node.id: node for node in _nodes(self.generated)}
        lines: list[tuple[Node | None, Node | None]] = [
            (node, drawn.get(self._partners.get(node.id, ""))) for node in wanted
        ]
        lines += [(None, node) for name, node in drawn.items() if name not in self._partners.values()]
        nodes = tuple((self._node(pool, left, True), self._node(pool, right, False)) for left, right in lines)
        edges = []
        for side, graph in enumerate((self.reference, self.generated)):
            line = {node.id: number for number, pair in enumerate(lines) if (node := pair[side])}
            edges.append(
                graph
                and tuple(
                    (
                        line[edge.source],
                        line[edge.target],
                        pool.add(edge.relation),
                        None if side else self._row("relation", edge.relation, edge.source, edge.target),
                    )
                    for edge in graph.edges
                    if edge.source != edge.target
                )
            )
        return nodes, *edges

    def _node(self, pool: Pool, node: Node | None, is_wanted: bool) -> Hashable:
        """Its label, its fact's row, and its values with theirs."""
        if node is None:
            return None
        values = dict.fromkeys(value for own in node.attributes.values() for value in own)
        rows = [self._row("attribute", value, node.id) if is_wanted else None for value in values]
        own = self._row("object", node.label, node.id) if is_wanted else None
        return pool.add(plain_name(node.label)), own, tuple(zip(pool.add_all(values), rows, strict=True))

    def _row(self, kind: str, value: str, *nodes: str) -> int | None:
        """The fact that states this value. A pair's only fact may word it from the other end."""
        rows = self._rows.get((kind, frozenset(nodes)), [])
        stating = [row for row in rows if contains(words(self._facts[row].row["gold"]), words(value))]
        return next(iter(stating or (rows if kind != "attribute" and len(rows) == 1 else ())), None)


def _nodes(graph: Graph | None) -> list[Node]:
    return graph.nodes if graph else []
