"""g: each fact of a suite, looked up in the graph of the generated image."""

from collections.abc import Mapping, Sequence

from extractors.reach import Reach
from sgcore.errors import InputError
from sgcore.facts import Side
from sgcore.graph import NO_KEY
from sgcore.lexicon import Lexicon
from sgcore.match import Match, MatchFact
from sgcore.suite import SuiteFact


def look_up(facts: Sequence[SuiteFact], match: Match, lexicon: Lexicon) -> list[Side]:
    """A fact with several gold values takes its best, as an answer does: the extractor reports only one."""
    outcomes: dict[object, list[MatchFact]] = {}
    for outcome in (*match.matched, *match.missing):
        outcomes.setdefault(_identity(outcome, outcome.value, lexicon), []).append(outcome)
    sides = []
    for fact in facts:
        found = outcomes.get(_identity(fact, fact.gold[0], lexicon))
        if found is None:
            raise InputError(
                f"fact {fact.fact} ({fact.statement}) is not in the graph of item {fact.item!r}. "
                "Build the suite again, with the same --lexicon as here."
            )
        sides.append(_side(max(found, key=lambda outcome: outcome.score)))
    return sides


def _identity(fact: SuiteFact | MatchFact, value: str, lexicon: Lexicon) -> object:
    sort = lexicon.values.concept(value) if fact.key == NO_KEY else lexicon.keys.concept(fact.key or "")
    return fact.kind, tuple(fact.nodes), fact.key == NO_KEY, sort


def _side(outcome: MatchFact) -> Side:
    if outcome.cause == "missing_object":
        return Side.no_output(outcome.cause)
    return Side(status="scored", score=outcome.score, answer=", ".join(outcome.found) or None, cause=outcome.cause)


def beyond_reach(fact: SuiteFact, labels: Mapping[str, str], reach: Reach) -> str | None:
    """Why the extractor could not confirm this fact in any image, if that is so."""
    if reason := next(filter(None, (reach.label(labels[node]) for node in fact.nodes)), None):
        return reason
    if fact.kind == "attribute":
        return reach.attribute(labels[fact.nodes[0]], fact.key or "", fact.gold)
    return reach.relation(fact.gold) if fact.kind == "relation" else None
