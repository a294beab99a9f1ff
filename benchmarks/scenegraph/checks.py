"""The check of guided extraction that lies behind a fact, under an alignment."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from sgcore.facts import PASS_MARK, Side
from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.match import Match
from sgcore.suite import SuiteFact
from sgcore.words import Phrase
from sgeval.extractors.guided.plan import attribute_identity, check_identity, object_identity, relation_identity

NO_DIRECTION = "the position or direction of the relation cannot be told from the boxes"
_NO_CHECK = Side(status="unscored", reason="guided extraction cannot check this fact")


class Finding(NamedTuple):
    """`check` is a position in the generated graph's checks."""

    side: Side
    check: int | None = None
    confidence: float | None = None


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
        if passed and (side.score or 0) < PASS_MARK:  # metal was seen, where brass is sought
            side = Side(status="scored", score=PASS_MARK, answer=self._checks[passed[0]].answer)
        if passed or (not own and (side.score or 0) >= PASS_MARK):
            return self._finding(side, next(iter(passed), None))
        # An undecided pair gains the matcher nothing, so it may have chosen other namesakes than those.
        pools = [self._namesakes[self._concepts[node]] for node in fact.nodes]
        others = [position for nodes in product(*pools) for position in self._about(fact, list(nodes))]
        for position in (*own, *others):
            if self._checks[position].holds is None and (position in own or self._is_free(fact, position)):
                return Finding(Side(status="unscored", reason=NO_DIRECTION), position)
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
