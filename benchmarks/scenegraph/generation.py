"""g: each fact of a suite, looked up in the graph of the generated image."""

from collections.abc import Mapping

from extractors.reach import Reach
from matching.grading import Grader
from matching.outcomes import reference_facts
from matching.repeats import without_repeats
from matching.scene import read_scene
from sgcore.facts import Side
from sgcore.graph import Edge, Graph, Node
from sgcore.match import Match
from sgcore.suite import SuiteFact


class Drawing:
    def __init__(self, reference: Graph, generated: Graph, match: Match, grader: Grader) -> None:
        self._grader, self._labels = grader, {node.id: node.label for node in reference.nodes}
        self._scene = read_scene(without_repeats(generated, reference, grader.lexicon), grader.lexicon)
        positions = {item.node.id: position for position, item in enumerate(self._scene.objects)}
        self._partners = {wanted: positions[drawn] for wanted, drawn in match.nodes.items()}

    def look_up(self, fact: SuiteFact) -> Side:
        """A fact with several gold values takes its best, as an answer does: the extractor reports only one."""
        claim = self._as_graph(fact)
        partner = {n: self._partners[node.id] for n, node in enumerate(claim.nodes) if node.id in self._partners}
        outcomes = reference_facts(read_scene(claim, self._grader.lexicon), self._scene, partner, self._grader)
        best = max((o for o in outcomes if o.kind == fact.kind), key=lambda outcome: outcome.score, default=None)
        if best is None:
            return Side(status="unscored", reason=f"the gold answer {fact.gold[0]!r} states nothing to draw")
        if best.cause == "missing_object":
            return Side.no_output(best.cause)
        return Side(status="scored", score=best.score, answer=", ".join(best.found) or None, cause=best.cause)

    def _as_graph(self, fact: SuiteFact) -> Graph:
        attributes = {fact.key: fact.gold} if fact.key else {}
        nodes = [Node(id=node, label=self._labels[node], attributes=attributes) for node in dict.fromkeys(fact.nodes)]
        predicates = fact.gold if fact.kind == "relation" else []
        edges = [Edge(source=fact.nodes[0], target=fact.nodes[-1], relation=predicate) for predicate in predicates]
        return Graph(id=fact.item, nodes=nodes, edges=edges)


def beyond_reach(fact: SuiteFact, labels: Mapping[str, str], reach: Reach) -> str | None:
    """Why the extractor could not confirm this fact in any image, if that is so."""
    if reason := next(filter(None, (reach.label(labels[node]) for node in fact.nodes)), None):
        return reason
    if fact.kind == "attribute":
        return reach.attribute(labels[fact.nodes[0]], fact.key or "", fact.gold)
    return reach.relation(fact.gold) if fact.kind == "relation" else None
