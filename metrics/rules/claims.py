"""From the things that an answer names to its grade."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sgcore.facts import PASS_GRADE
from sgcore.lexicon.concepts import Mention
from sgcore.protocols import Verdict
from sgcore.words import Phrase
from sgeval.metrics.rules.answers import Answer

RULES = "rules"

HEDGED = Verdict(2, RULES, "hedges between the gold answer and another")
PAIRED = Verdict(PASS_GRADE, RULES, "gives the gold answer together with another")
# A fifth of a mark for each of more guesses would pay better than one good guess.
_LONGEST_LIST = 8


@dataclass(frozen=True)
class Claim:
    """One thing that an answer names, and its grade against the nearest gold answer."""

    mention: Mention
    grade: int
    denied: bool


def by_rule(grade: int | None, why: str) -> Verdict:
    return Verdict(grade, RULES, why)


def listed(count: int) -> Verdict:
    return by_rule(int(count <= _LONGEST_LIST), f"lists {count} answers")


def capped(verdict: Verdict, most: Verdict | None) -> Verdict:
    return most if most and (most.grade or 0) < (verdict.grade or 0) else verdict


def claims_of(
    mentions: Iterable[Mention], golds: Sequence[Phrase], grade: Callable[[Phrase, Phrase], int], answer: Answer
) -> list[Claim]:
    return [
        Claim(mention, max(grade(gold, mention.concept) for gold in golds), answer.denied[mention.start])
        for mention in mentions
    ]


def weigh(claims: Sequence[Claim], answer: Answer, can_join: Callable[[Phrase], bool]) -> Verdict | None:
    """Naming more candidates must never be a way to a better grade. `can_join` says which may hold beside the gold."""
    asserted = [claim for claim in claims if not claim.denied]
    best = max((claim.grade for claim in asserted), default=0)
    rivals = {claim.mention.concept for claim in asserted if not claim.grade}
    if any(claim.denied and claim.grade > best for claim in claims):
        return by_rule(0, "denies the gold answer")
    if not best:
        return by_rule(0, "gives a different answer" if rivals else "only denies another answer") if claims else None
    if not rivals:
        return by_rule(best, "names the gold answer or a near word")
    if len(rivals) > 1:
        return listed(len(rivals) + 1)
    is_hedged = "or" in answer.between(asserted[0].mention, asserted[-1].mention) or not can_join(*rivals)
    return HEDGED if is_hedged else PAIRED
