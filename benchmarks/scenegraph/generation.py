"""g: each fact of a suite, looked up in the graph of the generated image."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from sgcore.facts import PASS_SCORE, Side
from sgcore.graph import NO_KEY, UNREADABLE, Edge, Graph, Node
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import Phrase
from sgcore.match import Match
from sgcore.suite import Suite, SuiteFact
from sgeval.extractors.coverage import ExtractorCoverage
from sgeval.extractors.guided.plan import (
    Plan,
    attribute_identity,
    check_identity,
    make_plan,
    object_identity,
    relation_identity,
)
from sgeval.extractors.settings import Settings
from sgeval.matching.boxes import counted, number_of, with_sides
from sgeval.matching.grading import Grader
from sgeval.matching.outcomes import reference_facts
from sgeval.matching.refined import RefinedMatcher
from sgeval.matching.scene import read_scene, without_repeats

# The check of guided extraction that lies behind a fact, under an alignment.

NO_DIRECTION = "the position or direction of the relation cannot be told from the boxes"
_UNDECIDED = Side(status="unscored", reason="the VLM's reply named none of the options, twice")
_NO_CHECK = Side(status="unscored", reason="guided extraction cannot check this fact")


class Finding(NamedTuple):
    """`check` is a position in the generated graph's checks, and `counted` are its nodes that a count is of."""

    side: Side
    check: int | None = None
    confidence: float | None = None
    counted: tuple[str, ...] = ()


class Checks:
    def __init__(self, reference: Graph, generated: Graph, match: Match, lexicon: Lexicon) -> None:
        self._lexicon, self._partners, self._checks = lexicon, match.nodes, generated.checks or []
        self._concepts = {node.id: lexicon.labels.concept(node.label) for node in reference.nodes}
        self._positions = {check_identity(check, lexicon): position for position, check in enumerate(self._checks)}
        self._namesakes = defaultdict[Phrase, list[str]](list)
        for check in self._checks:
            if check.kind == "object":
                self._namesakes[lexicon.labels.concept(check.sought)] += check.nodes

    def explain(self, fact: SuiteFact, side: Side) -> Finding:
        """`side` is what the graph alone says. It cannot tell a relation that is false from one that is undecided."""
        if side.status == "unscored":
            return Finding(side)
        if fact.kind == "object" or side.status == "no_output":
            node = next((node for node in fact.nodes if node not in self._partners), fact.nodes[0])
            drawn = (self._partners[node],) if node in self._partners else ()
            return self._finding(side, self._positions.get(object_identity(self._concepts[node], drawn)))
        if fact.kind == "relation" and len(set(fact.nodes)) == 1:
            return Finding(_NO_CHECK)
        own = self._about(fact, [self._partners[node] for node in fact.nodes])
        passed = [position for position in own if self._checks[position].holds]
        if passed and (side.score or 0) < PASS_SCORE:  # metal was seen, where brass is sought
            side = Side(status="scored", score=PASS_SCORE, answer=self._checks[passed[0]].answer)
        if passed or (not own and (side.score or 0) >= PASS_SCORE):
            return self._finding(side, next(iter(passed), None))
        # An undecided pair gains the matcher nothing, so it may have chosen other namesakes than those.
        pools = [self._namesakes[self._concepts[node]] for node in fact.nodes]
        others = [position for nodes in product(*pools) for position in self._about(fact, list(nodes))]
        for position in (*own, *others):
            if self._checks[position].holds is None and (position in own or self._is_free(fact, position)):
                is_unread = self._checks[position].by == UNREADABLE
                return Finding(_UNDECIDED if is_unread else Side(status="unscored", reason=NO_DIRECTION), position)
        if not (own or others or fact.kind == "relation"):
            return Finding(_NO_CHECK)
        failed = next((position for position in (*own, *others) if not self._checks[position].holds), None)
        return self._finding(self._failure(fact, side, failed), failed)

    def _failure(self, fact: SuiteFact, side: Side, position: int | None) -> Side:
        """The lexicon would pass "riding" on the strength of "on", and does not know every rival of a value."""
        if position is not None and (answer := self._checks[position].answer):
            return Side(status="scored", score=0, answer=answer, cause=f"wrong_{fact.kind}")
        return side if side.cause else Side(status="scored", score=0, cause=f"missing_{fact.kind}")

    def _is_free(self, fact: SuiteFact, position: int) -> bool:
        taken = {drawn for wanted, drawn in self._partners.items() if wanted not in fact.nodes}
        return taken.isdisjoint(self._checks[position].nodes)

    def _finding(self, side: Side, position: int | None) -> Finding:
        return Finding(side, position, None if position is None else self._checks[position].confidence)

    def _about(self, fact: SuiteFact, nodes: list[str]) -> list[int]:
        if fact.kind == "relation":
            identities = [relation_identity(gold, nodes[0], nodes[-1], self._lexicon) for gold in fact.gold]
        else:
            values = [value for gold in fact.gold for value in self._lexicon.values.stated(gold)]
            identities = [attribute_identity(fact.key, value, nodes[0], self._lexicon) for value in values]
        return [self._positions[identity] for identity in identities if identity in self._positions]


class GenerationScorer:
    """`coverage` is that of the extractor which made the drawings' graphs, if it has a limit."""

    def __init__(self, lexicon: Lexicon, coverage: ExtractorCoverage | None) -> None:
        self._matcher, self._grader, self._coverage = RefinedMatcher(lexicon), Grader(lexicon), coverage

    def find(
        self, reference: Graph, facts: Sequence[SuiteFact], drawing: Graph | Side
    ) -> tuple[list[Finding], Match | None]:
        """A `drawing` that is no graph is the g of every fact."""
        if isinstance(drawing, Side):
            findings, match = [Finding(drawing)] * len(facts), None
        else:
            drawing = with_sides(drawing, reference, self._grader.lexicon)
            match = self._matcher.match(reference, drawing)
            findings = list(map(MatchedGraph(reference, drawing, match, self._grader).look_up, facts))
        labels = {node.id: node.label for node in reference.nodes}
        reasons = (self._coverage and beyond_coverage(fact, labels, self._coverage) for fact in facts)
        return [
            Finding(Side(status="unscored", reason=reason)) if reason else found
            for found, reason in zip(findings, reasons, strict=True)
        ], match


class MatchedGraph:
    def __init__(self, reference: Graph, generated: Graph, match: Match, grader: Grader) -> None:
        self._grader, self._labels = grader, {node.id: node.label for node in reference.nodes}
        self._graph = without_repeats(generated, reference, grader.lexicon)
        self._scene = read_scene(self._graph, grader.lexicon)
        positions = {item.node.id: position for position, item in enumerate(self._scene.objects)}
        self._partners = {wanted: positions[drawn] for wanted, drawn in match.nodes.items()}
        self._undecided = [c for c in generated.checks or generated.undecided or () if c.by == UNREADABLE]
        self._checks = None if generated.checks is None else Checks(reference, generated, match, grader.lexicon)

    def look_up(self, fact: SuiteFact) -> Finding:
        if fact.kind == "count":
            label = fact.key or ""
            return Finding(_UNDECIDED) if self._is_object_undecided(label) else self._count(label, fact.gold[0])
        side = self._side(fact)
        if self._undecided and (side.score or 0) < PASS_SCORE and self._is_undecided(fact):
            return Finding(_UNDECIDED)
        return self._checks.explain(fact, side) if self._checks else Finding(side)

    def _is_object_undecided(self, label: str) -> bool:
        concept = self._grader.lexicon.labels.concept
        return any(check.kind == "object" and concept(check.sought) == concept(label) for check in self._undecided)

    def _is_undecided(self, fact: SuiteFact) -> bool:
        if missing := [node for node in fact.nodes if node not in self._partners]:
            return all(self._is_object_undecided(self._labels[node]) for node in missing)
        drawn, keys = (
            {self._scene.objects[self._partners[node]].node.id for node in fact.nodes},
            self._grader.lexicon.keys,
        )
        return any(
            (check.kind, set(check.nodes)) == (fact.kind, drawn)
            and (fact.key in (None, NO_KEY) or keys.concept(check.key or "") == keys.concept(fact.key or ""))
            for check in self._graph.undecided or ()
        )

    def _count(self, label: str, wanted: str) -> Finding:
        lexicon = self._grader.lexicon
        number, nodes = (
            number_of(self._graph, label, lexicon),
            counted(self._graph, lexicon.labels.concept(label), lexicon),
        )
        if not number and wanted != "0":
            return Finding(Side.no_output("missing_object"))
        return Finding(Side.scored(float(str(number) == wanted), str(number), "wrong_count"), counted=tuple(nodes))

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


def beyond_coverage(fact: SuiteFact, labels: Mapping[str, str], coverage: ExtractorCoverage) -> str | None:
    """Why the extractor could not confirm this fact in any image, if that is so."""
    if fact.kind == "count":
        name = fact.subject(labels)
        return coverage.label(name) or (
            f"the extractor cannot tell {name!r} from its kin" if coverage.is_finer(name) else None
        )
    if reason := next(filter(None, (coverage.label(labels[node]) for node in fact.nodes)), None):
        return reason
    if fact.kind == "attribute":
        return coverage.attribute(labels[fact.nodes[0]], fact.key or "", fact.gold)
    if fact.kind == "object":
        return None
    return next(filter(None, (coverage.relating(labels[node]) for node in fact.nodes)), coverage.relation(fact.gold))


def count_scorable(suite: Suite, lexicon: Lexicon, settings: Settings | None) -> int:
    """How many facts an extractor can give a g. Guided, it takes any fact but the relation of a thing to itself."""
    if settings is None or settings.is_guided:
        return sum(fact.kind != "relation" or len(set(fact.nodes)) > 1 for fact in suite.facts)
    coverage, count = ExtractorCoverage(lexicon, settings.vocabulary), 0
    for graph, facts in suite.by_scene():
        labels = {node.id: node.label for node in graph.nodes}
        count += sum(not beyond_coverage(fact, labels, coverage) for fact in facts)
    return count


def plans_of(suite: Suite, lexicon: Lexicon) -> dict[str, Plan]:
    """A bundle's questions may have answers that its graphs lack, and those are looked for too."""
    nodes = {graph.id: {node.id: node for node in graph.nodes} for graph in suite.graphs}
    edges = {graph.id: list(graph.edges) for graph in suite.graphs}
    for fact in (fact for fact in suite.facts if fact.nodes):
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
