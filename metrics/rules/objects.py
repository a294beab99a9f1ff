"""Answers to "What is this?"."""

from metrics.rules.answers import BREAK, Answer
from metrics.rules.claims import claims_of, weigh
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import Mention
from sgcore.protocols import JudgeRequest, Verdict
from sgcore.tables import packaged_table
from sgcore.words import words

_LIST_WORDS = frozenset((BREAK, "and", "or", "maybe", "perhaps", "possibly"))
_AFTER_A_NAME = frozenset(packaged_table("sgcore", "lexicon")["words"]["after_a_name"])


def _leads_into_a_noun(name: Mention, answer: Answer) -> bool:
    """A train station is no train."""
    rest = answer.rest_of_clause(name)
    return bool(rest) and rest[0] not in _AFTER_A_NAME and not rest[0].endswith(("ing", "ed"))


def judge_object(request: JudgeRequest, answer: Answer, lexicon: Lexicon) -> Verdict | None:
    labels = lexicon.labels
    asked = {mention.concept for mention in labels.mentions(words(request.question))}
    names = answer.names(labels, request.gold)
    claims = claims_of(names, [labels.concept(gold) for gold in request.gold], labels.grade, answer)
    # In "an orange cat" and "a dog bowl", only the last name is the thing meant.
    starts = {name.start for name in names}
    heads = [claim for claim in claims if claim.mention.end not in starts]
    heads = [claim for claim in heads if claim.grade or claim.mention.concept not in asked] or heads
    # "A cup on a table" names a cup; only a list names several.
    asserted = [claim for claim in heads if not claim.denied]
    named = asserted[:1]
    for claim in asserted[1:]:
        if not _LIST_WORDS.issuperset(answer.between(named[-1].mention, claim.mention)):
            break
        named.append(claim)
    if any(claim.grade and _leads_into_a_noun(claim.mention, answer) for claim in named):
        return None
    if not any(claim.grade for claim in named) and any(claim.grade and not claim.denied for claim in claims):
        return None
    return weigh([*named, *(claim for claim in heads if claim.denied)], answer)
