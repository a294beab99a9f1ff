"""g: each fact of a suite, looked up in the graph of the generated image."""

from collections.abc import Mapping, Sequence

from sgcore.facts import Side
from sgcore.graph import Edge, Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.match import Match
from sgcore.suite import Suite, SuiteFact
from sgeval.benchmarks.scenegraph.checks import Checks, Finding
from sgeval.benchmarks.scenegraph.sides import with_sides
from sgeval.extractors.guided.plan import Plan, make_plan
from sgeval.extractors.reach import Reach
from sgeval.matching.grading import Grader
from sgeval.matching.outcomes import reference_facts
from sgeval.matching.refined import RefinedMatcher
from sgeval.matching.repeats import without_repeats
from sgeval.matching.scene import read_scene


class DrawnFacts:
    """`reach` is that of the extractor which made the drawings' graphs, if it has a limit."""

    def __init__(self, lexicon: Lexicon, reach: Reach | None) -> None:
        self._matcher, self._grader, self._reach = RefinedMatcher(lexicon), Grader(lexicon), reach

    def find(
        self, reference: Graph, facts: Sequence[SuiteFact], drawing: Graph | Side
    ) -> tuple[list[Finding], Match | None]:
        """A `drawing` that is no graph is the g of every fact."""
        if isinstance(drawing, Side):
            findings, match = [Finding(drawing)] * len(facts), None
        else:
            drawing = with_sides(drawing, reference, self._grader.lexicon) if drawing.checks is None else drawing
            match = self._matcher.match(reference, drawing)
            findings = list(map(Drawing(reference, drawing, match, self._grader).look_up, facts))
        labels = {node.id: node.label for node in reference.nodes}
        reasons = (self._reach and beyond_reach(fact, labels, self._reach) for fact in facts)
        return [
            Finding(Side(status="unscored", reason=reason)) if reason else found
            for found, reason in zip(findings, reasons, strict=True)
        ], match


class Drawing:
    def __init__(self, reference: Graph, generated: Graph, match: Match, grader: Grader) -> None:
        self._grader, self._labels = grader, {node.id: node.label for node in reference.nodes}
        self._scene = read_scene(without_repeats(generated, reference, grader.lexicon), grader.lexicon)
        positions = {item.node.id: position for position, item in enumerate(self._scene.objects)}
        self._partners = {wanted: positions[drawn] for wanted, drawn in match.nodes.items()}
        self._checks = None if generated.checks is None else Checks(reference, generated, match, grader.lexicon)

    def look_up(self, fact: SuiteFact) -> Finding:
        side = self._side(fact)
        return self._checks.explain(fact, side) if self._checks else Finding(side)

    def _side(self, fact: SuiteFact) -> Side:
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
    if fact.kind == "object":
        return None
    return next(filter(None, (reach.relating(labels[node]) for node in fact.nodes)), reach.relation(fact.gold))


def plans_of(suite: Suite, lexicon: Lexicon) -> dict[str, Plan]:
    """A bundle's questions may have answers that its graphs lack, and those are looked for too."""
    nodes = {graph.id: {node.id: node for node in graph.nodes} for graph in suite.graphs}
    edges = {graph.id: list(graph.edges) for graph in suite.graphs}
    for fact in suite.facts:
        first, last = fact.nodes[0], fact.nodes[-1]
        if fact.kind == "relation":
            edges[fact.item] += [Edge(source=first, target=last, relation=predicate) for predicate in fact.gold]
        elif fact.key:
            node = nodes[fact.item][first]
            values = {fact.key: [*node.attributes.get(fact.key, ()), *fact.gold]}
            nodes[fact.item][first] = node.model_copy(update={"attributes": node.attributes | values})
    return {
        graph.id: make_plan(
            graph.model_copy(update={"nodes": list(nodes[graph.id].values()), "edges": edges[graph.id]}), lexicon
        )
        for graph in suite.graphs
    }
